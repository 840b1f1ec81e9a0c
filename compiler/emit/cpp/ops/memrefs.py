"""Memrefs. In C++ one is a pointer to its first element, and its strides are known here."""

from compiler.dialect.attributes import StridedLayout
from compiler.dialect.ir import Op, Value
from compiler.dialect.standard.memref import window_part
from compiler.dialect.types import MemRefType, narrowed, rank_of
from compiler.emit.cpp.tensors import Number, dense_strides, displaced, times
from compiler.emit.cpp.writer import Emit, Writer


def _numbers(w: Writer, op: Op, name: str) -> list[Number]:
    return [part if isinstance(part, int) else w.number(part) for part in window_part(op, name)]


def _strides(w: Writer, memref: Value) -> list[Number] | None:
    """A memref's strides, from the ops that made it, or else from its type."""
    if memref in w.memref_strides:
        return w.memref_strides[memref]
    type = narrowed(memref.type, MemRefType)
    layout, shape = type.layout, type.shape
    if isinstance(layout, StridedLayout) and None not in layout.strides:
        return [stride or 0 for stride in layout.strides]
    if layout is None and None not in shape[1:]:
        return dense_strides([extent or 0 for extent in shape])
    return None


def _subview(w: Writer, op: Op) -> None:
    source, strides = op["source"], _strides(w, op["source"])
    if strides is None:
        raise op.unsupported("on a memref whose strides are not known, in C++")
    w.define(op.result, displaced(w[source], map(times, _numbers(w, op, "offsets"), strides)))
    w.derive(op.result, source)
    if rank_of(op.result.type) == rank_of(source.type):
        w.memref_strides[op.result] = list(map(times, strides, _numbers(w, op, "strides")))


def _reinterpret(w: Writer, op: Op) -> None:
    base = w.root(op["source"])  # the offset counts from the start of the buffer
    w.derive(op.result, base)
    w.define(op.result, displaced(w[base], _numbers(w, op, "offsets")))
    w.memref_strides[op.result] = _numbers(w, op, "strides")


def _cast(w: Writer, op: Op) -> None:
    source = op["source"]
    w.define(op.result, w[source])
    w.derive(op.result, source)
    if strides := _strides(w, source):
        w.memref_strides[op.result] = strides


EMITTERS: dict[str, Emit] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret,
    "memref.cast": _cast,
}
