"""Ops that fill a vector register, or move its lanes, without computing on them."""

from compiler.dialect.kinds import ANY, INDEX, MASK, NUMBER, REGISTER
from compiler.dialect.properties import STRING, choice
from compiler.dialect.rules import (
    element_types,
    elements_where,
    forbids,
    full_precision,
    integer_elements,
    same_lanes,
    same_type,
    when,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.types import scalar
from compiler.dialect.vpto.instructions import LaneUse, MaskedLanes
from compiler.dialect.vpto.vector import costs
from compiler.dialect.vpto.vector.rules import (
    HALF,
    ONE_REGISTER,
    REGISTER_OP,
    mask_fits,
    register_of,
    resized,
    result_element,
    scalar_fits,
)

FILL = REGISTER_OP.family("Filling a register")
FILL.op(
    "vbr",
    "Copies a scalar into every lane.",
    operands={"value": ANY},
    syntax="$value {attrs} : !* -> !result",
    rules=[scalar_fits("value", "result")],
    facts=[LaneUse.APART],
    cost=costs.SIMPLE,
)
FILL.op(
    "vdup",
    "Copies a scalar, or the lowest or highest lane of a register, into each active lane.",
    operands={"input": ANY, "mask": MASK},
    attributes={"position": choice("LOWEST HIGHEST").optional},
    syntax="$input, $mask {attrs} : !* -> !result",
    rules=[
        element_types("result", "f16 bf16 f32 int8 int16 int32"),
        mask_fits("result"),
        when(
            lambda op: REGISTER.accepts(op["input"].type),
            same_type("input result"),
            otherwise=[forbids("position", "with a scalar input"), scalar_fits("input", "result")],
        ),
    ],
    cost=costs.SIMPLE,
)
FILL.op(
    "vci",
    "Numbers the lanes from `index`, counting up or down.",
    operands={"index": NUMBER},
    # The verifier takes any string.
    attributes={"order": STRING._replace(choices=("ASC", "DESC")).optional},
    syntax="$index {attrs} : !* -> !result",
    rules=[element_types("result", "f16 f32 int8 int16 int32"), scalar_fits("index", "result")],
)

MOVE = REGISTER_OP.family("Moving lanes")
MOVE.op(
    "vsel",
    "Takes `src0` in the active lanes, and `src1` in the others.",
    operands={"src0": REGISTER, "src1": REGISTER, "mask": MASK},
    syntax="$src0, $src1, $mask {attrs} : !* -> !result",
    rules=[full_precision("src0"), same_type("src0 src1 result")],
    facts=[MaskedLanes("src0"), LaneUse.APART],
    cost=costs.SIMPLE,
)
ONE_REGISTER.family("Moving lanes").op(
    "vsqz",
    "Moves the active lanes to the front, in order, and fills the rest with zeros.",
    rules=[full_precision("input"), same_type("input result")],
)
MOVE.op(
    "vusqz",
    "Gives each lane the number of active lanes before it.",
    operands={"src": REGISTER, "mask": MASK},
    syntax="$src, $mask {attrs} : !* -> !result",
    rules=[same_type("src result"), element_types("src", "i8 si8 i16 si16 i32 si32")],
)

PERMUTE = MOVE.family(
    operands={"src0": REGISTER, "src1": REGISTER},
    syntax="$src0, $src1 {attrs} : !* -> !result",
    rules=[
        same_type("src0 result"),
        same_lanes("src0 src1"),
        integer_elements("src1"),
        elements_where(
            "src0",
            "elements other than e8m0 scales and bf16 pairs",
            lambda element: element.spelling not in ("!pto.f8E8M0", "!pto.bf16x2"),
        ),
    ],
)
PERMUTE.op("vselr", "Fills each lane with the lane of `src0` that `src1` names there.")
PERMUTE.op("vselrv2", "Picks lanes of `src0` by the indices in `src1`: a variant of `pto.vselr`.")

SHUFFLE = MOVE.family(
    operands={"lhs": REGISTER, "rhs": REGISTER},
    rules=[same_type("lhs rhs result low high")],
)
BOTH_HALVES = SHUFFLE.family(
    results={"low": REGISTER, "high": REGISTER},
    syntax="$lhs, $rhs {attrs} : !* -> !low, !high",
)
BOTH_HALVES.op("vintlv", "Interleaves the lanes of two registers, and gives both halves.")
BOTH_HALVES.op("vdintlv", "Splits two registers into their even lanes and their odd lanes.")
ONE_HALF = SHUFFLE.family(
    attributes={"part": HALF},
    syntax="$lhs, $rhs, $part {attrs} : !* -> !result",
)
ONE_HALF.op("vintlvv2", "Interleaves the lanes of two registers, and gives one half.")
ONE_HALF.op("vdintlvv2", "Gives the even lanes, or the odd lanes, of two registers.")

MOVE.op(
    "vpack",
    "Truncates each integer to half its width, into one half of a register of zeros.",
    operands={"src": REGISTER},
    attributes={"part": HALF},
    syntax="$src, $part {attrs} : !* -> !result",
    rules=[
        element_types("src", "int16 int32"),
        result_element(
            lambda op: scalar(f"ui{op.element('src').bits // 2}"),
            "(unsigned, and half as wide as the source)",
        ),
    ],
)


def _twice_as_wide(op: Site) -> Faults:
    found, bits = op.element("result"), 2 * op.element("src").bits
    if found.bits != bits:
        message = f"{op['result']} holds {found}, but must hold {bits}-bit integers"
        instead = str(register_of(resized(found, bits)))
        yield Fault("element-type", f"{message}, twice the source's", "result", instead=instead)


UNPACK = MOVE.family(
    operands={"src": REGISTER, "part": INDEX},
    syntax="$src, $part {attrs} : !src -> !result",
    rules=[integer_elements("src result"), _twice_as_wide],
)
UNPACK.op(
    "vsunpack", "Sign-extends the lower (0) or upper (1) half of the lanes to twice the width."
)
UNPACK.op(
    "vzunpack", "Zero-extends the lower (0) or upper (1) half of the lanes to twice the width."
)
