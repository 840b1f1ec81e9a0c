"""Rectangles of a tile's elements, and where those of one tile lie in another."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from compiler.analysis.buffers import Buffer
from compiler.dialect.interfaces.indexing import fractal_of, line_axis
from compiler.dialect.types import TileType, element_of


class Area(NamedTuple):
    """Neither extent is empty."""

    rows: range
    cols: range

    @staticmethod
    def of(shape: Sequence[int], corner: Sequence[int] = (0, 0)) -> "Area | None":
        (rows, cols), (row, col) = shape, corner
        return Area(range(row, row + rows), range(col, col + cols)) if min(shape) > 0 else None

    def __and__(self, other: "Area | None") -> "Area | None":
        if other is None or other == self:
            return other
        rows, cols = common_part(self.rows, other.rows), common_part(self.cols, other.cols)
        return Area(rows, cols) if rows and cols else None

    def without(self, other: "Area | None") -> list["Area"]:
        if not (cut := self & other):
            return [self]
        if cut == self:
            return []
        parts = (
            Area(range(self.rows.start, cut.rows.start), self.cols),
            Area(range(cut.rows.stop, self.rows.stop), self.cols),
            Area(cut.rows, range(self.cols.start, cut.cols.start)),
            Area(cut.rows, range(cut.cols.stop, self.cols.stop)),
        )
        return [part for part in parts if part.rows and part.cols]

    def moved(self, rows: int, cols: int) -> "Area":
        return Area(
            range(self.rows.start + rows, self.rows.stop + rows),
            range(self.cols.start + cols, self.cols.stop + cols),
        )

    def __str__(self) -> str:
        return f"{_spelled(self.rows, 'row')}, {_spelled(self.cols, 'column')}"


def common_part(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def _spelled(span: range, noun: str) -> str:
    return f"{noun} {span.start}" if len(span) == 1 else f"{noun}s {span.start} to {span[-1]}"


class Grain(NamedTuple):
    """A layout in terms of its lines, so that a tile and its transpose have the same."""

    element_bytes: int
    length: int  # of a line, in elements
    depth: int  # the rows or columns that make one line
    step: int  # the elements along a line that make one fractal
    is_packed_along: bool  # neighbours along a line are neighbours in memory


@cache
def grain_of(frame: TileType) -> Grain:
    axis, fractal = line_axis(frame), fractal_of(frame)
    depth = min(fractal[1 - axis], frame.shape[1 - axis])
    size = element_of(frame).bytes
    return Grain(size, frame.strides[1 - axis], depth, fractal[axis], frame.packed_axis == axis)


class Overlay(NamedTuple):
    """How the elements of one tile appear in another that shares its bytes."""

    is_turned: bool
    rows: int
    cols: int

    def of(self, area: Area) -> Area:
        if self is _IN_PLACE:
            return area
        return (Area(area.cols, area.rows) if self.is_turned else area).moved(self.rows, self.cols)


_IN_PLACE = Overlay(False, 0, 0)


def overlays(source: Buffer[int], target: Buffer[int]) -> list[Overlay]:
    """There is none where the rectangles of one are no rectangles in the other.

    There are two where lines of `source` run over the end of those of `target`.
    """
    assert source.frame and target.frame and source.start is not None and target.start is not None
    if source.frame is target.frame and source.start == target.start:
        return [_IN_PLACE]
    if (grain := grain_of(target.frame)) != grain_of(source.frame):
        return []
    across = grain.depth * grain.element_bytes
    lines, rest = divmod(source.start - target.start, grain.length * across)
    if rest % (across * grain.step):
        return []
    axis = line_axis(target.frame)
    corners = [
        ((lines + carry) * grain.depth, rest // across - carry * grain.length)
        for carry in range(2 if rest else 1)
    ]
    is_turned = axis != line_axis(source.frame)
    return [Overlay(is_turned, *(corner if axis else corner[::-1])) for corner in corners]
