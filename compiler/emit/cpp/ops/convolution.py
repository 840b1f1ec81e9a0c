"""Convolution tiles: their configuration, and unrolling them into a matrix."""

from compiler.chip import ByIsa
from compiler.dialect.ir import Op
from compiler.emit.cpp.calls import calls, write_call
from compiler.emit.cpp.spelling import camel, cpp_type, literal
from compiler.emit.cpp.writer import Emit, Writer

_WITHOUT_SETTER = ByIsa(a2a3=("dst_stride", "dst_mposition"), a5=())


def configure(w: Writer, allocation: Op) -> None:
    """The library's tile holds the geometry, and each routine reads it from there."""
    tile, config = w[allocation.result], allocation.attr("config")
    for name, number in config.numbers.items():
        if name not in _WITHOUT_SETTER[w.arch.isa]:
            w.line(f"{tile}.Set{camel(name)}({number});")
    for side, padding in enumerate(config.pad_list):
        w.line(f"{tile}.SetPadList({side}, {padding});")
    element = cpp_type(allocation.element("result"))
    w.line(f"{tile}.SetPadValue(({element}){literal(config.pad_value)});")
    w.line(f"{tile}.SetTranspose({literal(config.transpose)});")


def _unroll(w: Writer, op: Op) -> None:
    position = ", ".join(name if op.has(name) else "0" for name in ("pos_m", "pos_k"))
    write_call(w, op, f"TIMG2COL<!dst, !src, $fmatrixMode>(dst, src, {position})")


EMITTERS: dict[str, Emit] = {
    **calls(
        {
            "set_fmatrix": "SETFMATRIX<!src, $fmatrixMode>(src)",
            "set_img2col_rpt": "SET_IMG2COL_RPT<!src, $fmatrixMode>(src)",
            "set_img2col_padding": "SET_IMG2COL_PADDING<!src, $fmatrixMode>(src)",
        }
    ),
    "pto.timg2col": _unroll,
}
