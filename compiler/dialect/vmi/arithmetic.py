"""Lane-by-lane arithmetic.

Programs use the `v...` ops, which take any element type and a mask. The typed ops (`addf`,
`shrui`...) are older, and lowering first rewrites them to the `v...` ops.
"""

from compiler.dialect.kinds import ANY, FLOAT, I16, VMI_MASK, VMI_VECTOR
from compiler.dialect.rules import (
    all_of,
    element_types,
    forbids,
    is_element_of,
    same_element,
    same_lanes,
    same_type,
    when,
)
from compiler.dialect.site import Rule
from compiler.dialect.spec import Counterpart, Family
from compiler.dialect.types import VmiVectorType
from compiler.dialect.vmi.layouts import MaskLogic
from compiler.dialect.vmi.rules import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    PMODE,
    SIGNED,
    UNSIGNED,
    VMI_VALUE,
    ZERO_PMODE,
    alike,
    alike_masks,
    computable,
    floating,
    lanes_in,
    masks_fit,
)
from compiler.dialect.vmi.signatures import PURE, taking
from compiler.dialect.vpto.signatures import DIVISION_PRECISION, without_precision
from compiler.versions import added_in

_NEWER = added_in("0.70")


def _declare(family: Family, *ops: tuple[str, str, str]) -> None:
    """Ops that differ only in name, element types and meaning."""
    first = next(iter(family.shared.operands))
    for name, elements, doc in ops:
        family.op(name, doc, rules=[element_types(first, elements)])


def _masked(vectors: str) -> Rule:
    return all_of(alike(vectors), masks_fit("mask", "result"))


MASKED = PURE.family("Arithmetic", attributes=PMODE)
BINARY = taking(MASKED, lhs=VMI_VECTOR, rhs=VMI_VECTOR, mask=VMI_MASK.optional).family(
    rules=[_masked("lhs rhs result")]
)
BINARY.op(
    "vdiv",
    "Divides each lane of `lhs` by that of `rhs`, as exactly as `precisionType` asks.",
    attributes=DIVISION_PRECISION,
    rules=[element_types("lhs", "f16 f32")],
    counterpart=without_precision,
)
_declare(
    BINARY,
    ("vadd", NUMBERS, "Adds two vectors lane by lane."),
    ("vsub", NUMBERS, "Subtracts each lane of `rhs` from that of `lhs`."),
    ("vmul", f"{FLOATS} int16 int32", "Multiplies two vectors lane by lane."),
    ("vmin", NUMBERS, "Takes the smaller of two vectors in each lane."),
    ("vmax", NUMBERS, "Takes the larger of two vectors in each lane."),
    ("vshl", INTEGERS, "Shifts each lane of `lhs` left by that of `rhs`."),
    ("vshr", INTEGERS, "Shifts each lane of `lhs` right by that of `rhs`; `siN` keeps its sign."),
)
_declare(
    taking(MASKED, source=VMI_VECTOR, mask=VMI_MASK.optional).family(
        rules=[_masked("source result")]
    ),
    ("vneg", f"f16 f32 {INTEGERS}", "Negates each lane."),
    ("vabs", f"{FLOATS} {SIGNED}", "Takes the absolute value of each lane."),
    ("vsqrt", "f16 f32", "Takes the square root of each lane."),
    ("vexp", "f16 f32", "Raises e to the power of each lane."),
    ("vln", "f16 f32", "Takes the natural logarithm of each lane."),
    ("vrelu", "f16 f32 si32", "Replaces each negative lane by zero."),
)

WITH_SCALAR = MASKED.family("Arithmetic with a scalar", rules=[_masked("src result")])
_declare(
    taking(WITH_SCALAR, src=VMI_VECTOR, scalar=ANY, mask=VMI_MASK).family(
        rules=[is_element_of("scalar", "src")]
    ),
    ("vadds", NUMBERS, "Adds a scalar to each lane."),
    ("vmuls", "f16 f32 int16 int32", "Multiplies each lane by a scalar."),
    ("vmaxs", NUMBERS, "Takes the larger of each lane and a scalar."),
    ("vmins", NUMBERS, "Takes the smaller of each lane and a scalar."),
)
_declare(
    taking(WITH_SCALAR, src=VMI_VECTOR, scalar=I16, mask=VMI_MASK),
    ("vshls", INTEGERS, "Shifts each lane left by a scalar."),
    ("vshrs", INTEGERS, "Shifts each lane right by a scalar; `siN` keeps its sign."),
)

