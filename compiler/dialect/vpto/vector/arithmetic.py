"""Lane-by-lane arithmetic and comparisons on vector registers."""

from compiler.dialect.kinds import ANY, I16, MASK, REGISTER
from compiler.dialect.properties import choice
from compiler.dialect.rules import (
    changed_in,
    element_types,
    elements_where,
    full_precision,
    integer_elements,
    needs,
    same_element_size,
    same_type,
    when,
)
from compiler.dialect.spec import Counterpart
from compiler.dialect.types import F16
from compiler.dialect.vpto.instructions import LaneUse, MaskedLanes
from compiler.dialect.vpto.signatures import DIVISION_PRECISION, without_precision
from compiler.dialect.vpto.vector import costs
from compiler.dialect.vpto.vector.rules import ONE_REGISTER, REGISTER_OP, mask_fits, scalar_fits

LANEWISE = REGISTER_OP.family(facts=[LaneUse.APART])
UNARY = ONE_REGISTER.family(
    "Register arithmetic, one input", rules=[same_type("input result")], facts=[LaneUse.APART]
)
UNARY.op(
    "vabs",
    "Takes the absolute value of each active lane.",
    facts=[MaskedLanes("input")],
    cost=costs.ABSOLUTE,
)
UNARY.op(
    "vrelu",
    "Replaces each negative active lane with zero.",
    rules=[element_types("input", "f16 f32 i32 si32")],
    facts=[MaskedLanes("input")],
    cost=costs.SIMPLE,
)
UNARY_MATH = UNARY.family(rules=[full_precision("input")])
UNARY_MATH.op(
    "vexp",
    "Raises e to the power of each active lane.",
    facts=[MaskedLanes("input")],
    cost=costs.special(16),
)
UNARY_MATH.op(
    "vln",
    "Takes the natural logarithm of each active lane.",
    facts=[MaskedLanes("input")],
    cost=costs.special(17),
)
UNARY_MATH.op(
    "vsqrt",
    "Takes the square root of each active lane.",
    facts=[MaskedLanes("input")],
    cost=costs.special(17),
)
UNARY_MATH.op("vneg", "Negates each active lane.", cost=costs.MULTIPLY)
UNARY_MATH.op(
    "vnot", "Inverts the bits of each active lane.", facts=[MaskedLanes("input")], cost=costs.SIMPLE
)

TWO_REGISTERS = LANEWISE.family(
    "Register arithmetic, two inputs",
    operands={"lhs": REGISTER, "rhs": REGISTER, "mask": MASK},
    syntax="$lhs, $rhs, $mask {attrs} : !* -> !result",
)
BINARY = TWO_REGISTERS.family(rules=[same_type("lhs rhs result")])
BINARY.op(
    "vmax",
    "Takes the larger of two registers in each active lane.",
    facts=[MaskedLanes("lhs")],
    cost=costs.SIMPLE,
)
BINARY.op(
    "vmin",
    "Takes the smaller of two registers in each active lane.",
    facts=[MaskedLanes("lhs")],
    cost=costs.SIMPLE,
)
BINARY.op(
    "vprelu",
    "Multiplies each negative active lane of `lhs` by the same lane of `rhs`, and keeps the rest.",
    rules=[element_types("lhs", "f16 f32")],
)
BINARY_MATH = BINARY.family(rules=[full_precision("lhs")], facts=[MaskedLanes("lhs")])
BINARY_MATH.op("vadd", "Adds two registers in each active lane.", cost=costs.ADD)
BINARY_MATH.op("vsub", "Subtracts `rhs` from `lhs` in each active lane.", cost=costs.ADD)
BINARY_MATH.op("vmul", "Multiplies two registers in each active lane.", cost=costs.MULTIPLY)
BINARY_MATH.op(
    "vdiv",
    "Divides `lhs` by `rhs` in each active lane, as exactly as `precisionType` asks.",
    attributes=DIVISION_PRECISION,
    counterpart=without_precision,
    cost=costs.special(17),
)

BITWISE = BINARY.family(
    rules=[
        elements_where(
            "lhs",
            "elements other than bf16 pairs; reinterpret it with `pto.vbitcast`",
            lambda element: element.spelling != "!pto.bf16x2",
        )
    ],
    facts=[MaskedLanes("lhs")],
    cost=costs.SIMPLE,
)
BITWISE.op("vand", "Takes the bitwise AND of two registers in each active lane.")
BITWISE.op("vor", "Takes the bitwise OR of two registers in each active lane.")
BITWISE.op("vxor", "Takes the bitwise exclusive OR of two registers in each active lane.")

SHIFT = TWO_REGISTERS.family(
    rules=[
        integer_elements("lhs"),
        same_type("lhs result"),
        same_element_size("lhs rhs"),
        elements_where("rhs", "signed shift counts, such as si32", lambda count: count.is_signed),
    ],
    facts=[MaskedLanes("lhs")],
    cost=costs.SIMPLE,
)
SHIFT.op("vshl", "Shifts each active lane of `lhs` left by the same lane of `rhs`.")
SHIFT.op("vshr", "Shifts each active lane of `lhs` right by the same lane of `rhs`.")

