"""The flags and counters by which the two ends of a queue take turns at its slots.

Each direction has a flag for a filled slot, and one for a credit: a batch of freed slots. The
producer starts with every slot free. When it ends it takes the credits that it did not need, so
that the next kernel finds no flag set. `analysis/ordering/routes.py` models the same protocol.
"""

from collections.abc import Iterator
from enum import IntEnum

from compiler.chip import FREEING_PIPES, STORING_PIPES, Arch, CoreKind, Pipe, Space
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op, named, users
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.tile.queues.links import Direction
from compiler.dialect.tile.queues.setup import slots_per_credit
from compiler.dialect.tile.queues.slots import has_slots_in_gm
from compiler.dialect.types import I64, INDEX, StructType
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Index, Size, ceil_div, larger


class _Counter(IntEnum):
    """The fields of an end's struct: how many slots it has claimed, popped and freed."""

    CLAIMED = 0
    POPPED = 1
    FREED = 2


class _Signal(IntEnum):
    """The flags of one direction."""

    FILLED = 0
    CREDIT = 1


def subblock(t: Emitter) -> Index:
    """Which of its block's vector cores this is, unless the op says so itself."""
    given = t.op.get("aiv_subblockid") or t.builder.value("pto.get_subblock_idx")
    return Index(t, t.converted(given, INDEX))


def on_first_vector_core(t: Emitter) -> Iterator[None]:
    return t.when(subblock(t) < 1)


class QueueEnd:
    """One core's end of a queue. Its counters are on the stack, where any branch can reach them."""

    def __init__(self, setup: Op, arch: Arch, *, is_alone: bool) -> None:
        """`is_alone` says that the second vector core does not run this function."""
        self.setup, self._arch, self._is_alone = setup, arch, is_alone
        self.core = CoreKind(setup.inherited(KERNEL_KIND))
        self.slots: int = setup.attr("slot_num")
        self.slot_size: int = setup.attr("slot_size")
        self._batch = slots_per_credit(self.slots)
        is_cube = self.core is CoreKind.CUBE
        self.outgoing = Direction.C2V if is_cube else Direction.V2C
        self.incoming = Direction.V2C if is_cube else Direction.C2V
        self.is_in_gm = has_slots_in_gm(setup) or not setup.has("local_addr")
        self.loads_tiles = self.is_in_gm and setup.has("local_addr")
        self._storing_pipe = STORING_PIPES[self.core]
        on_chip = FREEING_PIPES[Space.MAT if is_cube else Space.VEC]
        self._reading_pipe = Pipe.MTE2 if self.is_in_gm else on_chip
        self._uses = {op.spec.sync for op in users(setup.result)}
        self._check_directions()
        t = Emitter.in_front_of(setup)
        counters = t.builder.value("pto.declare_struct", s=StructType((I64,) * len(_Counter)))
        self._counters = named(counters, setup.result.name_hint)
        for counter in _Counter:
            self._write(t, counter, 0)

    def _check_directions(self) -> None:
        runs = Direction(self.setup.attr("dir_mask"))
        for op in users(self.setup.result):
            produces = op.spec.sync in (QueueUse.CLAIM, QueueUse.PUSH)
            needed = self.outgoing if produces else self.incoming
            if runs not in (needed, Direction.BOTH):
                message = f"this needs a queue {needed.label}, but its queue runs {runs.label}"
                raise op.error("invalid-queue", message, (self.setup, "it is set up here"))

    # The producer

    def where_connected(self, t: Emitter) -> Iterator[None]:
        """Of the two vector cores, only the first is at the end of an unsplit queue."""
        is_shared = self.core is CoreKind.VECTOR and not self._is_alone
        return on_first_vector_core(t) if is_shared and self.setup.attr("nosplit") else t.when(True)

    def claim(self, t: Emitter) -> Index:
        """Waits until the next entry's slot is free. Gives the entry's number."""
        number = self._advance(t, _Counter.CLAIMED)
        for _ in t.when(number > self.slots - 1):
            for _ in t.when((number - self.slots) % self._batch < 1):
                self._signal(t, "wait", self._storing_pipe, self.outgoing, _Signal.CREDIT)
        return number

    def announce(self, t: Emitter) -> None:
        self._signal(t, "set", self._storing_pipe, self.outgoing, _Signal.FILLED)

    def take_last_credits(self, t: Emitter) -> None:
        if QueueUse.PUSH not in self._uses:
            return
        for _ in self.where_connected(t):
            claimed = self._read(t, _Counter.CLAIMED)
            taken = ceil_div(larger(claimed - self.slots, 0), self._batch)
            for _ in t.range(claimed // self._batch, start=taken):
                self._signal(t, "wait", self._storing_pipe, self.outgoing, _Signal.CREDIT)

    # The consumer

    def await_entry(self, t: Emitter) -> Index:
        """Waits until the next entry's slot is filled. Gives the entry's number."""
        self._signal(t, "wait", self._reading_pipe, self.incoming, _Signal.FILLED)
        return self._advance(t, _Counter.POPPED)

    def free(self, t: Emitter) -> None:
        for _ in t.when((self._advance(t, _Counter.FREED) + 1) % self._batch < 1):
            self._signal(t, "set", self._reading_pipe, self.incoming, _Signal.CREDIT)

    def send_owed_credits(self, t: Emitter) -> None:
        """A kernel need not free its last entries, but the producer counts on their credits."""
        if QueueUse.POP not in self._uses or self.loads_tiles:
            return
        sent = self._read(t, _Counter.FREED) // self._batch
        for _ in t.range(self._read(t, _Counter.POPPED) // self._batch, start=sent):
            self._signal(t, "set", self._reading_pipe, self.incoming, _Signal.CREDIT)

    # Flags and counters

    def _signal(self, t: Emitter, verb: str, pipe: Pipe, way: Direction, signal: _Signal) -> None:
        is_second = self.setup.attr("dir_mask") == Direction.BOTH and way is Direction.V2C
        flag = self.setup.attr("flag_base") + is_second * len(_Signal) + signal
        t.emit(f"{verb}_intra_block", pipe=pipe, event_id=flag)
        if self.core is CoreKind.CUBE and not self.setup.attr("nosplit"):
            # The cube core has a set of flags for each vector core.
            t.emit(f"{verb}_intra_block", pipe=pipe, event_id=flag + self._arch.cross_core_flags)

    def _advance(self, t: Emitter, counter: _Counter) -> Index:
        """Gives the count from before."""
        count = self._read(t, counter)
        self._write(t, counter, count + 1)
        return count

    def _read(self, t: Emitter, counter: _Counter) -> Index:
        field = t.builder.value("pto.struct_get", self._counters, path=(counter.value,), value=I64)
        return Index(t, t.converted(field, INDEX))

    def _write(self, t: Emitter, counter: _Counter, count: Size) -> None:
        t.builder.op("pto.struct_set", self._counters, t.integer(count, I64), path=(counter.value,))
