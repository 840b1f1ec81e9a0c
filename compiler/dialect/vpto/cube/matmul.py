"""Matrix multiplies on the cube unit."""

from compiler.chip import BLOCK_BYTES, Pipe, Space
from compiler.dialect.enums import MAD_SAT_MODE, MAD_UNIT_FLAG_MODE, TF32_MODE
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import widths
from compiler.dialect.interfaces.reaches import first_byte
from compiler.dialect.kinds import I1, I32, I64, POINTER, Effect, Kind
from compiler.dialect.properties import FLAG, enum
from compiler.dialect.rules import (
    element_types,
    elements_where,
    forbids,
    given,
    in_space,
    same_element,
    when,
)
from compiler.dialect.spec import VPTO_LEVEL, Family
from compiler.dialect.types import F32, scalar
from compiler.dialect.vpto.cube import geometry
from compiler.dialect.vpto.signatures import controls, in_order, loosely
from compiler.versions import added_in

# By the operand that can give it at run time, a field of `xt`: its lowest bit and its width.
FLAG_FIELDS = {
    "unit_flag_value": (55, 2),
    "disable_gemv_value": (61, 1),
    "bias_init_value": (62, 1),
    "acc_init_value": (63, 1),
}

_PRODUCT = {"lhs": POINTER.read, "rhs": POINTER.read, "dst": POINTER.write}
_ACCUMULATED = _PRODUCT | {"dst": POINTER.update}
_BIASED = _PRODUCT | {"bias": POINTER.read}

MULTIPLY = VPTO_LEVEL.family(
    "Matrix multiply",
    pipe=Pipe.M,
    rules=[
        in_space("lhs", Space.LEFT),
        in_space("rhs", Space.RIGHT),
        in_space("dst", Space.ACC),
        in_space("bias", Space.BIAS),
        same_element("dst bias"),
    ],
)
_MX_ELEMENTS = element_types("lhs rhs", "f8E4M3FN f8E5M2 fp4")

# Each overrides what the op's name or attributes say: `acc_init` starts from zero where it is
# set, and `bias_init` from the bias.
_NEWER = added_in("0.70")
_RUN_TIME_FLAGS = {
    "unit_flag_value": I32.optional.during(_NEWER),
    **controls(
        "acc_init_value disable_gemv_value bias_init_value", (I1 | I32).optional.during(_NEWER)
    ),
}


def _may_accumulate(op: OpLike) -> dict[str, Effect]:
    is_open = op.has("acc_init_value") or op.has("bias_init_value")
    return {"dst": Effect.READ | Effect.WRITE} if is_open else {}


WRAPPER = MULTIPLY.family(
    effects=_may_accumulate,
    attributes={
        "unit_flag_mode": enum(MAD_UNIT_FLAG_MODE).optional,
        "disable_gemv": FLAG,
        "sat_mode": enum(MAD_SAT_MODE).optional,
        "n_dir": FLAG,
    },
    rules=[
        given("unit_flag_value", forbids("unit_flag_mode", "beside `unit_flag_value`")),
        given("disable_gemv_value", forbids("disable_gemv", "beside `disable_gemv_value`")),
        when(
            lambda op: scalar("!pto.hif8") in (op.element("lhs"), op.element("rhs")),
            same_element("lhs rhs"),
        ),
        given(
            "sat_mode",
            elements_where(
                "lhs rhs dst",
                "float elements for `sat` or `nosat`",
                lambda element: element.is_float or element.is_low_precision,
            ),
        ),
    ],
)


def _wrapper(base: Family, pointers: dict[str, Kind], clause: str = "") -> Family:
    operands = pointers | controls("m n k")
    return base.family(
        operands=operands | _RUN_TIME_FLAGS,
        reaches=geometry.PRODUCT,
        facts=[widths(m=12, n=12, k=12)],
        syntax=loosely(
            " ".join(operands),
            "[? unit_flag_value($unit_flag_value)?][? acc_init($acc_init_value)?]"
            "[? disable_gemv_value($disable_gemv_value)?][? bias_init($bias_init_value)?]"
            "[? unit_flag($unit_flag_mode:bare)?][? disable_gemv@disable_gemv?]"
            f"[? $sat_mode:bare?]{clause}[? n_dir@n_dir?] {{attrs}} : !*",
        ),
    )


_TF32_CLAUSE = "[? tf32_mode($tf32_mode:bare)?]"
PLAIN = WRAPPER.family(
    attributes={"tf32_mode": enum(TF32_MODE).optional},
    rules=[
        given(
            "tf32_mode", elements_where("lhs rhs dst", "f32 elements for `tf32_mode`", F32.__eq__)
        )
    ],
)
_wrapper(PLAIN, _PRODUCT, _TF32_CLAUSE).op(
    "mad", "Multiplies an `m` x `k` matrix in L0A by a `k` x `n` one in L0B, into L0C."
)
_wrapper(PLAIN, _ACCUMULATED, _TF32_CLAUSE).op(
    "mad_acc", "Adds the product of matrices in L0A and L0B to what L0C holds."
)
_wrapper(PLAIN, _BIASED, _TF32_CLAUSE).op(
    "mad_bias", "Multiplies matrices in L0A and L0B into L0C, and adds `bias` to each row."
)

SCALED = WRAPPER.family(rules=[_MX_ELEMENTS])
_wrapper(SCALED, _PRODUCT).op(
    "mad_mx", "Multiplies fp8 or fp4 matrices into L0C, applying the MX scales loaded beside them."
)
_wrapper(SCALED, _ACCUMULATED).op(
    "mad_mx_acc", "Adds the product of MX-scaled matrices to what L0C holds."
)
_wrapper(SCALED, _BIASED).op(
    "mad_mx_bias", "Multiplies MX-scaled matrices into L0C, and adds `bias` to each row."
)

# A bit of `xt` decides whether the old accumulator is read.
_RAW, _RAW_BIASED = _ACCUMULATED | {"xt": I64}, _BIASED | {"xt": I64}
_PACKED = MULTIPLY.family(reaches=dict.fromkeys(geometry.PRODUCT, first_byte(BLOCK_BYTES)))
RAW = _PACKED.family(operands=_RAW, syntax=in_order(_RAW))
RAW_BIASED = _PACKED.family(operands=_RAW_BIASED, syntax=in_order(_RAW_BIASED))
RAW.op("mad_raw", "The matrix multiply instruction, with its sizes and modes packed into `xt`.")
RAW.op(
    "mad_mx_raw",
    "The MX-scaled multiply instruction, with its sizes and modes packed into `xt`.",
    rules=[_MX_ELEMENTS],
)
RAW_BIASED.op("mad_bias_raw", "As `mad_raw`, with each row of the result starting from `bias`.")
RAW_BIASED.op(
    "mad_mx_bias_raw",
    "As `mad_mx_raw`, with each row of the result starting from `bias`.",
    rules=[_MX_ELEMENTS],
)
