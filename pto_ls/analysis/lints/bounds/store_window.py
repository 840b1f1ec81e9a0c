"""A store whose window has another shape than the valid part of its tile."""

from collections.abc import Iterator
from math import prod

from compiler.diagnostics import Diagnostic
from compiler.dialect.fields import shaped_type
from compiler.dialect.ir import owner
from compiler.dialect.types import Shape, spell_shape
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.accesses:
        op = step.op
        if op.name != "pto.tstore" or not (tile := step.instance.tile("src")):
            continue
        view = step.instance.buffer("dst") or shaped_type(op["dst"])
        if not _differ(view.shape, tile.shape):
            continue
        if (when := step.point.witness(op["dst"], *tile.sizing)) is not None:
            message = (
                f"the window is {spell_shape(view.shape)}, but the valid part of "
                f"{name_of(op['src'])} is {spell_shape(tile.shape)}{when}; they must be the same, "
                "or the store writes stale elements or leaves some out"
            )
            sized = tile.sized_by or tile.maker, "the valid shape is set here"
            cut = owner(op["dst"]), "the window comes from here"
            yield warning(op, "store-window", message, sized, cut)


def _differ(window: Shape, valid: Shape) -> bool:
    known = [extent for extent in (*window, *valid) if extent is not None]
    if min(known, default=0) <= 0:
        return False  # an empty tile stores nothing, and negative extents have their own warning
    if len(window) == len(valid) and 1 not in known:
        return any(a and b and a != b for a, b in zip(window, valid, strict=True))
    # A row serves as a column, and more dimensions are folded into two.
    is_static = len(known) == len(window) + len(valid)
    return is_static and prod(known[: len(window)]) != prod(known[len(window) :])