BITWISE = MASKED.family(
    "Bitwise logic",
    results={"result": VMI_VALUE},
    rules=[
        same_type("source lhs rhs result"),
        when(
            lambda op: isinstance(op["result"].type, VmiVectorType),
            element_types("source lhs", INTEGERS),
            masks_fit("mask", "result"),
            otherwise=[forbids("mask pmode", "when it works on masks")],
        ),
    ],
)
BITWISE_PAIR = taking(BITWISE, lhs=VMI_VALUE, rhs=VMI_VALUE, mask=VMI_MASK.optional)
BITWISE_PAIR.op(
    "vand", "Takes the bitwise AND of two integer vectors, or of two masks.", facts=[MaskLogic()]
)
BITWISE_PAIR.op(
    "vor", "Takes the bitwise OR of two integer vectors, or of two masks.", facts=[MaskLogic()]
)
BITWISE_PAIR.op(
    "vxor", "Takes the bitwise XOR of two integer vectors, or of two masks.", facts=[MaskLogic()]
)
taking(BITWISE, source=VMI_VALUE, mask=VMI_MASK.optional).op(
    "vnot", "Inverts every bit of an integer vector, or of a mask.", facts=[MaskLogic()]
)

FUSED = MASKED.family("Fused arithmetic")
taking(FUSED, acc=VMI_VECTOR, lhs=VMI_VECTOR, rhs=VMI_VECTOR, mask=VMI_MASK.optional).op(
    "vmula",
    "Computes `acc + lhs * rhs` in each lane.",
    rules=[computable("acc"), _masked("acc lhs rhs result")],
)
taking(FUSED, x=VMI_VECTOR, max=VMI_VECTOR, mask=VMI_MASK).op(
    "vexpdif",
    "Computes `exp(x - max)` in each lane as f32, the core of a stable softmax.",
    rules=[
        element_types("x", "f16 f32"),
        same_element("x max"),
        element_types("result", "f32"),
        same_lanes("x max result"),
        masks_fit("mask", "x"),
    ],
)
FUSED_FLOAT = FUSED.family(rules=[floating("x"), computable("x")])
FUSED_FLOAT.op(
    "vaxpy",
    "Computes `alpha * x + acc` in each lane, for a scalar `alpha`.",
    operands={"x": VMI_VECTOR, "acc": VMI_VECTOR, "alpha": FLOAT, "mask": VMI_MASK},
    rules=[is_element_of("alpha", "x"), _masked("x acc result")],
)
FUSED_FLOAT.op(
    "vlrelu",
    "Leaky ReLU: multiplies each negative lane by the scalar `slope`.",
    operands={"x": VMI_VECTOR, "slope": FLOAT, "mask": VMI_MASK},
    rules=[is_element_of("slope", "x"), _masked("x result")],
)
taking(FUSED_FLOAT, x=VMI_VECTOR, alpha=VMI_VECTOR, mask=VMI_MASK).op(
    "vprelu",
    "Parametric ReLU: multiplies each negative lane of `x` by that lane of `alpha`.",
    rules=[_masked("x alpha result")],
)

WIDE = PURE.family("Wide integer arithmetic")
CARRYING = WIDE.family(
    results={"result": VMI_VECTOR, "carry": VMI_MASK},
    rules=[
        element_types("lhs", "int32"),
        alike("lhs rhs result"),
        masks_fit("mask carry_in carry", "lhs"),
        alike_masks("mask carry_in carry"),
    ],
)
taking(CARRYING, lhs=VMI_VECTOR, rhs=VMI_VECTOR, mask=VMI_MASK).op(
    "vaddc", "Adds two 32-bit vectors, and also gives a mask of the lanes that carried."
)
taking(CARRYING, lhs=VMI_VECTOR, rhs=VMI_VECTOR, carry_in=VMI_MASK, mask=VMI_MASK).op(
    "vaddcs", "Adds two 32-bit vectors and a mask of carries, and also gives the new carries."
)
BORROWING = CARRYING.family(lifetime=_NEWER)
taking(BORROWING, lhs=VMI_VECTOR, rhs=VMI_VECTOR, mask=VMI_MASK).op(
    "vsubc", "Subtracts 32-bit vectors, and also gives a mask of the lanes that did not borrow."
)
taking(BORROWING, lhs=VMI_VECTOR, rhs=VMI_VECTOR, carry_in=VMI_MASK, mask=VMI_MASK).op(
    "vsubcs", "Subtracts `rhs`, and one more where `carry_in` is off; also gives the new carries."
)
HALVES = WIDE.family(results={"low": VMI_VECTOR, "high": VMI_VECTOR})
taking(HALVES, a=VMI_VECTOR, b=VMI_VECTOR, mask=VMI_MASK).op(
    "vmull",
    "Multiplies two 32-bit vectors, and gives the low and high halves of each 64-bit product.",
    attributes=ZERO_PMODE,
    rules=[
        element_types("a", "i32 ui32"),
        alike("a b low high"),
        lanes_in("a", 64, 128, 256),
        masks_fit("mask", "a"),
    ],
)

