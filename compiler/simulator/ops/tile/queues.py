"""Queues between the cube core and the vector cores of a block.

A tile travels as its elements, and lands in the consumer's slot when it is popped. A view names a
slot in global memory, which the kernel fills and reads itself.
"""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from compiler.chip import Space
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
from compiler.dialect.tile.queues.setup import slot_count
from compiler.dialect.types import TileType, Type
from compiler.rounding import ceil_div
from compiler.simulator.faults import Fault
from compiler.simulator.handles.tiles import Pair, Tile, footprint, overlap, valid_shape
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import CUBE, VECTOR, Core, Task
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.cube import quantised, rectified
from compiler.simulator.numerics.data import Data
from compiler.simulator.numerics.elements import as_element, dtype_of
from compiler.simulator.ops.tile.fixpipe import column_factors

_SPLIT_AXES = {1: 0, 2: 1, 3: 0, 4: 1}  # by `split`
_ODD_SPLITS = (3, 4)  # these halve an extent that may be odd
_LOCAL_OPERANDS = {
    Direction.C2V: ("c2v_consumer_buf", "local_addr"),
    Direction.V2C: ("v2c_consumer_buf", "peer_local_addr", "local_addr"),
}


class _Parcel(NamedTuple):
    data: Data
    origin: Pair  # within the whole entry
    factors: Data | None


class _Parcels(dict[Hashable, deque[_Parcel | None]]):
    """What is on its way in a block, by channel and vector core."""


@dataclass(eq=False)
class _End:
    """One core's end of a queue."""

    setup: Op
    operands: dict[str, Any]
    done: Counter[str] = field(default_factory=Counter)  # how many slots were claimed or popped
    scale: Any = None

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
        names = (function.attr("sym_name"), function.attr("pto.ptodsl.logical_name"))
        for found in function.nested(RESERVE) if op.attr("peer_func") in names else ():
            if found.attr("name") == op.attr("name"):
                return found
    raise op.unsupported("without the function that reserves the buffer")


@executes(CUBE_SIDE, VECTOR_SIDE, *HANDLE_MAKERS)
def _initialize(op: Op) -> Action:
    def initialize(core: Core, given: dict[str, Any]) -> _End:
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

    def claim(self) -> Task:
        """_Ends with the number of the entry, when its slot is free."""
        if (number := self.count("claim")) >= self.end.slots:
            yield from self.wait("a free slot")
        return number

    def origin(self, shape: Pair) -> Pair:
        """Where the half of this vector core lies, if each half has this shape."""
        axis = _SPLIT_AXES.get(self.split) if self.core.kind == VECTOR else None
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
            base = self.end.operands[operand]
            base = core.pointer(space, base) if isinstance(base, int) else base.start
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
    def allocate(core: Core, entry: Any = None, pipe_handle: _End | None = None) -> Task:
        use = _Use(core, op, pipe_handle, produces=True)
        view = entry or _entry(core, op.result.type)
        assert isinstance(view, View)
        use.point_view(view, (yield from use.claim()))
        return view

    return allocate


@executes("pto.tpush", "pto.tpush_to_aiv", "pto.tpush_to_aic")
def _push(op: Op) -> Action:
    def push(
        core: Core, tile: Tile | View, pipe_handle: _End | None = None, aiv_subblockid: Any = None
    ) -> Task:
        use, parcel = _Use(core, op, pipe_handle, aiv_subblockid, produces=True), None
        if isinstance(tile, Tile):
            yield from use.claim()
            factors = use.end.scale
            if isinstance(factors, Tile):
                factors = column_factors(core, factors, tile.valid[1])
            parcel = _Parcel(tile.read(core), use.origin(tile.type.shape), factors)
        for peer in use.peers:
            use.parcels(peer).append(parcel)
        use.signal("an entry")

    return push


def _unpack(use: _Use, parcel: _Parcel, tile: Tile) -> None:
    data, epilogue = parcel.data, use.end.setup.attr("acc_push_epilogue")
    if use.direction is Direction.C2V:
        if epilogue or data.values.itemsize != tile.dtype.itemsize:
            activate = rectified if epilogue and epilogue.relu == "normal_relu" else None
            data = quantised(data, tile.element, parcel.factors, activate)
        rows, cols = data.values.shape
        half = (
            (ceil_div(rows, 2), ceil_div(cols, 2)) if use.split in _ODD_SPLITS else tile.type.shape
        )
        row, col = use.origin(half)
        data = data.at(np.s_[row:, col:])
    room = tile.type.rows - parcel.origin[0], tile.type.cols - parcel.origin[1]
    rows, cols = overlap(data.values.shape, room)
    tile.write(use.core, data.at(np.s_[:rows, :cols]), parcel.origin)


@executes("pto.tpop", "pto.tpop_from_aic", "pto.tpop_from_aiv")
def _pop(op: Op) -> Action:
    def pop(
        core: Core,
        tile: Any = None,
        pipe_handle: _End | None = None,
        aiv_subblockid: int | None = None,
        valid_row: int | None = None,
        valid_col: int | None = None,
    ) -> Task:
        use = _Use(core, op, pipe_handle, aiv_subblockid, produces=False)
        entry = tile or _entry(core, op.result.type, valid_row, valid_col)
        yield from use.wait("an entry")
        parcels = [use.parcels(peer).popleft() for peer in use.peers]
        if isinstance(entry, View):
            use.point_view(entry, use.count("pop"))
            return entry
        use.point_tile(entry, use.count("pop"))
        for parcel in reversed(parcels):  # where both cores send the whole, the first counts
            if parcel is None:
                raise op.unsupported("of a tile that was pushed as a view, in the simulator")
            _unpack(use, parcel, entry)
        return entry

    return pop


@executes("pto.tfree", "pto.tfree_from_aic", "pto.tfree_from_aiv")
def _free(op: Op) -> Action:
    def free(core: Core, pipe_handle: _End | None = None) -> None:
        _Use(core, op, pipe_handle, produces=False).signal("a free slot")

    return free


@executes("pto.set_quant_scalar", "pto.set_quant_vector")
def _set_scale(op: Op) -> Action:
    def set_scale(core: Core, *operands: Any) -> None:
        (scale,) = operands
        if not isinstance(scale, Tile):
            scale = Data(as_element(scale, dtype_of(op.operands[0].type)))
        for end in core.state(_Ends).values():
            if op.attr("id") in (end.setup.attr("id"), end.setup.attr(LOWERED_ID)):
                end.scale = scale

    return set_scale
