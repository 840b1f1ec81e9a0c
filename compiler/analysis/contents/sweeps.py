"""Which elements of each tile one execution of an op goes through, from its declared indexing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from compiler.analysis.buffers import Buffer
from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.contents.areas import Area
from compiler.analysis.execution.traces import Instance, Use, whole_bytes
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
from compiler.dialect.kinds import Effect
from compiler.dialect.rules import Elements
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import NONE_BOX, Dim, Shape, TileType, element_of
from compiler.rounding import round_up

_FP4 = Elements("fp4")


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
    if any(use.tile and element_of(use.tile.tile) in _FP4 for use in general.uses):
        indexing = None  # their extents count pairs in some ops, and values in others
    extents = indexing.extents(partial(_bound, general)) if indexing else {}
    reads: list[Sweep] = []
    writes: list[Sweep] = []
    for use in general.uses:
        if not (tile := use.tile) or not (whole := whole_bytes(tile)):
            continue
        sweep = Sweep(use, tile, whole)
        if indexing and Effect.SCRATCH not in use.effect:
            sweep = _indexed(sweep, general, indexing, extents)
            if use.role in indexing.pitches:
                sweep = sweep._replace(pitch=_pitch(instance, use.role, indexing))
        reads += [sweep] if Effect.READ in use.effect else []
        writes += [sweep] if Effect.WRITE in use.effect else []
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


def _indexed(
    sweep: Sweep, instance: Instance, indexing: Indexing, extents: dict[str, Dim]
) -> Sweep:
    role, tile = sweep.use.role, sweep.tile
    corner: list[int] = [0, 0]
    if isinstance(window := instance.op.reaches().get(role), Window):
        corner = [n for n in map(instance.number, window.corner) if n is not None]
    if not (indices := indexing.indices(role)) or len(corner) < 2:
        return sweep
    shape, whole = [extents.get(index) for index in indices], tile.tile.shape
    least = [1 if extent is None else extent for extent in shape]
    most = [own if extent is None else extent for extent, own in zip(shape, whole, strict=True)]
    if Effect.WRITE in sweep.use.effect and min(most) > 0:
        if indexing.padding is Padding.BLOCK_FILLED:
            axis = tile.tile.packed_axis
            most[axis] = round_up(most[axis], BLOCK_BYTES // tile.element_bytes)
        elif indexing.padding is Padding.FRACTAL_FILLED:
            most = list(map(round_up, most, fractal_of(tile.tile)))
        elif indexing.padding is not Padding.KEPT:
            most = list(whole)
    inside = Area.of(whole)
    sure, possible = (inside and inside & Area.of(each, corner) for each in (least, most))
    return sweep._replace(indices=indices, least=sure, most=possible)
