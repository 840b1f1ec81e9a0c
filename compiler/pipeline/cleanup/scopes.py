"""Which ops may be merged or moved, and how far."""

from compiler.dialect.ir import Op, constant_of
from compiler.dialect.spec import Trait
from compiler.dialect.types import MultiTileType, TileType

_SEALED = ("pto.vecscope", "pto.section.simt")
_TILES = (TileType, MultiTileType)
_DIVISIONS = {f"arith.{op}{sign}i" for op in ("div", "ceildiv", "floordiv", "rem") for sign in "su"}


def seals(op: Op) -> bool:
    """Whether its region has registers and threads of its own."""
    return op.name in _SEALED


def is_movable(op: Op) -> bool:
    """Pure, and not about a tile, whose valid shape and address can be set later."""
    spec = op.spec
    if not spec.is_pure or op.regions or spec.is_terminator or Trait.PINNED in spec.traits:
        return False
    return not any(isinstance(value.type, _TILES) for value in (*op.operands, *op.results))


def may_run_early(op: Op) -> bool:
    """Whether it may run where it otherwise would not. What it passes may guard a division."""
    may_trap = op.name in _DIVISIONS and constant_of(op["rhs"]) in (None, 0, -1)
    return is_movable(op) and not may_trap
