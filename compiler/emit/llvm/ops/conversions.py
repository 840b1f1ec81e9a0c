"""Conversions between the element types of vector registers."""

from compiler.emit.llvm.intrinsics import coded, in_order, intrinsic, pto_ops
from compiler.emit.llvm.lowering import Lowering
from compiler.emit.llvm.ops.control import set_control_bit
from compiler.emit.llvm.ops.vector import EVEN_OR_ODD
from compiler.emit.llvm.values import Value

_ROUNDINGS = in_order("R A F C Z O H")
_CONTROLS = {
    "rnd": coded("rnd", _ROUNDINGS),
    "sat": coded("sat", in_order("NOSAT SAT")),
    "part": coded("part", in_order("EVEN ODD") | in_order("P0 P1 P2 P3")),
}
_OVERRIDES_SATURATION = 60  # the bit of CTRL that makes conversions ignore their own `sat`


def allow_saturation(at: Lowering) -> None:
    """Starts a kernel whose conversions say whether they saturate."""
    if any(conversion.has("sat") for conversion in at.op.nested("pto.vcvt")):
        set_control_bit(at, _OVERRIDES_SATURATION, 0)


def _convert(at: Lowering) -> list[Value]:
    source, target = at.element("input"), at.element("result")
    kinds = "".join("i" if at.op.element(side).is_integer else "f" for side in ("input", "result"))
    in_pairs = "2" if source.startswith("f4") or target.startswith("f4") else ""
    order = ("sat", "rnd") if (source, target) == ("bf16", "f16") else ("rnd", "sat", "part")
    controls = [_CONTROLS[name](at) for name in order if at.op.has(name)]
    name = f"vcvt{kinds}{in_pairs}.{source}2{target}.x"
    return at.call(name, [*at.operands, *controls], at.result_types)


LOWERINGS = pto_ops(
    {
        "vcvt": _convert,
        "vtrc": intrinsic(
            "vtrc.{result:number}.x", "input", coded("round_mode", _ROUNDINGS), "mask"
        ),
        "vmulscvt": intrinsic("vmulscvt.v128f16", "input", "scalar", "mask", EVEN_OR_ODD),
        "vbitcast": lambda at: at.code.reinterpret(at.operand("input"), at.result_type),
    }
)
