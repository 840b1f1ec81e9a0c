"""The value of a tile: where it starts, how its elements lie, and how many of them are valid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space
from compiler.dialect.interfaces.indexing import Pitch, fractal_of, line_axis, line_length
from compiler.dialect.tile.storage.subviews import is_one_line
from compiler.dialect.types import (
    COL_MAJOR,
    COMPACT_MODES,
    NONE_BOX,
    ROW_MAJOR,
    Scalar,
    TileType,
    element_of,
)
from compiler.rounding import round_up
from compiler.simulator.faults import Fault
from compiler.simulator.machine.backends import follows_vpto, is_for_vpto
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.data import Array, Data, DType
from compiler.simulator.numerics.elements import dtype_of, is_pair, limits
from compiler.wording import in_bytes

Pair = tuple[int, int]
LINES = ("rows", "columns")
_COMPACT, _ROW_PLUS_ONE = map(COMPACT_MODES.index, ("normal", "row_plus_one"))
_CUBE_SPACES = Space.LEFT, Space.RIGHT, Space.ACC


class Axis(NamedTuple):
    """How the rows, or the columns, of a tile lie. Distances are in bytes."""

    box: int  # how many of them make a box
    inner: int  # from one to the next within a box
    outer: int  # from one box to the next

    def offset(self, index: "int | Array") -> "int | Array":
        return index // self.box * self.outer + index % self.box * self.inner


def _boxed(type: TileType, shape: Pair) -> tuple[Pair, Pair]:
    """The size of a box, and `shape` with its last boxes complete."""
    (rows, cols), (box_rows, box_cols) = shape, type.box
    if type.space is Space.ACC:  # the cube unit writes these, whatever `fractal` says
        box_rows = box_cols = FRACTAL_ROWS
    elif type.space is Space.VEC or (type.rows == 1 and type.slayout == ROW_MAJOR):
        # Here the rows need not fill their boxes, so a row vector is contiguous.
        box_rows = min(box_rows, max(rows, 1))
        return (box_rows, box_cols), (rows, round_up(cols, box_cols))
    return (box_rows, box_cols), (round_up(rows, box_rows), round_up(cols, box_cols))


@cache
def axes_of(type: TileType, shape: Pair) -> tuple[Axis, Axis]:
    """The layout of a tile of this type that takes up `shape`."""
    size = dtype_of(type).itemsize
    (box_rows, box_cols), (rows, cols) = _boxed(type, shape)
    inner = (size, box_rows * size) if type.slayout == COL_MAJOR else (box_cols * size, size)
    if type.blayout == ROW_MAJOR:
        outer = box_rows * cols * size, box_rows * box_cols * size
    else:
        outer = box_rows * box_cols * size, rows * box_cols * size
    return Axis(box_rows, inner[0], outer[0]), Axis(box_cols, inner[1], outer[1])


def footprint(type: TileType) -> int:
    """In bytes: up to the end of the last box."""
    rows, cols = axes_of(type, (type.rows + (type.compact == _ROW_PLUS_ONE), type.cols))
    ends = (round_up(type.rows, rows.box) - 1, round_up(type.cols, cols.box) - 1)
    return int(rows.offset(ends[0]) + cols.offset(ends[1])) + dtype_of(type).itemsize


@dataclass(slots=True)
class Tile:
    type: TileType
    place: Pointer | None  # None until a declared tile is given an address
    valid: Pair
    parent_axes: tuple[Axis, Axis] | None = None  # of the tile that this one is a part of

    @property
    def start(self) -> Pointer:
        if self.place is None:
            raise Fault("invalid-value", "this uses a declared tile before it has an address")
        return self.place

    @property
    def dtype(self) -> DType:
        return dtype_of(self.type)

    @property
    def element(self) -> Scalar:
        return element_of(self.type)

    @property
    def axes(self) -> tuple[Axis, Axis]:
        if self.parent_axes:
            return self.parent_axes
        type, shape = self.type, self.type.shape
        # The cube unit takes the strides of its operands from the sizes that it multiplies.
        is_compact = type.compact == _COMPACT or type.space in (Space.LEFT, Space.RIGHT)
        if is_compact and type.slayout != NONE_BOX:
            shape = min(round_up(self.valid[0], type.box[0]), type.rows), self.valid[1]
        elif type.compact == _ROW_PLUS_ONE and type.slayout != NONE_BOX:
            shape = round_up(self.valid[0], type.box[0]) + 1, shape[1]
        return axes_of(type, shape)

    def as_taken(self, core: Core, role: str, extents: Pair | None = None) -> "Tile":
        """The tile at the pitch that the running op's routine takes its operand `role` to have.

        `extents` are those of the operand's indices, where the routine goes by them.
        """
        if self.type.space not in _CUBE_SPACES or not (indexing := core.op.indexing(core.arch)):
            return self
        return self.at_pitch(core, indexing.pitches.get(role), extents)

    def at_pitch(self, core: Core, pitch: Pitch | None, extents: Pair | None = None) -> "Tile":
        """VPTO chooses its instructions so that all agree on the pitch; the library does not."""
        type, axis = self.type, line_axis(self.type)
        is_one_line = type.shape[1 - axis] <= fractal_of(type)[1 - axis]
        if not pitch or type.slayout == NONE_BOX or is_one_line or is_pair(self.element):
            return self
        if self.parent_axes and pitch is not Pitch.INDEXED:
            return self
        shape = list(type.shape)
        shape[axis] = line_length(type, pitch, self.valid, extents or self.valid) or 0
        axes = axes_of(type, (shape[0], shape[1]))
        if axes[1 - axis].outer == self.axes[1 - axis].outer or is_for_vpto(core):
            return self
        return replace(self, parent_axes=axes)

    @property
    def has_gaps(self) -> bool:
        """Whether it is a subview with elements of its parent between its lines."""
        if not self.parent_axes or is_one_line(self.type):
            return False
        return self.parent_axes != axes_of(self.type, self.type.shape)

    @property
    def row_pitch(self) -> int:
        """In bytes, for a tile without boxes."""
        return self.axes[0].outer

    def at(self, row: int, col: int) -> Pointer:
        rows, cols = self.axes
        return self.start.moved(int(rows.offset(row) + cols.offset(col)))

    def coordinates(self, byte: int) -> Pair | None:
        """The row and column of the element that starts at a byte of its memory."""
        found = np.argwhere(self._offsets(self.type.shape, (0, 0)) == byte - self.start.offset)
        return (int(found[0, 0]), int(found[0, 1])) if found.size else None

    def read(self, core: Core, shape: Pair | None = None, origin: Pair = (0, 0)) -> Data:
        """A rectangle of elements; the valid part unless told."""
        shape = shape or self.valid
        self._check(core, shape, origin)
        if boxes := self._boxes(shape, origin):
            data = core.load(self.at(*origin), self.dtype, *boxes)
            return data.reshaped(*shape)
        return core.gather(self.start, self.dtype, self._offsets(shape, origin))

    def write(self, core: Core, data: Data, origin: Pair = (0, 0)) -> None:
        """The elements are written as the bits that they are."""
        shape = data.values.shape
        self._check(core, shape, origin)
        if boxes := self._boxes(shape, origin):
            extents, strides = boxes
            core.store(self.at(*origin), data.reshaped(*extents), strides)
        else:
            core.scatter(self.start, self._offsets(shape, origin), data)

    def fill(self, core: Core, data: Data) -> None:
        """Write the valid part, repeating `data` along any axis where it has one element."""
        self.write(core, data.moved(lambda array: np.broadcast_to(array, self.valid)))

    def _check(self, core: Core, shape: Pair, origin: Pair) -> None:
        if 0 in shape:
            return
        if self.start.offset % BLOCK_BYTES:
            wanted = f"must start at a multiple of {in_bytes(BLOCK_BYTES)}"
            core.warn("misaligned-access", f"a tile starts at {self.start}, but {wanted}")
        self.check_window(shape, origin)

    def check_window(self, shape: Sequence[int], origin: Sequence[int]) -> None:
        for line, first, count, limit in zip(LINES, origin, shape, self.type.shape, strict=True):
            if count and not 0 <= first <= limit - count:
                span = f"{line} {first} to {first + count - 1}"
                raise Fault("out-of-bounds", f"this touches {span} of a tile that has {limit}")

    def element_offsets(self, indices: "int | Array") -> Array:
        """The distances in bytes of the elements that these linear indices count to."""
        (rows, cols), size = self.axes, self.dtype.itemsize
        count = int(rows.offset(self.type.rows - 1) + cols.offset(self.type.cols - 1)) // size + 1
        flat = np.ravel(indices)
        if (outside := flat[(flat < 0) | (flat >= count)]).size:
            message = f"this touches element {outside[0]} of a tile that has {count}"
            raise Fault("out-of-bounds", message)
        return np.asarray(indices, np.int64) * size

    def _boxes(self, shape: Pair, origin: Pair) -> tuple[list[int], list[int]] | None:
        """The rectangle as extents and strides, if it is made of whole boxes."""
        extents, strides = [], []
        for axis, first, count in zip(self.axes, origin, shape, strict=True):
            if first % axis.box or count % axis.box:
                return None
            extents += [count // axis.box, axis.box] if axis.box > 1 else [count]
            strides += [axis.outer, axis.inner] if axis.box > 1 else [axis.outer]
        return extents, strides

    def _offsets(self, shape: Pair, origin: Pair) -> Array:
        rows, cols = (
            axis.offset(np.arange(first, first + count))
            for axis, first, count in zip(self.axes, origin, shape, strict=True)
        )
        return np.add.outer(rows, cols)


def overlap(first: Pair, second: Pair) -> Pair:
    return min(first[0], second[0]), min(first[1], second[1])


def valid_shape(type: TileType, rows: int | None = None, cols: int | None = None) -> Pair:
    """What is given, else what the type states, else the whole tile."""
    found = []
    for line, given, stated, limit in zip(LINES, (rows, cols), type.valid, type.shape, strict=True):
        count = given if given is not None else stated if stated is not None else limit
        if not 0 <= count <= limit:
            message = f"{count} {line} are said to be valid, but the tile has {limit}"
            raise Fault("out-of-bounds", message)
        found.append(count)
    return found[0], found[1]


def pad_value(core: Core, kind: str, dtype: DType) -> np.generic:
    """For one of `PAD_VALUES`."""
    difference = "the C++ library pads with infinity, and VPTO with the largest finite number"
    if kind not in ("min", "max"):
        number = 0.0
    elif dtype.kind in "iu" or follows_vpto(core, difference):
        number = getattr(limits(dtype), kind)
    else:
        number = np.inf if kind == "max" else -np.inf
    value: np.generic = dtype.type(number)
    return value
