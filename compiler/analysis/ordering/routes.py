"""Which signals an op sends to other cores, and which it waits for."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from compiler.analysis.launches import Core
from compiler.analysis.ordering.signals import pipe_named
from compiler.chip import STORING_PIPES, Arch, CoreKind, Pipe
from compiler.dialect.interfaces.signals import CoreFlag, Peers, QueueUse
from compiler.dialect.ir import Op, owner
from compiler.dialect.tile.queues.links import Direction
from compiler.dialect.tile.queues.setup import slots_per_credit
from compiler.dialect.types import TileType


class Channel(NamedTuple):
    """One direction of a queue."""

    queue: Op  # the first op that sets it up
    direction: Direction


class Route(NamedTuple):
    """Signals on one route are taken in the order in which they were sent."""

    subject: str  # how a message names one of them
    channel: Channel | None
    sender: Core
    receiver: Core


class Send(NamedTuple):
    routes: Sequence[Route]  # none if the receivers are outside what we see
    pipe: Pipe  # it leaves once this has done its earlier work


class Receive(NamedTuple):
    routes: Sequence[Route]
    pipe: Pipe = Pipe.ALL  # that it holds up


class Router:
    """Of one core. It counts the core's uses of each queue, as the library does."""

    def __init__(
        self, core: Core, cores: Sequence[Core], queue_ends: Mapping[Op, Sequence[Op]], arch: Arch
    ) -> None:
        self._core, self._cores, self._queue_ends, self._arch = core, cores, queue_ends, arch
        self._done: Counter[Hashable] = Counter()
        self._last_peers: dict[int, Peers] = {}  # by flag, as a wait need not repeat its mode
        self._freeing_pipes: dict[Channel, Pipe | None] = {}  # None where a pop frees the slot

    def of_flag(self, op: Op, flag: CoreFlag, number: int) -> Send | Receive:
        core, count = self._core, self._arch.cross_core_flags
        stated, event = op.attr("ffts_mode"), number % count
        usual = Peers.OTHER_KIND if flag.sets else self._last_peers.get(event, Peers.OTHER_KIND)
        kind = flag.peers or (usual if stated is None else Peers(stated))
        peers, pipe = self._peers(kind), pipe_named(op, "pipe") or Pipe.ALL
        is_local = kind in (Peers.OTHER_KIND, Peers.BY_ID) and self._arch.has_intra_block_flags
        if is_local and kind is Peers.BY_ID and core.kind is CoreKind.CUBE:
            peers = [peer for peer in peers if peer.subblock == number // count]
        if flag.sets:
            self._last_peers[event] = kind
            return Send([Route(f"flag {event}", None, core, peer) for peer in peers], pipe)
        routes = [Route(f"flag {event}", None, peer, core) for peer in peers]
        return Receive(routes, pipe if is_local else Pipe.ALL)

    def of_rendezvous(self, op: Op) -> tuple[Send, Receive]:
        core, is_mixed = self._core, op.attr("core_type") == "mix"
        group = [other for other in self._cores if is_mixed or other.kind is core.kind]
        return (
            Send([Route("the barrier", None, core, other) for other in group], Pipe.ALL),
            Receive([Route("the barrier", None, other, core) for other in group]),
        )

    def _peers(self, kind: Peers) -> list[Core]:
        core = self._core
        near = (c for c in self._cores if kind is Peers.ALL_OF_ITS_KIND or c.block == core.block)
        wants_own_kind = kind in (Peers.ALL_OF_ITS_KIND, Peers.VECTOR_CORES)
        return [other for other in near if (other.kind is core.kind) == wants_own_kind]

    def channel_of(self, op: Op) -> Channel:
        produces = op.spec.sync in (QueueUse.CLAIM, QueueUse.PUSH)
        is_from_cube = produces == (self._core.kind is CoreKind.CUBE)
        first, *_ = self._queue_ends[owner(op["pipe_handle"])]
        return Channel(first, Direction.C2V if is_from_cube else Direction.V2C)

    def far_ends(self, op: Op) -> list[Core]:
        """The cores at the other end of the queue that the op uses."""
        ends = self._queue_ends[owner(op["pipe_handle"])]
        peers = self._peers(Peers.OTHER_KIND)
        peers = [p for p in peers if len(ends) > 1 or p.function is self._core.function]
        if op.attr("split") == 0 and self._arch.unsplit_queues_reach_one_core:
            return [] if self._core.subblock else [peer for peer in peers if not peer.subblock]
        return peers

    def before_queue_use(self, op: Op) -> Iterator[Receive]:
        channel, use = self.channel_of(op), op.spec.sync
        if use is QueueUse.POP:
            yield Receive(self._routes(op, "an entry", is_incoming=True))
        elif use is QueueUse.CLAIM or (use is QueueUse.PUSH and _moves_a_tile(op)):
            slots, number = _slots_of(op), self._count(channel, QueueUse.CLAIM)
            if number >= slots and number % slots_per_credit(slots) == 0:
                yield Receive(self._routes(op, "a free slot", is_incoming=True))

    def after_queue_use(self, op: Op) -> Iterator[Send]:
        channel, use = self.channel_of(op), op.spec.sync
        if use is QueueUse.PUSH:
            yield Send(self._routes(op, "an entry"), STORING_PIPES[self._core.kind])
        elif use is QueueUse.POP:
            routine = op.routine(self._arch)
            is_loaded = _moves_a_tile(op) and not routine.only_waits
            self._freeing_pipes[channel] = None if is_loaded else routine.last_pipe or Pipe.MTE2
            if is_loaded:
                yield from self._free(op, channel, Pipe.MTE2)
        elif use is QueueUse.FREE and (pipe := self._freeing_pipes.get(channel)):
            yield from self._free(op, channel, pipe)

    def _free(self, op: Op, channel: Channel, pipe: Pipe) -> Iterator[Send]:
        if (self._count(channel, QueueUse.FREE) + 1) % slots_per_credit(_slots_of(op)) == 0:
            yield Send(self._routes(op, "a free slot"), pipe)

    def _count(self, channel: Channel, use: QueueUse) -> int:
        """How often this was done before."""
        self._done[channel, use] += 1
        return self._done[channel, use] - 1

    def _routes(self, op: Op, what: str, is_incoming: bool = False) -> list[Route]:
        core, channel = self._core, self.channel_of(op)
        subject = f"{what} of the queue {channel.direction.label}"
        pairs = ((peer, core) if is_incoming else (core, peer) for peer in self.far_ends(op))
        return [Route(subject, channel, *pair) for pair in pairs]


def _moves_a_tile(op: Op) -> bool:
    return isinstance(op["tile"].type, TileType)


def _slots_of(op: Op) -> int:
    slots: int = owner(op["pipe_handle"]).attr("slot_num")
    return slots
