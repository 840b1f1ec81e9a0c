"""An op works on a tile whose type fixes a valid extent at 0, which the library cannot ask for."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import owner, producer
from compiler.dialect.routines import IgnoresExtents, resolve
from compiler.dialect.types import TileType, spell_shape
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning

# These hand a tile on whole, without asking for its valid shape.
_IGNORE_VALID_SHAPE = ("pto.tpush", "pto.tpop", "pto.tfree")


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for op in context.ops if context.backend == "emitc" else ():
        if op.spec.pipe is None or op.name in _IGNORE_VALID_SHAPE:
            continue
        ignoring = op.spec.fact(IgnoresExtents)
        ignored = resolve(ignoring.roles, op, context.arch).split() if ignoring else []
        for role, value, effect in op.effects():
            if role in ignored:
                continue
            tile = value.type
            if isinstance(tile, TileType) and 0 in tile.valid and not effect.is_scratch:
                message = (
                    f"the C++ will not compile: the type of {name_of(value)} fixes its valid shape "
                    f"at {spell_shape(tile.valid)}, but the library takes 0 only at run time; "
                    f"write `?` and pass 0, or drop the `{op.name}`"
                )
                yield warning(
                    owner(value) if producer(value) else op,
                    "library-empty-tile",
                    message,
                    (op, "it is used here"),
                )
