"""Which elements of each tile one execution of an op goes through, from its declared indexing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from compiler.analysis.buffers import Buffer
from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.contents.areas import Area
from compiler.analysis.execution.traces import Instance, Use
from compiler.chip import BLOCK_BYTES, Arch
from compiler.dialect.interfaces.indexing import (
    FIRST,
    Indexing,
    Padding,
    fractal_of,
    line_axis,
    line_length,
)
from compiler.dialect.interfaces.reaches import Window
from compiler.dialect.rules import FP4
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import NONE_BOX, Dim, Shape, TileType, element_of
from compiler.rounding import round_up


class Sweep(NamedTuple):
    """How an op goes through one tile, whose place is known."""

    use: Use
    tile: Buffer[int]
    bytes: ByteRegion  # of the whole tile
    indices: str = ""  # empty where it is not known which elements it touches
    least: Area | None = None  # what every launch touches; an unknown extent counts as 1
    most: Area | None = None  # what some launch may touch
    pitch: int | None = None  # the length that it takes a line to have

    def spread(self, area: Area, result: "Sweep") -> Area | None:
        """The elements of the result that are computed from these."""
        assert self.most
        if not result.least:
            return None
        spans = list(result.most or result.least)
        for axis, index in enumerate(result.indices):
            if index == FIRST or (own := self.indices.find(index)) < 0:
                spans[axis] = result.least[axis]
            else:
                shift = spans[axis].start - self.most[own].start
                spans[axis] = range(area[own].start + shift, area[own].stop + shift)
        return Area(*spans)


class Sweeps(NamedTuple):
    reads: Sequence[Sweep]
    writes: Sequence[Sweep]
    padding: Padding = Padding.KEPT


def library_type(tile: Buffer[int]) -> TileType:
    """A subview with gaps between its lines is given to the library in its parent's shape."""
    own, frame = tile.tile, tile.frame
    return replace(own, shape=frame.shape) if frame and frame.strides != own.strides else own


def valid_shape(tile: Buffer[int]) -> Shape:
    """A tile that is declared without extents is valid all over."""
    sizer = tile.sized_by
    if sizer and sizer is tile.allocation and not any(map(sizer.has, VALID_OPERANDS)):
        pairs = zip(tile.shape, tile.tile.shape, strict=True)
        return tuple(own if extent is None else extent for extent, own in pairs)
    return tile.shape


def sweeps_of(instance: Instance, arch: Arch) -> Sweeps:
    """Areas hold for every launch. Pitches are those of this one: they must agree in each."""
    general, indexing = instance.in_every_launch, instance.op.indexing(arch)
    if any(use.tile and element_of(use.value.type) in FP4 for use in general.uses):
        indexing = None  # their extents count pairs in some ops, and values in others
    extents = indexing.extents(partial(_bound, general)) if indexing else {}
    reads: list[Sweep] = []
    writes: list[Sweep] = []
    for use in general.uses:
        if not use.tile or not use.whole:
            continue
        if indexing and not use.effect.is_scratch:
            areas = _areas(use, general, indexing, extents)
            pitch = _pitch(instance, use.role, indexing) if use.role in indexing.pitches else None
            sweep = Sweep(use, use.tile, use.whole, *areas, pitch)
        else:
            sweep = Sweep(use, use.tile, use.whole)
        reads += [sweep] if use.effect.reads else []
        writes += [sweep] if use.effect.writes else []
    return Sweeps(reads, writes, indexing.padding if indexing else Padding.KEPT)


def _pitch(instance: Instance, role: str, indexing: Indexing) -> int | None:
    tile = instance.tile(role)
    if not tile or tile.tile.slayout == NONE_BOX:
        return None
    extents = indexing.extents(partial(_bound, instance))
    own = tuple(extents.get(index) for index in indexing.maps[role])
    type = library_type(tile)
    length = line_length(type, indexing.pitches[role], valid_shape(tile), own)
    return length if length and 0 < length <= type.shape[line_axis(type)] else None


def _bound(instance: Instance, role: str) -> Shape | None:
    """A view bounds a transfer where it is plainly a matrix, and not a row that fills a column."""
    if tile := instance.tile(role):
        return valid_shape(tile)
    if not (view := instance.buffer(role)):
        return None, None
    if len(view.shape) < 2 or any(extent != 1 for extent in view.shape[:-2]):
        return None
    matrix = view.shape[-2:]
    tiles = (valid_shape(use.tile) for use in instance.uses if use.tile)
    return None if 1 in matrix and any(v == matrix[::-1] or None in v for v in tiles) else matrix


def _areas(
    use: Use, instance: Instance, indexing: Indexing, extents: dict[str, Dim]
) -> tuple[str, Area | None, Area | None]:
    """The `indices` of a sweep, its `least` and its `most`."""
    assert use.tile
    corner: Sequence[int] = 0, 0
    if isinstance(window := instance.op.reaches().get(use.role), Window):
        corner = [n for n in map(instance.number, window.corner) if n is not None]
    if not (indices := indexing.indices(use.role)) or len(corner) < 2:
        return "", None, None
    padding = indexing.padding if use.effect.writes else Padding.KEPT
    return indices, *_bounds(use.tile.tile, tuple(map(extents.get, indices)), padding, *corner)


@lru_cache(maxsize=1024)
def _bounds(
    tile: TileType, shape: Shape, padding: Padding, *corner: int
) -> tuple[Area | None, Area | None]:
    least = [1 if extent is None else extent for extent in shape]
    most = [own if n is None else n for n, own in zip(shape, tile.shape, strict=True)]
    if padding is not Padding.KEPT and min(most) > 0:
        if padding is Padding.BLOCK_FILLED:
            axis, element_bytes = tile.packed_axis, element_of(tile).bytes or 1
            most[axis] = round_up(most[axis], BLOCK_BYTES // element_bytes)
        elif padding is Padding.FRACTAL_FILLED:
            most = list(map(round_up, most, fractal_of(tile)))
        else:
            most = list(tile.shape)
    inside = Area.of(tile.shape)
    return inside and inside & Area.of(least, corner), inside and inside & Area.of(most, corner)
