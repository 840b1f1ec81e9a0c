"""Memrefs. In C++ one is a pointer to its first element, and its strides are known here."""

from compiler.dialect.attributes import StridedLayout
from compiler.dialect.ir import Op, Value, producer
from compiler.emit.cpp.tensors import Number, dense_strides, displaced, times
from compiler.emit.cpp.writer import Emit, Writer

_DYNAMIC = -(2**63)  # in `static_offsets` and its like: the next operand gives it
_DERIVED = ("memref.subview", "memref.reinterpret_cast", "memref.cast")


def _numbers(w: Writer, op: Op, name: str) -> list[Number]:
    operands = iter(op.all(name))
    return [w.number(next(operands)) if n == _DYNAMIC else n for n in op.attr(f"static_{name}")]


def _strides(w: Writer, memref: Value) -> list[Number]:
    if op := producer(memref, "memref.reinterpret_cast"):
        return _numbers(w, op, "strides")
    if op := producer(memref, "memref.subview"):
        if memref.type.rank == op["source"].type.rank:
            return list(map(times, _strides(w, op["source"]), _numbers(w, op, "strides")))
    elif op := producer(memref, "memref.cast"):
        return _strides(w, op["source"])
    layout, shape = memref.type.layout, memref.type.shape
    if isinstance(layout, StridedLayout) and None not in layout.strides:
        return [stride or 0 for stride in layout.strides]
    if layout is None and None not in shape[1:]:
        return dense_strides(shape)
    raise w.op.unsupported("on a memref whose strides are not known, in C++")


def _subview(w: Writer, op: Op) -> None:
    terms = map(times, _numbers(w, op, "offsets"), _strides(w, op["source"]))
    w.define(op.result, displaced(w[op["source"]], terms))


def _reinterpret(w: Writer, op: Op) -> None:
    base = op["source"]
    while source := producer(base, *_DERIVED):  # the offset counts from the start of the buffer
        base = source["source"]
    w.define(op.result, displaced(w[base], _numbers(w, op, "offsets")))


EMITTERS: dict[str, Emit] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret,
    "memref.cast": lambda w, op: w.define(op.result, w[op["source"]]),
}
