"""The elements of a tile, a view, a buffer or a register. They are read only when asked for.

Looking is no access of the kernel's, so it goes past the core and its observer.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from math import prod
from typing import NamedTuple

import numpy as np

from compiler.dialect.types import Scalar
from compiler.rounding import ceil_div
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.handles.views import View
from compiler.simulator.machine.memory import Access, Pointer
from compiler.simulator.numerics.data import Array, Data, DType
from compiler.simulator.numerics.elements import is_pair, numbers

MOST_SUMMARISED = 1 << 18
_GRID_CELLS, _GRID_COLUMNS = 8192, 256
_LIST_COLUMNS = 16  # of a grid of elements that have one axis
_Indices = Sequence[Array]  # an array for each axis, all of one shape


class Standing(IntEnum):
    VALID = 0
    UNWRITTEN = 1  # it was never written, or was computed from such an element
    PADDING = 2  # it lies outside the tile's valid shape
    OUTSIDE = 3  # it lies outside its memory


class Cells(NamedTuple):
    numbers: Array
    is_known: Array  # whether each number means anything
    standings: Array

    def texts(self) -> list[str]:
        pairs = zip(self.numbers.flat, self.is_known.flat, strict=True)
        return [str(number) if is_known else "--" for number, is_known in pairs]


class GridRow(NamedTuple):
    label: str
    texts: list[str]
    standings: list[Standing]


class Grid(NamedTuple):
    """A window on elements that are laid out in rows and columns."""

    extents: tuple[int, int]  # of the whole
    page: tuple[int, int]  # the most rows and columns that a window has
    corner: tuple[int, int]
    rows: list[GridRow]


class Elements(NamedTuple):
    shape: tuple[int, ...]
    pick: Callable[[_Indices], Cells]

    def at(self, index: int) -> "Elements":
        """Those with this index along the first axis."""

        def pick(rest: _Indices) -> Cells:
            return self.pick([np.full(rest[0].shape if rest else 1, index), *rest])

        return Elements(self.shape[1:], pick)

    def cells(self, positions: Array | None = None) -> Cells:
        """The elements at these positions in row-major order, or all of them."""
        positions = np.arange(prod(self.shape)) if positions is None else positions
        return self.pick(np.unravel_index(positions, self.shape) if self.shape else ())

    def array(self) -> Array:
        """A masked array, in which only the valid elements that were written show."""
        values, _, standings = self.cells()
        return np.ma.MaskedArray(values, standings != Standing.VALID).reshape(self.shape)

    def summary(self) -> list[str]:
        """The range of the valid numbers, and how many elements are amiss in each way."""
        if not 0 < prod(self.shape) <= MOST_SUMMARISED:
            return []
        values, _, standings = self.cells()
        valid = values[standings == Standing.VALID]
        finite = valid[np.isfinite(valid)]
        ends = dict.fromkeys(map(_short, (finite.min(), finite.max()))) if finite.size else {}
        marks = {
            "NaN": np.isnan(valid),
            "infinite": np.isinf(valid),
            "never written": standings == Standing.UNWRITTEN,
            "out of bounds": standings == Standing.OUTSIDE,
        }
        amiss = [f"{np.count_nonzero(each)} {what}" for what, each in marks.items() if each.any()]
        if len(ends) == 1 and not amiss:
            return [f"all {end}" for end in ends]
        return [" to ".join(ends), *amiss] if ends else amiss

    def grid(self, row: int = 0, column: int = 0) -> Grid:
        """The last axis gives the columns, and all others together the rows."""
        count, is_list = prod(self.shape), len(self.shape) < 2
        width = max(min(count, _LIST_COLUMNS) if is_list else self.shape[-1], 1)
        height, columns = ceil_div(count, width), min(width, _GRID_COLUMNS)
        page = _GRID_CELLS // columns, columns
        row, column = max(min(row, height - 1), 0), max(min(column, width - 1), 0)
        rows = []
        for number in range(row, min(row + page[0], height)):
            start = number * width
            cells = self.cells(
                np.arange(start + column, min(start + min(column + columns, width), count))
            )
            index = [start] if is_list else np.unravel_index(number, self.shape[:-1])
            standings = [Standing(each) for each in cells.standings]
            rows.append(GridRow(", ".join(map(str, index)), cells.texts(), standings))
        return Grid((height, width), page, (row, column), rows)


def _short(number: np.generic) -> str:
    return f"{number:.4g}" if isinstance(number, np.floating) else str(number)


def _elements(
    shape: Sequence[int],
    valid: Sequence[int],
    element: Scalar | None,
    read: Callable[[_Indices], tuple[Data, Array | None]],
) -> Elements:
    """`read` gives the stored elements, and marks those that lie outside their memory."""
    per_byte = 2 if element and is_pair(element) else 1

    def pick(indices: _Indices) -> Cells:
        stored = [*indices[:-1], indices[-1] // per_byte]
        data, is_outside = read(stored)
        values = numbers(data.values, element) if element else data.values
        if per_byte > 1:
            values = values[np.arange(indices[-1].size) * per_byte + indices[-1] % per_byte]
        standings = np.where(data.marks, Standing.UNWRITTEN, Standing.VALID)
        is_known = ~data.marks
        for along, limit in zip(stored, valid, strict=True):
            standings[along >= limit] = Standing.PADDING
        if is_outside is not None:
            standings[is_outside], is_known[is_outside] = Standing.OUTSIDE, False
        return Cells(
            values.astype(np.uint8) if values.dtype == bool else values, is_known, standings
        )

    return Elements((*shape[:-1], shape[-1] * per_byte), pick)


def _peek(start: Pointer, dtype: DType, offsets: Array) -> tuple[Data, Array]:
    places = offsets + start.offset
    is_outside = (places < 0) | (places > start.memory.size - dtype.itemsize)
    values, junk = np.zeros(offsets.shape, dtype), np.zeros(offsets.shape, bool)
    if (inside := offsets[~is_outside]).size:
        data = Access(start, dtype, inside.shape, None, inside).read()
        values[~is_outside], junk[~is_outside] = data.values, data.marks
    return Data(values, junk), is_outside


def of_tile(tile: Tile) -> Elements:
    start, (rows, cols) = tile.start, tile.axes

    def read(indices: _Indices) -> tuple[Data, Array]:
        offsets = np.add(rows.offset(indices[0]), cols.offset(indices[1]))
        return _peek(start, tile.dtype, offsets)

    return _elements(tile.type.shape, tile.valid, tile.element, read)


def of_view(view: View, element: Scalar) -> Elements:
    shape = [max(extent, 0) for extent in view.shape] or [1]
    start, strides = view.start, np.array(view.byte_strides or [0])

    def read(indices: _Indices) -> tuple[Data, Array]:
        return _peek(start, view.dtype, strides @ np.array(indices))

    return _elements(shape, shape, element, read)


def of_data(data: Data, element: Scalar | None) -> Elements:
    """Without `element`, the numbers are what their NumPy type says."""
    if element is None and data.values.dtype.kind not in "iub":
        data = data._replace(values=data.values.astype(np.float32))
    shape = data.values.shape
    return _elements(shape, shape, element, lambda indices: (data.at(tuple(indices)), None))
