"""Matrix multiplies on the cube unit."""

from compiler.chip import Pipe, Space
from compiler.dialect.enums import MAD_SAT_MODE, MAD_UNIT_FLAG_MODE, TF32_MODE
from compiler.dialect.kinds import I64, POINTER, Kind
from compiler.dialect.properties import FLAG, enum
from compiler.dialect.rules import (
    element_types,
    elements_where,
    given,
    in_space,
    same_element,
    when,
)
from compiler.dialect.spec import VPTO_LEVEL, Family
from compiler.dialect.types import F32, scalar
from compiler.dialect.vpto.signatures import controls, in_order, loosely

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

WRAPPER = MULTIPLY.family(
    attributes={
        "unit_flag_mode": enum(MAD_UNIT_FLAG_MODE).optional,
        "disable_gemv": FLAG,
        "sat_mode": enum(MAD_SAT_MODE).optional,
        "n_dir": FLAG,
    },
    rules=[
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
        operands=operands,
        syntax=loosely(
            " ".join(operands),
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
RAW = MULTIPLY.family(operands=_RAW, syntax=in_order(_RAW))
RAW_BIASED = MULTIPLY.family(operands=_RAW_BIASED, syntax=in_order(_RAW_BIASED))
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
