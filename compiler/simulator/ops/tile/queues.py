"""Queues between the cube core and the vector cores of a block.

A pushed tile waits as a parcel. When it is popped, it is laid out as the push would have done that,
and read as the pop expects it. A view names a slot in global memory, which the kernel fills and
reads itself.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from compiler.chip import Space
from compiler.dialect.interfaces.indexing import Pitch
from compiler.dialect.ir import Op, functions, producer
from compiler.dialect.tile.queues.links import (
    CUBE_SIDE,
    HANDLE_MAKERS,
    IMPORT,
    LOWERED_ID,
    PEER,
    RESERVE,
    VECTOR_SIDE,
    Direction,
)
from compiler.dialect.tile.queues.setup import slot_count, slots_per_credit
from compiler.dialect.tile.queues.slots import (
    Part,
    assumed_shape,
    delivered_part,
    own_part,
    passes_through_gm,
    split_axis,
)
from compiler.dialect.types import TileType, Type, scalar
from compiler.simulator.faults import Fault
from compiler.simulator.handles.tiles import Pair, Tile, footprint, valid_shape
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import CUBE, VECTOR, Core, Task, Waiting
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Access, Memory, Pointer
from compiler.simulator.numerics.cube import quantised, rectified
from compiler.simulator.numerics.data import Data, DType
from compiler.simulator.numerics.elements import as_element, dtype_of
from compiler.simulator.ops.tile.fixpipe import column_factors

_LOCAL_OPERANDS = {
    Direction.C2V: ("c2v_consumer_buf", "local_addr"),
    Direction.V2C: ("v2c_consumer_buf", "peer_local_addr", "local_addr"),
}
_Place = int | Pointer | View  # where slots lie


class _Parcel(NamedTuple):
    data: Data
    part: Part  # of the whole entry
    assumed_shape: Pair  # of the consumer's tile
    split: int
    factors: Data | None


class _Parcels(dict[Hashable, deque[_Parcel | None]]):
    """What is on its way in a block, by channel and vector core."""


@dataclass(eq=False)
class _End:
    """One core's end of a queue."""

    setup: Op
    operands: dict[str, _Place]
    done: Counter[str] = field(default_factory=Counter)  # how many slots were claimed or popped
    # The entries that are popped and not freed: where each tile lies, or None for a view.
    held: deque[Pointer | None] = field(default_factory=deque)
    scale: Tile | Data | None = None

    @property
    def slots(self) -> int:
        return slot_count(self.setup.attr("dir_mask"), self.setup.attr("slot_num"))

    def local_operand(self, direction: Direction) -> str | None:
        return next((name for name in _LOCAL_OPERANDS[direction] if self.setup.has(name)), None)

    def channel(self, core: Core, direction: Direction) -> Hashable:
        """What both ends call this direction: by its reserved buffer, or else by its number."""
        setup, operand = self.setup, self.local_operand(direction)
        if operand and (reserved := producer(setup[operand], RESERVE, IMPORT)):
            return core.block.index, direction, reserved.attr("name")
        if setup.has(PEER):  # the ends may have different ids
            return core.block.index, direction, "flags", setup.attr("flag_base")
        numbers = (setup.attr(name) for name in ("id", LOWERED_ID, "flag_base"))
        position = list(core.state(_Ends).values()).index(self)
        return core.block.index, direction, next((n for n in numbers if n is not None), position)


class _Ends(dict[Hashable, _End]):
    """A core's queues, by `id` or by the op that makes their handle."""


@executes(RESERVE, IMPORT)
def _reserve(op: Op) -> Action:
    reservation = op if op.name == RESERVE else _imported(op)
    space, size = Space(reservation.attr("location")), reservation.attr("size")

    def address(core: Core) -> int:
        if reservation.has("base"):
            return int(reservation.attr("base"))
        name = f"the buffer `{reservation.attr('name')}`"
        return core.block.storage(reservation, name, space, size, core.subblock).base

    return address


