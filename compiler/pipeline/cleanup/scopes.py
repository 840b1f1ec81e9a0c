"""Which ops may be merged or moved, and how far."""

from compiler.dialect.interfaces.algebra import Laws
from compiler.dialect.ir import Op, constant_of
from compiler.dialect.spec import Trait
from compiler.dialect.types import MultiTileType, TileType

_TILES = (TileType, MultiTileType)


def is_movable(op: Op) -> bool:
    """Whether the op is pure, and takes or gives no tile: a later op may resize or move one."""
    spec = op.spec
    if not spec.is_pure or op.regions or spec.is_terminator or Trait.PINNED in spec.traits:
        return False
    return not any(isinstance(value.type, _TILES) for value in (*op.operands, *op.results))


def may_run_early(op: Op) -> bool:
    """Whether an op may run where it otherwise would not. What it passes may guard a division."""
    laws = op.spec.fact(Laws)
    may_trap = laws and laws.divides and constant_of(op["rhs"]) in (None, 0, -1)
    return is_movable(op) and not may_trap
