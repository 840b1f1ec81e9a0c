"""Matrix multiplies."""

from compiler.emit.cpp.calls import alike, calls
from compiler.emit.cpp.writer import Emit

_PHASE = "<$accPhase>?"
_SCALED = "a, a_scale, b, b_scale"

EMITTERS: dict[str, Emit] = calls(
    {
        **alike("tmatmul tgemv", f"{_PHASE}(dst, lhs, rhs)"),
        **alike("tmatmul.acc tgemv.acc", f"{_PHASE}(dst, acc_in, lhs, rhs)"),
        **alike("tmatmul.bias tgemv.bias", f"{_PHASE}(dst, a, b, bias)"),
        **alike("tmatmul.mx tgemv.mx", f"{_PHASE}(dst, {_SCALED})"),
        "tmatmul.mx.acc": f"TMATMUL_MX{_PHASE}(dst, c_in, {_SCALED})",
        "tgemv.mx.acc": f"TGEMV_MX{_PHASE}(dst, c_in, {_SCALED})",
        "tmatmul.mx.bias": f"TMATMUL_MX(dst, {_SCALED}, bias)",
        "tgemv.mx.bias": f"TGEMV_MX(dst, {_SCALED}, bias)",
    }
)
