"""What a tile, view or pointer stands for, from the `view` that the op which makes it declares.

The static analysis and the executor share this. They differ only in what they know of operands:
the executor has numbers, and the static analysis affine forms of bounded unknowns.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from math import prod
from operator import attrgetter
from typing import Generic, Protocol, TypeVar, cast

from compiler.analysis.byte_regions import ByteRegion
from compiler.chip import Arch, Space
from compiler.dialect.interfaces.views import Allocates, Rebinds, Reinterprets, Shapes, Slices
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.tile.storage.buffers import PLANNED_ADDRESSES, VALID_OPERANDS
from compiler.dialect.types import (
    COMPACT_MODES,
    ROW_MAJOR,
    Dim,
    Fp4ValueTileType,
    MultiTileType,
    Shape,
    TileType,
    Type,
    ViewType,
    element_of,
    narrowed,
    shape_of,
    space_of,
)
from compiler.dialect.vpto.vector.addressing import Addressing, OffsetUnit
from compiler.integers.affine import Affine
from compiler.rounding import ceil_div

Address = TypeVar("Address", bound=int | Affine[Hashable], covariant=True)
_STRIDED_LAYOUTS = (None, "nd", "dn")  # the strides of any other do not say where its bytes lie


class Operands(Protocol[Address]):
    """What is known of the integers that an op is given. Each method gives None for nothing."""

    def offset(self, value: Value, most: Dim = None) -> Address | None:
        """An address, or an offset that a right program keeps from 0 to `most`."""

    def extent(self, value: Value) -> Dim:
        """A size, or the most that it can be."""

    def stride(self, value: Value) -> Dim: ...


@dataclass(eq=False, slots=True)
class Buffer(Generic[Address]):
    """A tile, view or pointer. It is never changed: an op that rebinds one makes another."""

    value: Value  # that names it
    space: Space
    root: Hashable  # as in `ByteRegion`
    start: int | Address | None  # in bytes; None if it only lies somewhere in its parent or root
    shape: Shape = ()  # the part that holds data; a pointer has none
    strides: Shape = ()  # of a view, in elements
    frame: TileType | None = None  # of a tile: gives its strides, as a subview keeps the whole's
    layout: str | None = None  # of a view
    parent: "Buffer[Address] | None" = None
    offsets: Sequence[Address | None] = ()  # in the parent, if it was sliced from it
    allocation: Op | None = None
    sized_by: Op | None = None  # what last gave it its shape

    def copy(self) -> "Buffer[Address]":
        """To make another from. `dataclasses.replace` takes five times as long."""
        return Buffer(*_fields_of(self))

    @property
    def type(self) -> Type:
        type: Type = self.value.type
        return type

    @property
    def tile(self) -> TileType:
        """Its type, which for a multi-buffer tile is that of one slot."""
        type = self.value.type
        return type if isinstance(type, TileType) else narrowed(type, MultiTileType).slot

    @property
    def element_bytes(self) -> int:
        return element_of(self.value.type).bytes or 1  # an `i1` takes a byte

    @property
    def sizing(self) -> Sequence[Value]:
        """The values from which its shape follows."""
        return self.sized_by.operands if self.sized_by else ()

    @property
    def maker(self) -> Op:
        """Its allocation, or else the op that gives or takes it."""
        return self.allocation or owner(self.value)

    def lines(self, shape: Sequence[int]) -> tuple[int, list[tuple[int, int]]] | None:
        """The run and the repeats that cover so much of it, in a tile by whole boxes."""
        if self.frame:
            return tile_lines(self.frame, shape)
        used = [(n, stride) for n, stride in zip(shape, self.strides, strict=False) if n > 1]
        if (
            not self.strides
            or self.layout not in _STRIDED_LAYOUTS
            or any(s is None for _, s in used)
        ):
            return None
        return self.element_bytes, [(n, (stride or 0) * self.element_bytes) for n, stride in used]

    def anywhere(self) -> ByteRegion:
        return ByteRegion(self.space, self.root)


_fields_of = attrgetter(*(field.name for field in fields(Buffer)))


@lru_cache(maxsize=1024)
def tile_part(frame: TileType, limits: tuple[int, int], *extents: int) -> ByteRegion | None:
    """The bytes of a box at address 0. Most tiles of a kernel have one of a few shapes."""
    if min(extents, default=0) <= 0:
        return None
    within = [min(int(extent), limit) for extent, limit in zip(extents, limits, strict=True)]
    return ByteRegion.strided(frame.space, None, 0, *tile_lines(frame, within))


def tile_lines(frame: TileType, shape: Sequence[int]) -> tuple[int, list[tuple[int, int]]]:
    """A line is a row of boxes, or in a column-major tile a column of them."""
    if isinstance(frame, Fp4ValueTileType):
        rows, cols = frame.pairs_in((shape[0], shape[1]))
        return tile_lines(frame.in_pairs, (rows or 0, cols or 0))
    major = 0 if frame.blayout == ROW_MAJOR else 1
    depth = min(frame.box[major], frame.shape[major])
    run = _bytes_in(frame, shape[1 - major] * depth)
    return run, [(ceil_div(shape[major], depth), _bytes_in(frame, frame.strides[major] * depth))]


def _bytes_in(tile: TileType, elements: int) -> int:
    return ceil_div(elements * tile.bytes, prod(tile.shape))


def tile_bytes(tile: TileType) -> int:
    """From its first byte to its last, with any padding between its lines."""
    lines = tile.rows if tile.blayout == ROW_MAJOR else tile.cols
    is_padded = COMPACT_MODES[tile.compact] == "row_plus_one"
    return tile.bytes + is_padded * (lines - 1) * element_of(tile).bytes


def slot_stride(slot: TileType, arch: Arch) -> int:
    """The bytes from one slot of a multi-buffer tile to the next."""
    memory = arch.memories.get(slot.space)
    return memory.aligned(tile_bytes(slot)) if memory else tile_bytes(slot)


def own_buffer(value: Value) -> Buffer[Address]:
    """A value that shares no memory with any other, such as an argument."""
    type, space = value.type, space_of(value.type)
    assert space
    tile = type.slot if isinstance(type, MultiTileType) else type
    if isinstance(tile, TileType):
        return Buffer(value, space, value, 0, tile.valid, frame=tile)
    return Buffer(value, space, value, 0, type.shape if isinstance(type, ViewType) else ())


def somewhere_in(value: Value, parent: Buffer[Address] | None) -> Buffer[Address]:
    """A value of which only the memory is known; with no parent, not even its root."""
    own: Buffer[Address] = own_buffer(value)
    return replace(own, root=parent.root if parent else None, start=None, parent=parent)


def buffer_of(
    value: Value, source: Buffer[Address] | None, known: Operands[Address], arch: Arch
) -> Buffer[Address]:
    """The result of an op, where `source` is the buffer that it views, if there is one."""
    op = producer(value)
    assert op
    match view := op.spec.view:
        case Allocates():
            return _allocated(op, known)
        case Reinterprets() if source is None and not space_of(op[view.source].type):
            pointer: Buffer[Address] = somewhere_in(value, None)
            return replace(pointer, start=known.offset(op[view.source]))
        case Reinterprets() if source:
            own: Buffer[Address] = own_buffer(value)
            parent = source.parent if not source.shape else source
            own.root, own.start, own.allocation = source.root, source.start, source.allocation
            return replace(own, parent=parent, sized_by=op)
        case Slices() if source:
            return _sliced(op, view, source, known, arch)
        case Shapes() if source:
            tensor = source.copy()
            tensor.value, tensor.layout, tensor.offsets = value, op.attr("layout"), ()
            tensor.shape = _extents(shape_of(value.type), op.all(view.shape), known)
            tensor.strides = tuple(map(known.stride, op.all(view.strides)))
            return tensor
        case Rebinds() if source:
            return rebound(op, source, known)
        case None if source and (address := op.spec.fact(Addressing)) and address.offset:
            start = _updated(op, address, source.start, known.offset(op[address.offset]))
            return replace(source, value=value, start=start, offsets=())
    return somewhere_in(value, source) if source or op.operands else own_buffer(value)


def _updated(
    op: Op, address: Addressing, start: int | Address | None, offset: Address | None
) -> int | Address | None:
    """Where the pointer lies that a post-update load or store returns."""
    if address.unit is not OffsetUnit.BLOCK:
        return moved(start, [offset], [address.unit_bytes(op)])
    return moved(start, [1], [address.distance(op, offset)]) if isinstance(offset, int) else None


def rebound(op: Op, buffer: Buffer[Address], known: Operands[Address]) -> Buffer[Address]:
    """What an op that declares `Rebinds` makes of its operand."""
    view = op.spec.view
    assert isinstance(view, Rebinds)
    if view.address:
        start = known.offset(op[view.address])
        return replace(buffer, root=None, start=start, parent=None, offsets=())
    if view.queue:
        return replace(buffer, root=op[view.queue], start=0, parent=None, offsets=())
    return replace(buffer, shape=_valid_shape(op, (None, None), known), sized_by=op)


def _extents(stated: Shape, given: Iterable[Value | None], known: Operands[Address]) -> Shape:
    pairs = zip(stated, given, strict=True)
    return tuple([known.extent(value) if n is None and value else n for n, value in pairs])


def _valid_shape(op: Op, stated: Shape, known: Operands[Address]) -> Shape:
    return _extents(stated, map(op.get, VALID_OPERANDS), known) if None in stated else stated


def _allocated(op: Op, known: Operands[Address]) -> Buffer[Address]:
    buffer: Buffer[Address] = own_buffer(op.result)
    buffer.allocation = buffer.sized_by = op
    if buffer.frame:
        buffer.shape = _valid_shape(op, buffer.shape, known)
    if address := op.get("addr"):
        buffer.root, buffer.start = None, known.offset(address)
    elif op.has(PLANNED_ADDRESSES):
        buffer.root, buffer.start = None, op.attr(PLANNED_ADDRESSES)[0]
    return buffer


def _sliced(
    op: Op, view: Slices, source: Buffer[Address], known: Operands[Address], arch: Arch
) -> Buffer[Address]:
    given, size = op.all(view.offsets), source.element_bytes
    part = source.copy()
    part.value, part.parent, part.sized_by = op.result, source, op
    limits: Sequence[Dim] = [None] * len(given)
    steps: Sequence[Dim]
    if isinstance(slots := source.type, MultiTileType):
        limits, steps = [slots.count - 1], [slot_stride(slots.slot, arch)]
        part.sized_by = source.sized_by
    elif source.frame:
        limits = [max(a - b, 0) for a, b in zip(source.tile.shape, part.tile.shape, strict=True)]
        steps = [_bytes_in(source.frame, stride) for stride in source.frame.strides]
        part.shape = _valid_shape(op, part.tile.valid, known)
    elif view.sizes:
        strides = source.strides if len(source.strides) == len(given) else limits
        steps = [None if stride is None else stride * size for stride in strides]
        part.shape = tuple(map(known.extent, op.all(view.sizes)))
    else:  # a chain of pointers has one parent
        steps, part.parent = [size], source.parent
    offsets = list(map(known.offset, given, limits))
    part.start = moved(source.start, offsets, steps)
    part.offsets = offsets if part.parent is source and not isinstance(slots, MultiTileType) else ()
    return part


def moved(
    start: int | Address | None, offsets: Sequence[Address | None], steps: Sequence[Dim]
) -> int | Address | None:
    """An address after so many steps of so many bytes; None where one of them is not known."""
    for offset, step in zip(offsets, steps, strict=True):
        if start is None or offset is None or (step is None and offset):
            return None
        start = cast(Address, start + offset * (step or 0))
    return start
