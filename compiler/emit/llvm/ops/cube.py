"""The cube unit: loads from L1, matrix multiplies, and stores of the accumulator."""

from compiler.chip import Space
from compiler.emit.llvm.intrinsics import (
    Argument,
    bits_as,
    by_element,
    into,
    intrinsic,
    low_bits,
    number,
    pto_ops,
    word,
)
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.ops.dma import ends
from compiler.emit.llvm.types import NoLoweringError, pointer_into
from compiler.emit.llvm.values import I64

_FP8 = ("e4m3", "e5m2")
# By the elements of the two operands and the result; None stands for any.
_MULTIPLIES: dict[tuple[str, str, str | None], str] = {
    **{(name, name, "f32"): f"{name}2f32.c310" for name in ("f16", "bf16", "f32")},
    **{(f"f8{lhs}", f"f8{rhs}", "f32"): f"{lhs}{rhs}.c310" for lhs in _FP8 for rhs in _FP8},
    **{("f16", rhs, None): f"f16{rhs.removeprefix('f8')}.c310" for rhs in ("s4", "s8", "f8e8m0")},
    ("f16", "u2", None): "f16u2",
    ("f16", "f16", "f16"): "f162f16",
    ("f16", "f16", "s32"): "f162s32.1952",
    ("s8", "s8", "s32"): "s8.c310",
    ("hif8", "hif8", "f32"): "e4m3e4m3.c310",  # a bit of CTRL makes it read hif8
}


def _multiply(at: Lowering) -> str:
    lhs, rhs, dst = map(at.element, ("lhs", "rhs", "dst"))
    suffix = _MULTIPLIES.get((lhs, rhs, dst)) or _MULTIPLIES.get((lhs, rhs, None))
    if suffix is None:
        raise NoLoweringError(f"for {lhs} times {rhs} into {dst}")
    return f"MAD.{suffix}"


def _scaled_multiply(at: Lowering) -> str:
    lhs, rhs = (at.element(side).removeprefix("f8").removeprefix("f4") for side in ("lhs", "rhs"))
    return f"MMAD.MX.{lhs}{rhs}"


# The address of the bias travels in the upper half of that of the result.
_WITH_BIAS = bits_as(
    pointer_into(Space.ACC),
    word({0: low_bits(32, bits_as(I64, "dst")), 32: low_bits(32, bits_as(I64, "bias"))}),
)
_STRIDES = word({0: "src_stride", 16: "dst_stride"})
_FRACTALS = word({0: "m_start", 16: "k_start", 32: "m_step", 40: "k_step"})
_SCALES = word({0: "x_start_position", 16: "y_start_position", 32: "x_step", 40: "y_step"})
_BURSTS: dict[int, Argument] = {4: "n_burst", 16: "len_burst", 32: "source_gap", 48: "dst_gap"}
_BY_ADDRESS = bits_as(I64, "destination"), into(Space.MAT, "source")


def _loads(side: str, space: Space) -> dict[str, Lower]:
    op, stem = f"load_cbuf_to_c{side}", f"LOAD.L1.TO.L0{side.upper()}"
    blocks = *ends(Space.MAT, space), _FRACTALS, _STRIDES
    return {
        op: intrinsic(f"{stem}.2Dv2.{{source:number_or_bytes}}", *blocks, number("transpose")),
        f"{op}_s4": intrinsic(f"{stem}.2Dv2.s4", *blocks, "transpose"),
        f"{op}_mx": intrinsic(f"{stem}.MX.2Dv2.v", *_BY_ADDRESS, _SCALES, _STRIDES),
    }


def _store_to_ub(at: Lowering) -> str:
    """The control words say how to convert, so one instruction serves all elements but f16."""
    types = "f322f16" if at.op.element("destination").text == "f16" else "f32"
    return f"FIX.L0C.TO.UB.{types}.EXT"


_BIASES = {name: f"MOV.L1.TO.BT.{name}" for name in ("f16", "bf16", "f32", "s32")}
LOWERINGS = pto_ops(
    {
        **_loads("a", Space.LEFT),
        **_loads("b", Space.RIGHT),
        "copy_cbuf_to_bt": intrinsic(
            by_element("source", _BIASES | {"u32": _BIASES["s32"]}),
            *_BY_ADDRESS,
            word({3: "conv_control"} | _BURSTS),
        ),
        # The intrinsic has the fixpipe's buffer in the address space that PTO gives to the bias.
        "copy_cbuf_to_fbuf": intrinsic(
            "MOV.L1.TO.FB.v220", *ends(Space.MAT, Space.BIAS), word(_BURSTS)
        ),
        "mad_raw": intrinsic(_multiply, "dst", "lhs", "rhs", "xt"),
        "mad_bias_raw": intrinsic(_multiply, _WITH_BIAS, "lhs", "rhs", "xt"),
        "mad_mx_raw": intrinsic(_scaled_multiply, "dst", "lhs", "rhs", "xt"),
        "mad_mx_bias_raw": intrinsic(_scaled_multiply, _WITH_BIAS, "lhs", "rhs", "xt"),
        "copy_matrix_cc_to_gm": intrinsic(
            "FIX.L0C.TO.OUT.f32.EXT", *ends(Space.ACC, Space.GM), "xm", "xt"
        ),
        "copy_matrix_cc_to_cbuf": intrinsic(
            "FIX.L0C.TO.L1.f32.EXT", *ends(Space.ACC, Space.MAT), "config0", "config1"
        ),
        "copy_matrix_cc_to_ub": intrinsic(
            _store_to_ub, *ends(Space.ACC, Space.VEC), "config0", "config1"
        ),
    }
)
