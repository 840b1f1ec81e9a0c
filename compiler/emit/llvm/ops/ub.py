"""The `pto.ub.*` instructions of A2/A3."""

from compiler.emit.llvm.intrinsics import (
    Argument,
    by_isa,
    intrinsic,
    low_bits,
    pto_ops,
    refused,
    word,
)
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.ops.control import set_control_bit
from compiler.emit.llvm.types import NoLoweringError, lowered
from compiler.emit.llvm.values import Value, i64

_MASK_COUNTS = 56  # the bit of CTRL that makes the mask a number of elements


def _bytes(fields: dict[int, str]) -> dict[int, Argument]:
    return {bit: low_bits(8, name) for bit, name in fields.items()}


_BINARY_FIELDS = (
    "repeat dst_block_stride src0_block_stride src1_block_stride "
    "dst_repeat_stride src0_repeat_stride src1_repeat_stride"
)
_TWO_SOURCES = word(
    _bytes({8 * at: name for at, name in enumerate(_BINARY_FIELDS.split())}) | {56: i64(1)}
)
_ONE_SOURCE = word(
    _bytes(
        {
            0: "dst_block_stride",
            16: "src_block_stride",
            32: "dst_repeat_stride",
            40: "src_repeat_stride",
            56: "repeat",
        }
    )
)


def _scalar(at: Lowering) -> Value:
    """The operand holds a float as its bits."""
    bits, element = at.operand("shift_dist"), at.op.element("src")
    return at.code.reinterpret(bits, lowered(element)) if element.is_float else bits


def _unary(stem: str) -> Lower:
    def name(at: Lowering) -> str:
        """Signed 16-bit integers go by the unsigned name."""
        element = at.spell("{src:number}").replace("s16", "u16")
        if stem == "VRELU" and element.startswith("u"):
            raise NoLoweringError(f"on {at.op.element('src')} elements")
        return f"{stem}.{element}"

    return intrinsic(name, "dst", "src", _ONE_SOURCE)


def _set_mask(at: Lowering) -> None:
    for half, bits in enumerate(at.operands):
        at.call("MOVEMASK", [i64(half), bits])


_SHIFTED = "dst", "src", "shift_dist", _ONE_SOURCE
_ON_A3: dict[str, Lower] = {
    **{
        name: intrinsic(f"{name.upper()}.{{src0:number}}", "dst", "src0", "src1", _TWO_SOURCES)
        for name in "vadd vsub vmul vdiv vmax vmin vand vor vaddrelu".split()
    },
    **{name: _unary(name.upper()) for name in "vabs vnot vrelu vexp vln vsqrt vrsqrt".split()},
    **{
        name: intrinsic(f"{name.upper()}.{{src:number}}", "dst", "src", _scalar, _ONE_SOURCE)
        for name in ("vadds", "vmuls", "vmaxs", "vmins")
    },
    "vshl": intrinsic("VSHL.u{src:bits}", *_SHIFTED),
    "vshr": intrinsic("VSHR.u{src:bits}", *_SHIFTED, i64(0)),
    "vdup": intrinsic("MOVEV.u{dst:bits}", "dst", "scalar", _ONE_SOURCE),
    "set_mask": _set_mask,
    "set_mask_count": lambda at: set_control_bit(at, _MASK_COUNTS, 1),
    "set_mask_norm": lambda at: set_control_bit(at, _MASK_COUNTS, 0),
}
LOWERINGS = pto_ops(
    {f"ub.{name}": by_isa(a2a3=lower, a5=refused("for A5")) for name, lower in _ON_A3.items()}
)
