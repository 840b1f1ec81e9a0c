"""What becomes of a view's sizes and strides when the library loads or stores it.

The library copies lines: rows of an ND view, columns of a DN one, and columns of fractals of an
NZ one. It never asks for the strides within a line, and narrows the others to the DMA's fields.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, ByIsa, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import Encodes, Given, Misfit, overflow, unsigned_most
from compiler.dialect.rules import FP4
from compiler.dialect.types import NONE_BOX, ConvTileType, Shape, TileType

_RANK = 5  # the library adds leading axes up to this
_MOST_STRIDE = unsigned_most(31)  # it passes each as an `int`
_MOST_BURSTS, _MOST_BOXED_LINES = 4095, 16384


class _Axes(NamedTuple):
    within_line: tuple[int, ...]  # the innermost first
    between_lines: int
    line: str


_AXES: Mapping[str, _Axes] = {
    "nd": _Axes((4,), 3, "row"),
    "dn": _Axes((3,), 4, "column"),
    "nz": _Axes((4, 3, 2), 1, "column block"),
}


class _Transfer(NamedTuple):
    role: str  # of the view
    tile: TileType
    layout: str
    sizes: Shape
    strides: Shape
    added_axes: int
    element_bytes: int
    valid: Shape  # of the tile

    @property
    def axes(self) -> _Axes:
        return _AXES[self.layout]

    @property
    def lines(self) -> int | None:
        return self.sizes[self.axes.between_lines]

    @property
    def length(self) -> int | None:
        """The elements of one line."""
        sizes = [self.sizes[axis] for axis in self.axes.within_line]
        return None if None in sizes else prod(size or 0 for size in sizes)

    def used_stride(self, axis: int) -> int | None:
        """A stride matters only where there is a second element to step to."""
        return self.strides[axis] if (self.sizes[axis] or 0) > 1 else None

    def name(self, axis: int) -> str:
        return f"the view's stride in dimension {axis - self.added_axes}"


def _layout(op: OpLike, tile: TileType, stated: str | None, strides: Shape) -> str:
    """A tile with no fractals is always copied in its own order."""
    if tile.slayout == NONE_BOX or (tile.layout, tile.rows) == ("ZZ", 1):
        return "dn" if tile.layout == "DN" else "nd"
    if stated := op.attr("layout") or stated:
        return str(stated)
    if len(strides) == _RANK:
        return "unknown"  # it takes the inference of layouts to tell whether these are fractals
    return "dn" if tile.layout == "ZN" or (strides[-2:-1] == (1,) and strides[-1] != 1) else "nd"


def _transfer(op: OpLike, given: Given, view: str, tile_role: str) -> _Transfer | None:
    element, sizes, strides = op.element(view), given.extents(view), given.strides(view)
    if (
        isinstance(op[tile_role].type, ConvTileType)
        or element in FP4
        or element.text == "!pto.f8E8M0"
    ):
        return None  # the library works out other sizes and strides for these
    tile, added = op.tile(tile_role), _RANK - len(sizes)
    if not sizes or added < 0 or len(strides) != len(sizes) or 0 in given.extents(tile_role):
        return None
    if (layout := _layout(op, tile, given.layout(view), strides)) not in _AXES:
        return None
    sizes, strides = (1,) * added + sizes, (None,) * added + strides
    return _Transfer(
        view, tile, layout, sizes, strides, added, element.bytes, given.extents(tile_role)
    )


def _ignored_strides(transfer: _Transfer) -> Iterator[Misfit]:
    line = transfer.axes.within_line
    if transfer.tile.space is not Space.ACC:
        yield from _without_gaps(transfer, line, 1)
    elif transfer.layout == "nz":  # the fixpipe puts each column of fractals behind the last
        yield from _without_gaps(transfer, (*line, 1, 0), 1)
    else:
        yield from _without_gaps(transfer, line, 1)
        pitch, cols = transfer.strides[3], transfer.sizes[4]
        if pitch is not None and cols and transfer.valid[1:] == (cols,):  # all rows are one matrix
            yield from _without_gaps(transfer, (3, 2, 1, 0), pitch)


def _without_gaps(transfer: _Transfer, axes: Sequence[int], assumed: int) -> Iterator[Misfit]:
    """The library takes the first of these axes to step by `assumed`, and each next to go on."""
    for axis in axes:
        if (stride := transfer.used_stride(axis)) not in (None, assumed):
            wanted = f"the library never looks at it, and steps by {assumed}"
            found = f"{transfer.name(axis)} is {stride}"
            yield Misfit("ignored-stride", transfer.role, found, wanted)
        if (size := transfer.sizes[axis]) is None:
            return
        assumed *= size


def _on_every_chip(transfer: _Transfer) -> Iterator[Misfit]:
    yield from _ignored_strides(transfer)
    for axis in range(_RANK):
        # The library steps through the outer axes with signed pointer arithmetic, or may do so.
        stride = transfer.used_stride(axis)
        if stride and (stride > 0 or axis == transfer.axes.between_lines):
            yield from overflow(transfer.role, transfer.name(axis), stride, _MOST_STRIDE)


def _boxed_on_a3(transfer: _Transfer) -> Iterator[Misfit]:
    role, line = transfer.role, transfer.axes.line
    pitch = transfer.used_stride(transfer.axes.between_lines)
    yield from overflow(role, f"the number of {line}s", transfer.lines, _MOST_BOXED_LINES)
    yield from overflow(role, f"the length of a {line}", transfer.length, unsigned_most(16))
    yield from overflow(role, f"the stride between {line}s", pitch, unsigned_most(16), "elements")


def _bursts_on_a3(transfer: _Transfer) -> Iterator[Misfit]:
    """The instruction is given the gap between two lines: in bytes for UB, and in blocks for L1."""
    role, line, size = transfer.role, transfer.axes.line, transfer.element_bytes
    yield from overflow(role, f"the number of {line}s", transfer.lines, _MOST_BURSTS)
    if (length := transfer.length) is None:
        return
    pitch, what = transfer.used_stride(transfer.axes.between_lines), f"the gap between {line}s"
    gap = 0 if pitch is None else (pitch - length) * size
    if gap < 0 and role == "dst":
        return  # lines that overlap lose data whatever the field holds, which is another finding
    if transfer.tile.space is Space.VEC:
        yield from overflow(role, what, gap, unsigned_most(32), "bytes")
        return
    for name, count in ((f"the length of a {line}", length * size), (what, gap)):
        if count % BLOCK_BYTES:
            wanted = f"the instruction counts whole blocks of {BLOCK_BYTES} bytes"
            yield Misfit("field-overflow", role, f"{name} is {count} bytes", wanted)
    yield from overflow(role, what, gap // BLOCK_BYTES, unsigned_most(16), "blocks")


def _on_a3(transfer: _Transfer) -> Iterator[Misfit]:
    yield from _on_every_chip(transfer)
    tile = transfer.tile
    if tile.space is Space.ACC:
        return
    is_one_line = (tile.layout, 1) in (("ND", tile.rows), ("DN", tile.cols))
    is_boxed = transfer.layout != "nz" and (tile.slayout != NONE_BOX or is_one_line)
    if tile.space is Space.MAT and transfer.role == "src" and is_boxed:
        yield from _boxed_on_a3(transfer)
    else:
        yield from _bursts_on_a3(transfer)


def transfer_fields(view: str, tile: str) -> Encodes:
    def checked_by(
        check: Callable[[_Transfer], Iterator[Misfit]],
    ) -> Callable[[OpLike, Given], Iterator[Misfit]]:
        def misfits(op: OpLike, given: Given) -> Iterator[Misfit]:
            if transfer := _transfer(op, given, view, tile):
                yield from check(transfer)

        return misfits

    return Encodes(ByIsa(a2a3=checked_by(_on_a3), a5=checked_by(_on_every_chip)), by_library=True)
