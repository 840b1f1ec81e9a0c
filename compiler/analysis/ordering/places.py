"""Where tiles, pointers and windows are on one walk, and the bytes that an op surely touches."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from compiler.analysis.ordering.faults import spelled
from compiler.analysis.ordering.inputs import Values
from compiler.chip import Space
from compiler.dialect.ir import Op, Value
from compiler.dialect.tile.storage.pointers import ScalarAccess
from compiler.dialect.types import (
    NONE_BOX,
    ROW_MAJOR,
    Fp4ValueTileType,
    TileType,
    element_of,
    space_of,
)

_MOST_LINES = 4096  # that are compared
_BY_INDEX = ("pto.tgetval", "pto.tsetval")


class Lines(NamedTuple):
    """`number` runs of bytes, `pitch` apart."""

    memory: Space | Value
    start: int
    run: int = 1
    number: int = 1
    pitch: int = 1

    @property
    def end(self) -> int:
        return self.start + (self.number - 1) * self.pitch + self.run

    def first_shared(self, other: "Lines") -> str | None:
        if self.start >= other.end or other.start >= self.end:
            return None
        few, many = (self, other) if self.number <= other.number else (other, self)
        for index in range(min(few.number, _MOST_LINES)):
            start = few.start + index * few.pitch
            line = max((start - many.start - many.run) // many.pitch + 1, 0)
            byte = max(start, many.start + line * many.pitch)
            if line < many.number and byte < start + few.run:
                return f"byte {byte} of {_name_of_memory(self.memory)}"
        return None


def _name_of_memory(memory: Space | Value) -> str:
    return memory.hardware_name.upper() if isinstance(memory, Space) else spelled(memory)


@dataclass
class Place:
    """A tile, pointer or view. Ops such as `pto.set_validshape` change it for all who hold it."""

    memory: Space | Value  # an on-chip memory, or what else the address counts from
    start: int | None
    extents: Sequence[int | None] = ()
    strides: Sequence[int | None] = ()  # in elements
    lifetime: Hashable = None  # places with different ones never meet
    address: Value | None = None  # what gave a tile its `start`


def _valid(op: Op, tile: TileType, values: Values) -> list[int | None]:
    given = op.get("valid_row"), op.get("valid_col")
    return [values.get(v) if v else stated for v, stated in zip(given, tile.valid, strict=True)]


def _allocated(op: Op, values: Values) -> Place:
    tile = op.result.type
    if address := op.get("addr"):
        return Place(tile.space, values.get(address), _valid(op, tile, values), address=address)
    return Place(op.result, 0, _valid(op, tile, values))


def _reinterpreted(op: Op, values: Values) -> Place | None:
    source: Place | None = values.get(op.operands[0])
    if not source or 0 in source.extents:
        return None
    return replace(source, extents=op.result.type.valid)


def _assigned(op: Op, values: Values) -> Place | None:
    place: Place | None = values.get(op["tile"])
    if place:
        place.memory, place.address = op.tile("tile").space, op["addr"]
        place.start = values.get(place.address)
    return place


def _resized(op: Op, values: Values) -> None:
    if place := values.get(op.operands[0]):
        place.extents = _valid(op, op.operands[0].type, values)


def _moved(
    source: Place | None, offsets: Sequence[Any], strides: Sequence[Any], value: Value
) -> int | None:
    if not source or source.start is None:
        return None
    if None in (*offsets, *strides) or len(offsets) != len(strides):
        return None
    elements = sum(offset * stride for offset, stride in zip(offsets, strides, strict=True))
    return int(source.start + elements * element_of(value.type).bytes)


def _advanced(op: Op, values: Values) -> Place | None:
    source = values.get(op["ptr"])
    start = _moved(source, [values.get(op["offset"])], [1], op["ptr"])
    return Place(source.memory, start) if source else None


def _tensor(op: Op, values: Values) -> Place | None:
    source = values.get(op["ptr"])
    if not source or op.attr("layout") not in (None, "nd", "dn"):
        return None
    shape, strides = ([values.get(v) for v in op.all(name)] for name in ("shape", "strides"))
    return Place(source.memory, source.start, shape, strides)


def _window(op: Op, values: Values) -> Place | None:
    if not (source := values.get(op["source"])):
        return None
    offsets, sizes = ([values.get(v) for v in op.all(name)] for name in ("offsets", "sizes"))
    start = _moved(source, offsets, source.strides, op.result)
    return Place(source.memory, start, sizes, source.strides)


def _selected(op: Op, values: Values) -> Any:
    condition = values.get(op.operands[0])
    return None if condition is None else values.get(op.operands[1 if condition else 2])


# Each gives the place of the op's result, if it has one.
PLACERS: dict[str, Callable[[Op, Values], Place | None]] = {
    "pto.alloc_tile": _allocated,
    "pto.declare_tile": _allocated,
    "pto.treshape": _reinterpreted,
    "pto.bitcast": _reinterpreted,
    "pto.tassign": _assigned,
    "pto.set_validshape": _resized,
    "pto.addptr": _advanced,
    "pto.make_tensor_view": _tensor,
    "pto.partition_view": _window,
    "arith.select": _selected,
}


def of_argument(argument: Value) -> Place | None:
    valid = argument.type.valid if isinstance(argument.type, TileType) else ()
    return Place(argument, 0, valid) if space_of(argument.type) else None


class Operand(NamedTuple):
    """One through which an op touches memory, with what every walk needs to know of it."""

    value: Value
    tile: TileType | None
    element_bytes: int
    offset: Value | None  # of the one element that is touched
    is_scratch: bool
    is_global: bool

    @staticmethod
    def of(op: Op, role: str, value: Value) -> "Operand":
        tile = value.type if isinstance(value.type, TileType) else None
        is_one_element = op.name in _BY_INDEX or op.spec.fact(ScalarAccess)
        offset = op["offset"] if is_one_element else None
        size, is_global = element_of(value.type).bytes, space_of(value.type) is Space.GM
        return Operand(value, tile, size, offset, role == "tmp", is_global)


def touched(operand: Operand, place: Place, values: Values) -> Lines | None:
    """Where the extents are not known, the first byte stands for the rest."""
    start, size = place.start, operand.element_bytes
    extents = tuple([1 if extent is None else extent for extent in place.extents])
    if start is None or min(extents, default=1) <= 0:
        return None
    if operand.offset:
        index = values.get(operand.offset)
        return None if index is None else Lines(place.memory, start + index * size, size)
    if not extents:  # a bare pointer: the op's other operands say what it touches
        return None
    if not operand.tile:
        return _window_lines(place, start, extents, size)
    if operand.is_scratch:  # how much of it is used is up to the library
        return Lines(place.memory, start)
    return Lines(place.memory, start, *_tile_lines(operand.tile, extents))


@lru_cache(maxsize=1024)
def _tile_lines(tile: TileType, valid: tuple[int, ...]) -> tuple[int, int, int]:
    """The run, number and pitch of the bytes that surely lie in the valid part."""
    if isinstance(tile, Fp4ValueTileType):
        return _tile_lines(tile.in_pairs, tile.pairs_in((valid[0], valid[1])))
    if valid == tile.shape:
        return tile.bytes, 1, 1
    major, minor = (0, 1) if tile.blayout == ROW_MAJOR else (1, 0)
    size = element_of(tile).bytes
    if tile.slayout == NONE_BOX:
        return valid[minor] * size, valid[major], tile.shape[minor] * size
    whole_boxes = valid[minor] // tile.box[minor] * tile.box[minor]
    depth = tile.box[major] if valid[major] >= tile.box[major] else 0
    return max(whole_boxes * depth, 1) * size, 1, 1


def _window_lines(place: Place, start: int, extents: Sequence[int], size: int) -> Lines:
    """Of more than two dimensions, the innermost two."""
    axes = sorted(
        (stride, extent)
        for stride, extent in zip(place.strides, extents, strict=False)
        if stride and stride > 0 and extent > 1
    )
    run = axes.pop(0)[1] if axes and axes[0][0] == 1 else 1
    pitch, number = axes[0] if axes else (1, 1)
    return Lines(place.memory, start, run * size, number, max(pitch * size, 1))
