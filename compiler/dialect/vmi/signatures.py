"""The roots of the VMI families, and the syntax that most of their ops have."""

from compiler.chip import Pipe
from compiler.dialect.kinds import VMI_VECTOR, Kind
from compiler.dialect.spec import VMI_LEVEL, Family, Trait

VECTOR_UNIT = VMI_LEVEL.family(results={"result": VMI_VECTOR}, pipe=Pipe.V)
PURE = VECTOR_UNIT.family(traits=Trait.PURE)


def taking(base: Family, /, **operands: Kind) -> Family:
    """The ops of `base` with these operands, written `%a, %b {attrs} : A, B -> R`."""
    first, *others = operands
    rest = "".join(f", ${name}" if operands[name].least else f"[?, ${name} ?]" for name in others)
    results = ", ".join(f"!{name}" for name in base.shared.results)
    return base.family(operands=operands, syntax=f"${first}{rest} {{attrs}} : !* -> {results}")
