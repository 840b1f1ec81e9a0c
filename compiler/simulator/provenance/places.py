"""Names an element of an input or an output as the kernel's author would, and reads its number."""

from math import prod

import numpy as np

from compiler.dialect.ir import Value
from compiler.dialect.types import element_of
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.numerics.data import Array
from compiler.simulator.numerics.elements import dtype_of, is_pair, numbers
from compiler.simulator.provenance.record import Execution, Port
from compiler.simulator.tensors import Tensor


def byte_of(port: Port, position: int) -> int:
    """Where an element of an access lies in its memory."""
    assert port.access
    return port.access.start.offset + int(port.access.element_offsets().flat[position])


def numbers_of(port: Port) -> Array:
    """What each element stands for. Where a DMA moves bytes, each has its element's number."""
    values = np.ascontiguousarray(port.data.values).reshape(-1)
    if (
        port.value is None
        or values.dtype == bool
        or is_pair(element := element_of(port.value.type))
    ):
        return values
    dtype = dtype_of(element)
    if dtype.itemsize < values.itemsize or values.nbytes % dtype.itemsize:
        return values
    return numbers(values.view(dtype), element).repeat(dtype.itemsize // values.itemsize)


def name_of(value: Value) -> str:
    return f"%{value.name_hint}" if value.name_hint else "a value"


def place(execution: Execution, port: Port, first: int, last: int | None = None) -> str:
    """As `%tile[3, 17]`; with `last`, the box between two elements, as `%tile[3, 0:64]`."""
    name, start = _coordinates(execution, port, first)
    _, end = _coordinates(execution, port, first if last is None else last)
    axes = (
        str(a) if a == b else f"{min(a, b)}:{max(a, b) + 1}"
        for a, b in zip(start, end, strict=False)
    )
    return f"{name}[{', '.join(axes)}]" if start else name


def _coordinates(execution: Execution, port: Port, position: int) -> tuple[str, list[int]]:
    if not port.access:
        assert port.value
        return name_of(port.value), unravelled(position, port.data.values.shape)
    memory, byte = port.access.start.memory, byte_of(port, position)
    if isinstance(tensor := memory.backing, Tensor):
        index = min(byte // dtype_of(tensor.element).itemsize, prod(tensor.shape) - 1)
        return memory.name, unravelled(index, tensor.shape)
    tile = execution.held[port.value] if port.value else None
    if port.value and isinstance(tile, Tile) and (spot := tile.coordinates(byte)):
        return name_of(port.value), list(spot)
    return f"{memory.name}.bytes", [byte]


def unravelled(index: int, shape: tuple[int, ...]) -> list[int]:
    return [int(each) for each in np.unravel_index(index, shape)] if shape else []
