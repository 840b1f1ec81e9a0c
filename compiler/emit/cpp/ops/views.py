"""Views of global memory. One becomes a C++ object only if an op needs it whole."""

from compiler.dialect.fields import shaped_type
from compiler.dialect.interfaces.views import Slices
from compiler.dialect.ir import Op, Value, users
from compiler.dialect.tile.queues.links import SLOT_STRIDES
from compiler.dialect.types import rank_of
from compiler.emit.cpp.tensors import (
    RANK,
    Number,
    Tensor,
    dense_strides,
    displaced,
    portable_type,
    times,
)
from compiler.emit.cpp.variables import layout_of
from compiler.emit.cpp.writer import Emit, Writer


def _define(w: Writer, view: Value, tensor: Tensor) -> None:
    w.tensors[view] = tensor
    if any(not isinstance(user.spec.view, Slices) for user in users(view)):
        w.construct(view, tensor.exact_type(), tensor.exact())


def _check_line_stride(w: Writer, window: Tensor) -> None:
    """The library takes the stride along a line to be 1 unseen, so an unknown one is checked."""
    axis = {"nd": -1, "dn": -2}.get(window.layout)
    if axis and len(window.sizes) >= -axis:
        size, stride = window.sizes[axis], window.strides[axis]
        if size != 1 and isinstance(stride, str):
            w.line(f"if ({stride} != 1 && {size} > 1) trap();")


def _numbers(w: Writer, op: Op, name: str) -> list[Number]:
    return [w.number(value) for value in op.all(name)]


def _make(w: Writer, op: Op) -> None:
    sizes, strides = _numbers(w, op, "shape"), _numbers(w, op, "strides")
    tensor = Tensor(
        shaped_type(op.result), w[op["ptr"]], sizes, strides, layout_of(op.result, w.tensors)
    )
    _define(w, op.result, tensor)


def _partition(w: Writer, op: Op) -> None:
    source, sizes = w.tensors[op["source"]], _numbers(w, op, "sizes")
    if rank_of(op.result.type) != len(sizes):
        raise op.unsupported("with a result of another rank than its source in C++")
    pointer = displaced(source.pointer, map(times, _numbers(w, op, "offsets"), source.strides))
    tensor = Tensor(
        shaped_type(op.result), pointer, sizes, source.strides, layout_of(op.result, w.tensors)
    )
    if any(not isinstance(user.spec.view, Slices) for user in users(op.result)):
        _check_line_stride(w, tensor)
    _define(w, op.result, tensor)


def _declare(w: Writer, op: Op) -> None:
    """An entry of a queue, which a pop or an allocation points at a slot."""
    view = shaped_type(op.result)
    shape = [extent for extent in view.shape if extent is not None]
    if len(shape) < view.rank:
        type, strides = portable_type(view, "nd"), None
    else:
        stated = op.attr(SLOT_STRIDES) or ()
        strides = list(map(int, stated)) if len(stated) == view.rank else dense_strides(shape)
        type = Tensor(view, "nullptr", shape, strides).exact_type()
    w.construct(op.result, type, f"{type}(nullptr)")
    tensor = Tensor.held_in(w[op.result], view)
    w.tensors[op.result] = tensor._replace(strides=strides or tensor.strides)


def _measure(method: str) -> Emit:
    def emit(w: Writer, op: Op) -> None:
        view = op["tensor_view"]
        axis = displaced(w[op["dim_index"]], [RANK - rank_of(view.type)])
        w.define(op.result, f"{w[view]}.{method}({axis})")

    return emit


EMITTERS: dict[str, Emit] = {
    "pto.make_tensor_view": _make,
    "pto.partition_view": _partition,
    "pto.declare_global": _declare,
    "pto.get_tensor_view_dim": _measure("GetShape"),
    "pto.get_tensor_view_stride": _measure("GetStride"),
}
