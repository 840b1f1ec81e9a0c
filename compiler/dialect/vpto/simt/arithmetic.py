"""Arithmetic on the scalars, and packed pairs, of one SIMT thread."""

from compiler.dialect import types
from compiler.dialect.enums import SIGNEDNESS
from compiler.dialect.kinds import I32, I64, Kind, exactly
from compiler.dialect.properties import enum
from compiler.dialect.rules import same_type
from compiler.dialect.scalar.signatures import BEFORE_SCALAR_OPS
from compiler.dialect.spec import VPTO_LEVEL, Counterpart, Family, Trait
from compiler.dialect.types import BF16, F16, F32
from compiler.dialect.vpto.signatures import controls, values
from compiler.dialect.vpto.simt.threads import pair_of

MATH = VPTO_LEVEL.family("SIMT arithmetic", traits=Trait.PURE)


def _function(names: str, kind: Kind) -> Family:
    """Ops whose operands and result are all of one type."""
    return MATH.family(
        operands=controls(names, kind),
        results={"result": kind},
        syntax=values(names) + " {attrs} : !* -> !result",
        rules=[same_type(f"{names} result")],
    )


_F16X2, _BF16X2 = pair_of(F16), pair_of(BF16)
_ANY_FLOAT = exactly(F16, BF16, F32, _F16X2, _BF16X2)
_IEEE_FLOAT = exactly(F16, F32, _F16X2)

ELEMENTARY = _function("value", _IEEE_FLOAT)
ELEMENTARY.op("sqrt", "Gives a float's square root.")
ELEMENTARY.op("exp", "Raises e to the power of a float.")
ELEMENTARY.op("log", "Gives a float's natural logarithm.")
_function("lhs rhs", _IEEE_FLOAT).op("pow", "Raises `lhs` to the power of `rhs`.")

TRIGONOMETRIC = _function("value", exactly(F32))
TRIGONOMETRIC.op("sin", "Gives the sine of an angle in radians.")
TRIGONOMETRIC.op("cos", "Gives the cosine of an angle in radians.")

TO_WHOLE = _function("value", exactly(F16, BF16, F32))
TO_WHOLE.op("ceil", "Rounds a float up to a whole number.")
TO_WHOLE.op("floor", "Rounds a float down to a whole number.")
TO_WHOLE.op("rint", "Rounds a float to the nearest whole number, and halves to an even one.")
TO_WHOLE.op("round", "Rounds a float to the nearest whole number, and halves away from zero.")

EXTREMUM = _function("lhs rhs", _ANY_FLOAT).family(lifetime=BEFORE_SCALAR_OPS)
EXTREMUM.op("fmax", "Gives the larger of two floats.", counterpart=Counterpart("pto.maxf"))
EXTREMUM.op("fmin", "Gives the smaller of two floats.", counterpart=Counterpart("pto.minf"))
_function("lhs rhs acc", _ANY_FLOAT).op("fma", "Gives `lhs * rhs + acc`, rounded only once.")

_function("lhs rhs selector", I32).op(
    "prmt", "Picks four of the eight bytes of `lhs` and `rhs`, one by each nibble of `selector`."
)

_PRODUCT = "$lhs, $rhs $signedness:bare {attrs} : !* -> !result"
_function("lhs rhs", exactly(types.I32, types.I64)).op(
    "mulhi",
    "Gives the upper half of the full product of two integers.",
    attributes={"signedness": enum(SIGNEDNESS)},
    syntax=_PRODUCT,
)
MATH.op(
    "mul_i32toi64",
    "Gives the full 64-bit product of two 32-bit integers.",
    operands=controls("lhs rhs", I32),
    results={"result": I64},
    attributes={"signedness": enum(SIGNEDNESS)},
    syntax=_PRODUCT,
)
