"""Matrix multiplies."""

from compiler.dialect.ir import Op
from compiler.emit.cpp.calls import alike, calls
from compiler.emit.cpp.writer import Emit, Writer

_PHASE = "<$accPhase>?"
_SCALED = "a, a_scale, b, b_scale"
_TF32_BIT, _ROUND_AWAY_BIT = 46, 47  # of the control register

_CALLS = calls(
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


def _multiply(w: Writer, op: Op) -> None:
    """`tf32_mode` holds for one product, so the control register is put back after it."""
    if not (rounding := op.attr("tf32_mode")):
        _CALLS[op.name](w, op)
        return
    saved = w.temporary("saved_ctrl", "uint64_t", "get_ctrl()")
    choose = "sbitset1" if rounding == "round_away" else "sbitset0"
    w.line(f"set_ctrl({choose}(sbitset1({saved}, {_TF32_BIT}), {_ROUND_AWAY_BIT}));")
    _CALLS[op.name](w, op)
    w.line(f"set_ctrl({saved});")


EMITTERS: dict[str, Emit] = dict.fromkeys(_CALLS, _multiply)