def _imported(op: Op) -> Op:
    *_, module = op.ancestors()
    for function in functions(module):
        names = (function.string("sym_name"), function.attr("pto.ptodsl.logical_name"))
        for found in function.nested(RESERVE) if op.attr("peer_func") in names else ():
            if found.attr("name") == op.attr("name"):
                return found
    raise op.unsupported("without the function that reserves the buffer")


@executes(CUBE_SIDE, VECTOR_SIDE, *HANDLE_MAKERS)
def _initialize(op: Op) -> Action:
    def initialize(core: Core, given: dict[str, _Place]) -> _End:
        end = _End(op, given)
        core.state(_Ends)[op if op.results else op.attr("id")] = end
        return end

    return initialize


class _Use:
    """One op's use of one direction of a queue."""

    def __init__(
        self, core: Core, op: Op, handle: _End | None, half: int | None = None, *, produces: bool
    ) -> None:
        found = handle or core.state(_Ends).get(op.attr("id"))
        if not found:
            raise Fault("invalid-value", f"queue {op.attr('id')} is used before it is set up")
        self.core, self.end, self.split = core, found, op.attr("split")
        self.direction = Direction.C2V if produces == (core.kind == CUBE) else Direction.V2C
        self.channel = found.channel(core, self.direction)
        self.half = core.subblock if half is None else half
        self.peers = [core.subblock]  # the vector cores that this use is with
        if core.kind == CUBE:
            is_with_one = self.split == 0 and core.arch.unsplit_queues_reach_one_core
            self.peers = list(range(1 if is_with_one else max(core.launch.kinds.count(VECTOR), 1)))

    def count(self, what: str) -> int:
        """How often this was done before."""
        key = f"{what} {self.direction}"
        self.end.done[key] += 1
        return self.end.done[key] - 1

    def parcels(self, peer: int) -> deque[_Parcel | None]:
        return self.core.block.state(_Parcels).setdefault((self.channel, peer), deque())

    def signal(self, what: str) -> None:
        for peer in self.peers:
            self.core.signal((self.channel, peer, what))

    def wait(self, what: str) -> Task:
        reason = f"{what} of the queue {self.direction.label}"
        if len(self.core.launch.kinds) == 1:
            reason += ", whose other end is not launched; name both functions, as in `cube+vector`"
        for peer in self.peers:
            yield from self.core.receive((self.channel, peer, what), reason)

    def claim(self) -> Waiting[int]:
        """Gives the number of the entry, once its slot is free."""
        number, slots = self.count("claim"), self.end.slots
        if number >= slots and number % slots_per_credit(slots) == 0:
            yield from self.wait("a free slot")
        return number

    def give_credit(self) -> None:
        if (self.count("free") + 1) % slots_per_credit(self.end.slots) == 0:
            self.signal("a free slot")

    @property
    def through_gm(self) -> bool:
        return passes_through_gm(self.end.setup, self.core.arch)

    def part_of(self, tile: Tile) -> Part:
        return own_part(tile.type.space, tile.valid, self.split, self.half)

    def origin(self, shape: Pair) -> Pair:
        """Where the half of this vector core lies, if each half has this shape."""
        axis = split_axis(self.split) if self.core.kind == VECTOR else None
        return self.half * shape[0] * (axis == 0), self.half * shape[1] * (axis == 1)

    def point_view(self, view: View, number: int) -> None:
        setup, operands = self.end.setup, self.end.operands
        memory = next((operands[name] for name in operands if name.startswith("gm_")), None)
        if memory is None or isinstance(memory, int):
            raise setup.unsupported("without a pointer or view for its slots in the simulator")
        if isinstance(memory, View) and len(memory.shape) == len(view.shape):
            view.strides = memory.strides
        is_second = setup.attr("dir_mask") == Direction.BOTH and self.direction is Direction.V2C
        slot = number % self.end.slots + is_second * self.end.slots
        view.start = memory.start.moved(slot * setup.attr("slot_size"))
        if len(view.shape) > 1:
            corner = self.origin((view.shape[-2], view.shape[-1]))
            view.start = view.element([0] * (len(view.shape) - 2) + list(corner))

    def point_tile(self, tile: Tile, number: int) -> None:
        core, setup, space = self.core, self.end.setup, tile.type.space
        slot = number % (setup.attr("local_slot_num") or self.end.slots)
        if operand := self.end.local_operand(self.direction):
            given = self.end.operands[operand]
            base = core.pointer(space, given) if isinstance(given, int) else given.start
            tile.place = base.moved(slot * setup.attr("slot_size"))
        else:
            key, size = (self.channel, slot, tile.type), footprint(tile.type)
            tile.place = Pointer(core.block.storage(key, "a slot", space, size, core.subblock), 0)


