"""Which ops may be merged or moved, and how far."""

from compiler.dialect.interfaces.algebra import Laws
from compiler.dialect.ir import Op, constant_of


def may_run_early(op: Op) -> bool:
    """Whether an op may run where it otherwise would not. What it passes may guard a division."""
    laws = op.spec.fact(Laws)
    may_trap = laws and laws.divides and constant_of(op["rhs"]) in (None, 0, -1)
    return op.is_mergeable and not may_trap
