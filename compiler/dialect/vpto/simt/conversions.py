"""The conversion instruction of a SIMT thread: which types it joins, and how it can round."""

from compiler.dialect import types
from compiler.dialect.enums import ROUNDING, SATURATION, SIGNEDNESS
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import ANY, exactly
from compiler.dialect.properties import enum
from compiler.dialect.rules import Elements, forbids, needs, when
from compiler.dialect.scalar.signatures import BEFORE_SCALAR_OPS
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import Counterpart
from compiler.dialect.types import BF16, F16, F32, Type, scalar
from compiler.dialect.vpto.simt.arithmetic import MATH
from compiler.dialect.vpto.simt.threads import SIGNEDNESS_CLAUSE, pair_of
from compiler.wording import one_of

# By the letter that `pto.convert` stores, the `roundingmode` that its successors store.
ROUNDING_MODES = {
    "r": "to_nearest_even",
    "a": "to_nearest_away",
    "f": "downward",
    "c": "upward",
    "z": "toward_zero",
    "o": "to_odd",
    "h": "hybrid",
}
_LETTERS = {mode: letter for letter, mode in ROUNDING_MODES.items()}

_F16X2, _BF16X2, _F32X2 = map(pair_of, (F16, BF16, F32))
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


def rounding_letter(op: OpLike) -> str:
    """How the instruction rounds, for `pto.convert` or one of its successors."""
    return str(op.attr("rounding") or _LETTERS.get(op.attr("roundingmode"), "r"))


def instruction_exists(op: Site) -> Faults:
    source, destination, rounding = op["src"].type, op["dst"].type, rounding_letter(op)
    roundings = _ROUNDINGS.get((source, destination))
    if roundings is None:
        reachable = [to for start, to in _ROUNDINGS if start == source]
        message = (
            f"`{op.name}` turns {source} into {one_of(reachable)}, not into {destination}"
            if reachable
            else f"no instruction converts {source} with a given rounding or saturation"
        )
        yield Fault("operand-type", message, "dst" if reachable else "src")
    elif rounding not in roundings:
        message = f"{source} to {destination} rounds by {one_of(roundings)}, not by {rounding}"
        yield Fault("attribute-value", message, "rounding" if op.has("rounding") else None)
    elif op.element("dst").is_integer and op.attr("saturation") != "sat":
        message = "a conversion to an integer always saturates: write `sat`"
        yield Fault("attribute-value", message, "saturation", instead="sat")


def _successor(op: OpLike) -> Counterpart:
    source, result = ("i" if op.element(side).is_integer else "f" for side in ("src", "dst"))
    mode = ROUNDING_MODES[op.attr("rounding")]
    return Counterpart(f"pto.{source}to{result}", {}, {"rounding": None, "roundingmode": mode})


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
        instruction_exists,
        when(
            _involves_integer,
            needs("signedness", "to convert to or from an integer"),
            otherwise=[forbids("signedness", "between floats")],
        ),
    ],
    lifetime=BEFORE_SCALAR_OPS,
    counterpart=_successor,
)