def _entry(core: Core, type: Type, rows: int | None = None, cols: int | None = None) -> Tile | View:
    if isinstance(type, TileType):
        return Tile(type, None, valid_shape(type, rows, cols))
    return View.declared(core, type)


@executes("pto.talloc", "pto.talloc_to_aiv", "pto.talloc_to_aic")
def _allocate(op: Op) -> Action:
    def allocate(
        core: Core, entry: View | None = None, pipe_handle: _End | None = None
    ) -> Waiting[View]:
        use = _Use(core, op, pipe_handle, produces=True)
        view = entry or _entry(core, op.result.type)
        assert isinstance(view, View)
        use.point_view(view, (yield from use.claim()))
        return view

    return allocate


@executes("pto.tpush", "pto.tpush_to_aiv", "pto.tpush_to_aic")
def _push(op: Op) -> Action:
    def push(
        core: Core,
        tile: Tile | View,
        pipe_handle: _End | None = None,
        aiv_subblockid: int | None = None,
    ) -> Task:
        use, parcel = _Use(core, op, pipe_handle, aiv_subblockid, produces=True), None
        if isinstance(tile, Tile):
            yield from use.claim()
            factors = use.end.scale
            if isinstance(factors, Tile):
                factors = column_factors(core, factors, tile.valid[1])
            pitch = Pitch.BY_MODE if use.through_gm else Pitch.BY_TYPE
            data = tile.at_pitch(core, pitch if tile.type.space is Space.ACC else None).read(core)
            shape = assumed_shape(tile.type, use.split)
            parcel = _Parcel(data, use.part_of(tile), shape, use.split, factors)
        for peer in use.peers:
            use.parcels(peer).append(parcel)
        use.count("push")
        use.signal("an entry")

    return push


def _converted(use: _Use, parcel: _Parcel, tile: Tile) -> Data:
    if not (epilogue := use.end.setup.attr("acc_push_epilogue")):
        return parcel.data
    activate = rectified if epilogue.relu == "normal_relu" else None
    return quantised(parcel.data, tile.element, parcel.factors, activate)


def _load(use: _Use, parcels: Sequence[_Parcel], tile: Tile) -> None:
    """Each end addresses the slot in global memory by its own part."""
    slot = Memory("a slot of the queue", Space.GM, use.end.setup.attr("slot_size"))

    def access(part: Part, dtype: DType, verb: str) -> Access:
        size = dtype.itemsize
        found = Access(
            Pointer(slot, part.offset * size), dtype, part.shape, (part.pitch * size, size)
        )
        found.check(verb)
        return found

    for parcel in parcels:
        data = _converted(use, parcel, tile)
        access(parcel.part, data.values.dtype, "pops an entry whose push writes").write(data)
    if 0 not in tile.valid:
        tile.write(use.core, access(use.part_of(tile), tile.dtype, "reads").read())


def _deliver(use: _Use, parcel: _Parcel, tile: Tile) -> None:
    """The producer writes into the tile, whose shape it works out from its own."""
    data, corner = _converted(use, parcel, tile), parcel.part.corner
    if use.direction is Direction.C2V:
        (row, col), (rows, cols), _ = delivered_part(parcel.part.shape, parcel.split, use.half)
        data, corner = data.at(np.s_[row : row + rows, col : col + cols]), (0, 0)
    as_pushed = replace(tile.type, shape=parcel.assumed_shape)
    if data.values.itemsize != tile.dtype.itemsize:
        as_pushed = replace(as_pushed, element=scalar(f"ui{8 * data.values.itemsize}"))
    replace(tile, type=as_pushed).write(use.core, data, corner)


