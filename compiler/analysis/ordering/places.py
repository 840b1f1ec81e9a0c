"""Where tiles, pointers and windows are on one walk, and the bytes that an op surely touches."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from compiler.analysis.ordering.inputs import Values
from compiler.analysis.ordering.walks import name_of
from compiler.chip import Space
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import NONE_BOX, ROW_MAJOR, TileType, element_of, space_of

_MOST_LINES = 4096  # that are compared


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
        for start in range(
            few.start, few.start + min(few.number, _MOST_LINES) * few.pitch, few.pitch
        ):
            line = max((start - many.start - many.run) // many.pitch + 1, 0)
            byte = max(start, many.start + line * many.pitch)
            if line < many.number and byte < start + few.run:
                memory = self.memory
                name = (
                    memory.hardware_name.upper() if isinstance(memory, Space) else name_of(memory)
                )
                return f"byte {byte} of {name}"
        return None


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


def touched(op: Op, role: str, value: Value, place: Place, values: Values) -> Lines | None:
    """Where the extents are not known, the first byte stands for the rest."""
    type, size = value.type, element_of(value.type).bytes
    if place.start is None or any(extent is not None and extent <= 0 for extent in place.extents):
        return None
    if op.name in ("pto.load_scalar", "pto.store_scalar", "pto.tgetval", "pto.tsetval"):
        start = _moved(place, [values.get(op["offset"])], [1], value)
        return None if start is None else Lines(place.memory, start, size)
    if not place.extents:  # a bare pointer: the op's other operands say what it touches
        return None
    extents = [extent or 1 for extent in place.extents]
    if not isinstance(type, TileType):
        return _window_lines(place, place.start, extents, size)
    if role == "tmp":  # how much of it is used is up to the library
        return Lines(place.memory, place.start)
    if tuple(extents) == type.shape:
        return Lines(place.memory, place.start, type.bytes)
    major = 0 if type.blayout == ROW_MAJOR else 1
    if type.slayout != NONE_BOX:
        whole_boxes = extents[1 - major] // type.box[1 - major] * type.box[1 - major]
        depth = type.box[major] if extents[major] >= type.box[major] else 0
        return Lines(place.memory, place.start, max(whole_boxes * depth, 1) * size)
    pitch = type.shape[1 - major] * size
    return Lines(place.memory, place.start, extents[1 - major] * size, extents[major], pitch)


def _window_lines(place: Place, start: int, extents: list[int], size: int) -> Lines:
    """Of more than two dimensions, the innermost two."""
    axes = sorted(
        (stride, extent)
        for stride, extent in zip(place.strides, extents, strict=False)
        if stride and stride > 0 and extent > 1
    )
    run = axes.pop(0)[1] if axes and axes[0][0] == 1 else 1
    pitch, number = axes[0] if axes else (1, 1)
    return Lines(place.memory, start, run * size, number, pitch * size)
