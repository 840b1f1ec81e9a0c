"""The `GlobalTensor` that a load or store is given, where that is not its view's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from compiler.analysis.fp4_units import VIEW_COUNTS_PAIRS, packed_view_axis, transferred
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Op
from compiler.dialect.tile.movement.loads_stores import is_displaced
from compiler.dialect.types import item_type_of
from compiler.emit.cpp.spelling import cpp_type
from compiler.emit.cpp.tensors import Tensor, times
from compiler.emit.cpp.writer import Writer


@contextmanager
def descriptor_for(w: Writer, transfer: Op) -> Iterator[None]:
    """Inside, the transfer's view stands for what the library must be given."""
    view, tile = transferred(transfer)
    own = w[view], w.type_of(view)
    if transfer.has(VIEW_COUNTS_PAIRS):
        tensor = _in_values(w.tensors[view], packed_view_axis(transfer, tile_type(tile)))
        w.bind(view, w.temporary("fp4_values", "auto", tensor.exact()), tensor.exact_type())
    if is_displaced(transfer):
        address = f"(uint64_t){w.pointer(view)} + {w[transfer['offset']]}"
        uncached = w.bind(view, w.temporary("uncached", "auto", w[view]))
        w.line(f"TASSIGN({uncached}, (__gm__ {cpp_type(item_type_of(view.type))}*)({address}));")
    yield
    w.bind(view, *own)


def _in_values(tensor: Tensor, packed: int) -> Tensor:
    """The library counts the extents and strides of FP4 in values, but adds bytes to pointers."""
    axes = range(-tensor.type.rank, 0)
    shape = (
        n and 2 * n if axis == packed else n
        for axis, n in zip(axes, tensor.type.shape, strict=True)
    )
    return tensor._replace(
        type=replace(tensor.type, shape=tuple(shape)),
        sizes=[
            times(n, 2 if axis == packed else 1) for axis, n in zip(axes, tensor.sizes, strict=True)
        ],
        strides=[
            times(n, 1 if axis == packed else 2)
            for axis, n in zip(axes, tensor.strides, strict=True)
        ],
    )