@executes("pto.tpop", "pto.tpop_from_aic", "pto.tpop_from_aiv")
def _pop(op: Op) -> Action:
    def pop(
        core: Core,
        tile: Tile | View | None = None,
        pipe_handle: _End | None = None,
        aiv_subblockid: int | None = None,
        valid_row: int | None = None,
        valid_col: int | None = None,
    ) -> Waiting[Tile | View]:
        use = _Use(core, op, pipe_handle, aiv_subblockid, produces=False)
        entry = tile or _entry(core, op.result.type, valid_row, valid_col)
        yield from use.wait("an entry")
        parcels = [use.parcels(peer).popleft() for peer in use.peers]
        if isinstance(entry, View):
            use.point_view(entry, use.count("pop"))
            use.end.held.append(None)
            return entry
        use.point_tile(entry, use.count("pop"))
        use.end.held.append(entry.start)
        core.observer.hold_slot(core, entry.start, footprint(entry.type))
        if None in parcels:
            raise op.unsupported("of a tile that was pushed as a view, in the simulator")
        # Where both cores send the whole, the first counts.
        filled = [each for each in reversed(parcels) if each and 0 not in each.part.shape]
        if use.through_gm:
            _load(use, filled, entry)
        for parcel in () if use.through_gm else filled:
            _deliver(use, parcel, entry)
        if use.through_gm:  # the slot in global memory has been emptied
            use.give_credit()
        return entry

    return pop


@executes("pto.tfree", "pto.tfree_from_aic", "pto.tfree_from_aiv")
def _free(op: Op) -> Action:
    def free(core: Core, pipe_handle: _End | None = None) -> None:
        use = _Use(core, op, pipe_handle, produces=False)
        tile = use.end.held.popleft() if use.end.held else None
        if tile:
            core.observer.give_up_slot(core, tile)
        if not (tile and use.through_gm):
            use.give_credit()

    return free


@executes("pto.set_quant_scalar", "pto.set_quant_vector")
def _set_scale(op: Op) -> Action:
    def set_scale(core: Core, *operands: Tile | np.floating) -> None:
        (given,) = operands
        dtype = dtype_of(op.operands[0].type)
        scale = given if isinstance(given, Tile) else Data(as_element(given, dtype))
        for end in core.state(_Ends).values():
            if op.attr("id") in (end.setup.attr("id"), end.setup.attr(LOWERED_ID)):
                end.scale = scale

    return set_scale


class Backlog(NamedTuple):
    """The entries that wait in one direction of a queue, to or from one vector core."""

    name: str
    slots: int
    entries: dict[int, Data | None]  # by slot, oldest first; None for one that is a view


def backlogs(core: Core) -> Iterator[Backlog]:
    peers = range(core.launch.kinds.count(VECTOR)) if core.kind == CUBE else [core.subblock]
    for position, end in enumerate(core.state(_Ends).values()):
        number, mask = end.setup.attr("id"), end.setup.attr("dir_mask")
        for direction, peer in product((Direction.C2V, Direction.V2C), peers):
            if not mask & direction:
                continue
            parcels = core.block.state(_Parcels).get((end.channel(core, direction), peer), ())
            produces = (direction is Direction.C2V) == (core.kind == CUBE)
            pushed, popped = (end.done[f"{what} {direction}"] for what in ("push", "pop"))
            numbered = enumerate(parcels, start=pushed - len(parcels) if produces else popped)
            entries = {n % end.slots: parcel.data if parcel else None for n, parcel in numbered}
            name = f"queue {position if number is None else number} {direction.label}"
            yield Backlog(f"{name}, core {peer}" if len(peers) > 1 else name, end.slots, entries)