WITH_SCALAR = LANEWISE.family(
    "Register arithmetic with a scalar",
    operands={"input": REGISTER, "scalar": ANY, "mask": MASK},
    syntax="$input, $scalar, $mask {attrs} : !* -> !result",
    rules=[same_type("input result")],
)
SCALAR_MATH = WITH_SCALAR.family(rules=[scalar_fits("scalar", "input"), full_precision("input")])
SCALAR_MATH.op("vadds", "Adds a scalar to each active lane.", cost=costs.ADD)
SCALAR_MATH.op("vmuls", "Multiplies each active lane by a scalar.", cost=costs.MULTIPLY)
SCALAR_MATH.op("vmaxs", "Takes the larger of each active lane and a scalar.", cost=costs.SIMPLE)
SCALAR_MATH.op("vmins", "Takes the smaller of each active lane and a scalar.", cost=costs.SIMPLE)
SCALAR_MATH.op("vlrelu", "Multiplies each negative active lane by a scalar, and keeps the rest.")

SCALAR_SHIFT = WITH_SCALAR.family(
    operands={"input": REGISTER, "scalar": I16, "mask": MASK},
    rules=[integer_elements("input")],
    cost=costs.SIMPLE,
)
SCALAR_SHIFT.op("vshls", "Shifts each active lane left by a scalar number of bits.")
SCALAR_SHIFT.op("vshrs", "Shifts each active lane right by a scalar number of bits.")

LONG = TWO_REGISTERS.family(
    "Register arithmetic beyond 32 bits",
    rules=[element_types("lhs", "int32"), same_type("lhs rhs result low high")],
    facts=[MaskedLanes("lhs")],
)
LONG.op(
    "vmull",
    "Multiplies 32-bit lanes, and gives the low and high halves of each 64-bit product.",
    results={"low": REGISTER, "high": REGISTER},
    syntax="$lhs, $rhs, $mask {attrs} : !* -> !low, !high",
)
CARRY_OUT = LONG.family(
    results={"result": REGISTER, "carry": MASK},
    syntax="$lhs, $rhs, $mask {attrs} : !* -> !result, !carry",
)
CARRY_OUT.op("vaddc", "Adds two registers, and marks the lanes that carry.")
CARRY_OUT.op("vsubc", "Subtracts `rhs` from `lhs`, and marks the lanes that do not borrow.")
CARRY_THROUGH = CARRY_OUT.family(
    operands={"lhs": REGISTER, "rhs": REGISTER, "carry_in": MASK, "mask": MASK},
    syntax="$lhs, $rhs, $carry_in, $mask {attrs} : !* -> !result, !carry",
)
CARRY_THROUGH.op("vaddcs", "Adds two registers and an earlier carry, and gives the next carry.")
CARRY_THROUGH.op("vsubcs", "Subtracts `rhs` and an earlier borrow, and gives the next carry.")

WHOLE_REGISTER = "ODD"  # the `part` that is written where f32 lanes leave no choice
FUSED = LANEWISE.family("Fused register arithmetic")
FUSED.op(
    "vaxpy",
    "Computes `alpha * src0 + src1` in each active lane.",
    operands={"src0": REGISTER, "src1": REGISTER, "alpha": ANY, "mask": MASK},
    syntax="$src0, $src1, $alpha, $mask {attrs} : !* -> !result",
    rules=[
        same_type("src0 src1 result"),
        element_types("src0", "f16 f32"),
        mask_fits("src0"),
        scalar_fits("alpha", "src0"),
    ],
)
FUSED.op(
    "vexpdif",
    "Computes `exp(input - max)` as f32; of f16 inputs it takes the even or the odd lanes.",
    operands={"input": REGISTER, "max": REGISTER, "mask": MASK},
    attributes={"part": choice("EVEN ODD").optional},
    syntax="$input, $max, $mask[?, $part ?] {attrs} : !* -> !result",
    rules=[
        same_type("input max"),
        element_types("input", "f16 f32"),
        mask_fits("input"),
        element_types("result", "f32"),
        when(lambda op: op.element("input") == F16, needs("part", "to choose among f16 lanes")),
        changed_in("0.70", old=[needs("part", "for f32 too")]),
    ],
    counterpart=lambda op: (
        None if op.has("part") else Counterpart("pto.vexpdif", {}, {"part": WHOLE_REGISTER})
    ),
    cost=costs.special(16),
)
MULTIPLY_ADD = FUSED.family(
    operands={"acc": REGISTER, "lhs": REGISTER, "rhs": REGISTER, "mask": MASK},
    syntax="$acc, $lhs, $rhs, $mask {attrs} : !* -> !result",
    rules=[same_type("acc lhs rhs result")],
)
MULTIPLY_ADD.op(
    "vmula", "Computes `acc + lhs * rhs` in each active lane.", facts=[MaskedLanes("lhs")]
)
MULTIPLY_ADD.op(
    "vmadd",
    "Computes `acc * lhs + rhs` in each active lane, rounding once.",
    rules=[element_types("acc", "f16 bf16 f32")],
)

COMPARISON = LANEWISE.family(
    "Register comparisons",
    results={"result": MASK},
    attributes={"cmp_mode": choice("eq ne lt le gt ge")},
    cost=costs.SIMPLE,
)
COMPARISON.op(
    "vcmp",
    "Marks the active lanes in which `src0` compares with `src1` as asked.",
    operands={"src0": REGISTER, "src1": REGISTER, "mask": MASK},
    syntax="$src0, $src1, $mask, $cmp_mode {attrs} : !* -> !result",
    rules=[same_type("src0 src1")],
    facts=[MaskedLanes("src0")],
)
COMPARISON.op(
    "vcmps",
    "Marks the active lanes that compare with a scalar as asked.",
    operands={"src": REGISTER, "scalar": ANY, "mask": MASK},
    syntax="$src, $scalar, $mask, $cmp_mode {attrs} : !* -> !result",
    rules=[scalar_fits("scalar", "src")],
    facts=[MaskedLanes("src")],
)