TYPED = PURE.family("Typed arithmetic", rules=[alike("source lhs rhs acc result")])
_declare(
    taking(TYPED, lhs=VMI_VECTOR, rhs=VMI_VECTOR),
    ("addf", FLOATS, "Adds two float vectors lane by lane."),
    ("addi", INTEGERS, "Adds two integer vectors lane by lane."),
    ("subf", FLOATS, "Subtracts each float lane of `rhs` from that of `lhs`."),
    ("subi", INTEGERS, "Subtracts each integer lane of `rhs` from that of `lhs`."),
    ("mulf", FLOATS, "Multiplies two float vectors lane by lane."),
    ("muli", "int16 int32", "Multiplies two integer vectors lane by lane."),
    ("divf", "f16 f32", "Divides each float lane of `lhs` by that of `rhs`."),
    ("minf", FLOATS, "Takes the smaller of two float vectors in each lane."),
    ("mini", INTEGERS, "Takes the smaller of two integer vectors in each lane."),
    ("maxf", FLOATS, "Takes the larger of two float vectors in each lane."),
    ("maxi", INTEGERS, "Takes the larger of two integer vectors in each lane."),
    ("shli", INTEGERS, "Shifts each lane of `lhs` left by that of `rhs`."),
    ("shrui", UNSIGNED, "Shifts each lane of `lhs` right by that of `rhs`, filling with zeros."),
    ("shrsi", SIGNED, "Shifts each lane of `lhs` right by that of `rhs`, keeping its sign."),
)
_declare(
    taking(TYPED, source=VMI_VECTOR),
    ("negf", "f16 f32", "Negates each float lane."),
    ("negi", INTEGERS, "Negates each integer lane."),
    ("absf", "f16 f32", "Takes the absolute value of each float lane."),
    ("absi", SIGNED, "Takes the absolute value of each signed integer lane."),
    ("sqrt", "f16 f32", "Takes the square root of each lane."),
    ("exp", "f16 f32", "Raises e to the power of each lane."),
    ("ln", "f16 f32", "Takes the natural logarithm of each lane."),
    ("relu", "f16 f32 si32", "Replaces each negative lane by zero."),
)
_declare(
    taking(TYPED, lhs=VMI_VECTOR, rhs=VMI_VECTOR, acc=VMI_VECTOR),
    ("fma", FLOATS, "Computes `lhs * rhs + acc` in each lane."),
)

_LATER_MASK = VMI_MASK.optional.during(_NEWER)
TYPED_LOGIC = TYPED.family(
    attributes={"pmode": PMODE["pmode"].during(_NEWER)},
    rules=[masks_fit("mask", "result")],
    counterpart=lambda op: Counterpart(op.spec.name.replace("vmi.", "vmi.v").removesuffix("i")),
)
_declare(
    taking(TYPED_LOGIC, lhs=VMI_VECTOR, rhs=VMI_VECTOR, mask=_LATER_MASK),
    ("andi", INTEGERS, "Takes the bitwise AND of two integer vectors."),
    ("ori", INTEGERS, "Takes the bitwise OR of two integer vectors."),
    ("xori", INTEGERS, "Takes the bitwise XOR of two integer vectors."),
)
_declare(
    taking(TYPED_LOGIC, source=VMI_VECTOR, mask=_LATER_MASK),
    ("not", INTEGERS, "Inverts every bit of an integer vector."),
)
