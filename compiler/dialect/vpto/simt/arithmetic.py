"""Arithmetic and conversions on the scalars, and packed pairs, of one SIMT thread."""

from compiler.dialect import types
from compiler.dialect.enums import ROUNDING, SATURATION, SIGNEDNESS
from compiler.dialect.kinds import ANY, I32, I64, Kind, exactly
from compiler.dialect.properties import enum
from compiler.dialect.rules import Elements, forbids, needs, same_type, when
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import VPTO_LEVEL, Family, Trait
from compiler.dialect.types import BF16, F16, F32, Type, scalar
from compiler.dialect.vpto.signatures import controls, values
from compiler.dialect.vpto.simt.threads import SIGNEDNESS_CLAUSE, pair_of
from compiler.wording import one_of

MATH = VPTO_LEVEL.family("SIMT arithmetic", traits=Trait.PURE)


def _function(names: str, kind: Kind) -> Family:
    """Ops whose operands and result are all of one type."""
    return MATH.family(
        operands=controls(names, kind),
        results={"result": kind},
        syntax=values(names) + " {attrs} : !* -> !result",
        rules=[same_type(f"{names} result")],
    )


_F16X2, _BF16X2, _F32X2 = map(pair_of, (F16, BF16, F32))
_ANY_FLOAT = exactly(F16, BF16, F32, _F16X2, _BF16X2)
_IEEE_FLOAT = exactly(F16, F32, _F16X2)

_function("value", exactly(F16, F32, _F16X2, _BF16X2)).op("absf", "Gives a float's absolute value.")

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

EXTREMUM = _function("lhs rhs", _ANY_FLOAT)
EXTREMUM.op("fmax", "Gives the larger of two floats.")
EXTREMUM.op("fmin", "Gives the smaller of two floats.")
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

_FLOATS = [F16, BF16, F32]
_FP8X2 = [pair_of(element) for element in sorted(Elements("fp8").types, key=str)]
_FP4X2 = [scalar("!pto.f4E1M2x2"), scalar("!pto.f4E2M1x2")]
_HIF8X2 = scalar("!pto.hif8x2")
_USUAL = "rafcz"
# Sources, destinations, and the roundings between them. A later row replaces an earlier one.
_CONVERSIONS: list[tuple[list[Type], list[Type], str]] = [
    ([*_FLOATS, types.I32], [*_FLOATS], _USUAL),
    ([*_FLOATS], [types.I32], _USUAL),
    ([types.I64], [F32], _USUAL),
    ([F32], [types.I64], _USUAL),
    ([F32], [F16], _USUAL + "o"),
    ([_F32X2], [_F16X2], _USUAL + "o"),
    ([_F32X2, *_FP4X2], [_BF16X2], _USUAL),
    ([_F16X2, _BF16X2], [_F32X2], _USUAL),
    ([_F32X2], [*_FP8X2], "r"),
    ([_F32X2, _F16X2], [_HIF8X2], "ah"),
    ([*_FP8X2, _HIF8X2], [_F32X2, _F16X2], _USUAL),
    ([_BF16X2], [*_FP4X2], _USUAL),
]
_ROUNDINGS = {
    (source, destination): roundings
    for sources, destinations, roundings in _CONVERSIONS
    for source in sources
    for destination in destinations
}


def _conversion_exists(op: Site) -> Faults:
    source, destination, rounding = op["src"].type, op["dst"].type, op.attr("rounding")
    roundings = _ROUNDINGS.get((source, destination))
    if roundings is None:
        reachable = one_of(to for start, to in _ROUNDINGS if start == source)
        message = f"`{op.name}` turns {source} into {reachable}, not into {destination}"
        yield Fault("operand-type", message, "dst")
    elif rounding not in roundings:
        message = f"{source} to {destination} rounds by {one_of(roundings)}, not by {rounding}"
        yield Fault("attribute-value", message, "rounding")
    elif op.element("dst").is_integer and op.attr("saturation") != "sat":
        message = "a conversion to an integer always saturates: write `sat`"
        yield Fault("attribute-value", message, "saturation", instead="sat")


def _involves_integer(op: Site) -> bool:
    return op.element("src").is_integer or op.element("dst").is_integer


MATH.op(
    "convert",
    "Converts a number, or a packed pair of floats, to another type.",
    operands={"src": exactly(*dict.fromkeys(source for source, _ in _ROUNDINGS))},
    results={"dst": ANY},
    attributes={
        "rounding": enum(ROUNDING),
        "saturation": enum(SATURATION),
        "signedness": enum(SIGNEDNESS).optional,
    },
    syntax=f"$src round($rounding:bare) $saturation:bare{SIGNEDNESS_CLAUSE} {{attrs}} : !* -> !dst",
    rules=[
        _conversion_exists,
        when(
            _involves_integer,
            needs("signedness", "to convert to or from an integer"),
            otherwise=[forbids("signedness", "between floats")],
        ),
    ],
)
