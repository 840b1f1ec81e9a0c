"""Refuses a cast that makes a view more dynamic.

A view is folded to an address and strides by following it back to `pto.make_tensor_view` and
`pto.partition_view`. A cast hides that chain, and nothing is gained: ops take views of any shape.
"""

from compiler.dialect.ir import Op, owner, users
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import Type, ViewType
from compiler.pipeline.manager import Compilation


def widens(before: Type, after: Type) -> bool:
    return (
        isinstance(before, ViewType)
        and isinstance(after, ViewType)
        and (before.keyword, before.rank, before.element)
        == (after.keyword, after.rank, after.element)
        and before != after
        and all(new in (old, None) for old, new in zip(before.shape, after.shape, strict=True))
    )


def run(module: Op, compilation: Compilation) -> None:
    for cast in module.nested(CAST):
        if len(cast.operands) == len(cast.results) == 1:
            view, wide = cast.operands[0], cast.result
            if widens(view.type, wide.type):
                message = (
                    f"this cast widens {view.type} to {wide.type}, so the view can no longer be "
                    "folded to an address and strides"
                )
                uses = sorted(users(wide), key=lambda user: user.origin.span)
                related = [(user, "the widened view is used here") for user in uses]
                source = owner(view), "the view comes from here"
                compilation.report(cast.finding("view-widening", message, source, *related))
