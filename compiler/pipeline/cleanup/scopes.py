"""Which ops may be merged or moved, and how far."""

from compiler.analysis.ranges import constant_of
from compiler.dialect.ir import Op
from compiler.dialect.spec import Trait
from compiler.dialect.types import MultiTileType, TileType

_SEALED = ("pto.vecscope", "pto.section.simt")


def seals(op: Op) -> bool:
    """Whether its region has registers and threads of its own."""
    return op.name in _SEALED


def is_movable(op: Op) -> bool:
    """Pure, and not about a tile, whose valid shape and address can be set later."""
    values = (*op.operands, *op.results)
    return (
        op.spec.is_pure
        and not op.regions
        and Trait.PINNED not in op.spec.traits
        and not op.spec.is_terminator
        and not any(isinstance(value.type, TileType | MultiTileType) for value in values)
    )


def may_run_early(op: Op) -> bool:
    """Whether it may run where it otherwise would not. What it passes may guard a division."""
    divides = (
        op.name.startswith("arith.")
        and op.name.endswith("i")
        and ("div" in op.name or "rem" in op.name)
    )
    return is_movable(op) and not (divides and constant_of(op["rhs"]) in (None, 0, -1))
