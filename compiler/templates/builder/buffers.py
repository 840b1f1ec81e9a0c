"""An op's tiles and views as a template sees them: a pointer, extents and strides.

What is not constant is asked for with a query op, which `pto-fold-tile-buf-intrinsics` answers.
"""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from compiler.analysis.fp4_units import mixes_units
from compiler.analysis.strides import storage_shapes, strides_of, view_shape, view_strides
from compiler.chip import Space
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Value
from compiler.dialect.tile.movement.loads_stores import is_displaced
from compiler.dialect.types import (
    I8,
    INDEX,
    ROW_MAJOR,
    PointerType,
    Scalar,
    Shape,
    element_of,
)
from compiler.dialect.vpto.instructions import unsigned
from compiler.templates.builder.values import Index, Pointer, Size, larger

if TYPE_CHECKING:
    from compiler.templates.builder.emitter import Emitter

S = TypeVar("S", bound=Size)


class Tile:
    """`rows` and `cols` are the valid extents; `type.shape` is the allocated one."""

    def __init__(self, t: "Emitter", value: Value) -> None:
        self.t = t
        self.value = value
        self.type = tile_type(value)
        if mixes_units(t.op):
            raise t.op.unsupported("on a tile that counts FP4 values in the VPTO back end")
        self.element = element_of(self.type)
        self.storage, *others = storage_shapes(value)
        self.strides = strides_of(self.type, self.storage)
        if any(strides_of(self.type, other) != self.strides for other in others):
            raise t.op.unsupported("on a tile whose strides depend on the path that led to it")

    @cached_property
    def pointer(self) -> Pointer:
        type = PointerType(self.element, self.type.space)
        address = self.t.prologue.value("pto.tile_buf_addr", self.value, dst=type)
        return Pointer(self.t, address, self.value)

    @cached_property
    def valid(self) -> tuple[Size, Size]:
        rows, cols = known = self.known_valid
        if rows is not None and cols is not None:
            return rows, cols
        asked = self.t.prologue.op("pto.get_validshape", self.value).results
        valid_rows, valid_cols = (
            Index(self.t, value) if extent is None else extent
            for extent, value in zip(known, asked, strict=True)
        )
        return valid_rows, valid_cols

    @property
    def known_valid(self) -> Shape:
        """The valid extents that are constants, and None for the others."""
        known = self.t.allocations
        return known.valid_shape(self.value) if known else self.type.valid

    @property
    def rows(self) -> Size:
        return self.valid[0]

    @property
    def cols(self) -> Size:
        return self.valid[1]

    @property
    def lines(self) -> tuple[Size, Size]:
        """The number and the length of the valid rows, or in a column-major tile columns."""
        return self.valid if self.type.blayout == ROW_MAJOR else (self.cols, self.rows)

    @property
    def all_lines(self) -> tuple[Size, Size]:
        """The number and the length of the tile's lines, valid or not."""
        rows, cols = self.type.shape
        return (rows, cols) if self.type.blayout == ROW_MAJOR else (cols, rows)

    @property
    def pitch(self) -> int:
        """The elements from one line to the next."""
        return self.strides[self.type.blayout != ROW_MAJOR]

    def read_as(self, element: Scalar) -> "Tile":
        """The same bytes as elements of another type, more or fewer to a line."""

        def scaled(count: S) -> S:
            have, want = self.element.bytes, element.bytes
            return cast(S, count * (have // want) if have >= want else count // (want // have))

        other = copy(self)
        other.element, other.pointer = element, self.pointer.to(element)
        if self.type.blayout == ROW_MAJOR:
            other.valid, other.strides = (self.rows, scaled(self.cols)), (scaled(self.pitch), 1)
        else:
            other.valid, other.strides = (scaled(self.rows), self.cols), (1, scaled(self.pitch))
        return other

    def movable(self) -> "Tile":
        """The same tile, with an element type that every instruction can move."""
        is_plain = self.element.bits <= 32 and not self.element.is_low_precision
        return self if is_plain else self.read_as(unsigned(min(self.element.bits, 32)))

    def offset(self, row: Size, col: Size = 0) -> Size:
        """The elements before a position, which in a tile with boxes must be a box's corner."""
        return row * self.strides[0] + col * self.strides[1]

    def at(self, row: Size, col: Size = 0) -> Pointer:
        return self.pointer + self.offset(row, col)


class View:
    def __init__(self, t: "Emitter", value: Value) -> None:
        self.t = t
        self.value = value
        self.element = element_of(value.type)

    @cached_property
    def pointer(self) -> Pointer:
        type = PointerType(self.element, Space.GM)
        t = self.t
        start = Pointer(t, t.prologue.value("pto.tensor_view_addr", self.value, dst=type))
        if t.name == "tload" and is_displaced(t.op):
            return (start.to(I8) + t.size("offset")).to(self.element)
        return start

    @cached_property
    def shape(self) -> list[Size]:
        return self._sizes("pto.get_tensor_view_dim", view_shape(self.value))

    @cached_property
    def strides(self) -> list[Size]:
        """The view's strides, in elements."""
        return self._sizes("pto.get_tensor_view_stride", view_strides(self.value))

    def require_contiguous(self, axis: int) -> None:
        """A layout only promises that a stride is 1, so one that is not known is checked."""
        extent, stride = self.shape[axis], self.strides[axis]
        if isinstance(stride, Index):
            self.t.trap_unless_zero((stride - 1) * larger(extent - 1, 0))

    def _sizes(self, query: str, known: Shape) -> list[Size]:
        def asked(axis: int) -> Index:
            dimension = self.t.constant(axis, INDEX)
            return Index(self.t, self.t.prologue.value(query, self.value, dimension))

        return [asked(axis) if size is None else size for axis, size in enumerate(known)]
