"""Finds accesses of one vector scope that meet in UB with no `pto.mem_bar` between them.

The vector unit runs its loads and stores out of order. Only a barrier, or a register that carries
data from a load to a store, keeps two in order. `--check` and the simulator share this judge.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Set
from typing import Generic, NamedTuple, TypeVar

from compiler.analysis.ordering.faults import Occurrence
from compiler.analysis.value_flow import merged_in
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op, Value, producer
from compiler.dialect.types import ALIGN, space_of
from compiler.dialect.vpto.barriers import HAZARDS, AccessClass, ClassPair, access_class, kind_for
from compiler.dialect.vpto.vector.stream_rules import StreamRole

Bytes = TypeVar("Bytes")
_LOOK_BACK = 64  # of the earlier accesses of each class
_LARGEST_SLICE = 256  # of the values from which a store's data is computed


def loads_behind(store: Op, *, on_every_path: bool) -> Set[Op]:
    """The loads for whose data a store has to wait."""
    waiting, loads = list(store.operands), set[Op]()
    seen = set(waiting)
    while waiting and len(seen) < _LARGEST_SLICE:
        value = waiting.pop()
        if space_of(value.type) or value.type is ALIGN:
            continue  # neither waits for data
        op, sources = producer(value), list[Value]()
        if op and access_class(op):
            loads.add(op)
            # An unaligned load also takes bytes that the op before it in its stream has read.
            earlier = (producer(each) for each in op.operands if each.type is ALIGN)
            loads.update(filter(None, earlier))
        elif op and op.spec.is_pure and not op.regions:
            sources += op.operands
        elif not on_every_path:
            sources += merged_in(value)
        waiting += (source for source in sources if source not in seen)
        seen.update(sources)
    return loads


class Streams:
    """The state of an unaligned stream passes from each op to the next, and keeps them in order."""

    def __init__(self) -> None:
        self._starts: dict[Value, Value] = {}

    def are_one(self, first: Op, second: Op) -> bool:
        start = self._start_of(first)
        return start is not None and start is self._start_of(second)

    def _start_of(self, op: Op) -> Value | None:
        chain: dict[Value, None] = {}
        state = _state_taken_by(op)
        while state and state not in self._starts and state not in chain:
            chain[state] = None
            maker = producer(state)
            state = (maker and _state_taken_by(maker)) or next(iter(merged_in(state)), state)
        if state:
            self._starts.update(dict.fromkeys(chain, self._starts.get(state, state)))
        return state and self._starts[state]


def _state_taken_by(op: Op) -> Value | None:
    role = op.spec.fact(StreamRole)
    return op[role.takes] if role and role.takes else None


class Hazard(NamedTuple):
    earlier: Occurrence
    later: Occurrence
    pair: ClassPair
    place: str

    @property
    def barrier(self) -> str:
        return f'pto.mem_bar "{kind_for(self.pair)}"'

    def finding(self) -> Diagnostic:
        first, second = self.pair
        message = (
            f"this {second.noun} can overtake an earlier {first.noun} of {self.place} in the same "
            f"vector scope{self.later.witness}; put `{self.barrier}` between them"
        )
        other = self.earlier.op, f"the earlier {first.noun}{self.earlier.witness}"
        return self.later.op.finding(
            "sync-memory-barrier", message, other, severity=Severity.WARNING
        )


class _Pending(NamedTuple, Generic[Bytes]):
    time: int
    at: Occurrence
    touched: Bytes


class ScopeOrder(Generic[Bytes]):
    """Is told, in program order, what the vector scopes of one core do."""

    def __init__(self, first_shared: Callable[[Bytes, Bytes], str | None]) -> None:
        self.hazards: dict[Op, Hazard] = {}  # by the later op
        self._first_shared = first_shared
        self._streams = Streams()
        self._time = 0
        self._pending: dict[AccessClass, deque[_Pending[Bytes]]]
        self._pending = defaultdict(lambda: deque(maxlen=_LOOK_BACK))
        self._fenced: dict[ClassPair, int] = defaultdict(int)  # up to when
        self._awaited: dict[Op, int] = {}  # up to when each load last waited for stores
        self._loads_behind: dict[Op, Set[Op]] = {}

    def start_scope(self) -> None:
        self._pending.clear()

    def fence(self, pairs: Iterable[ClassPair]) -> None:
        self._fenced.update(dict.fromkeys(pairs, self._time))

    def access(self, at: Occurrence, own: AccessClass, touched: Bytes) -> None:
        op = at.op
        if own.is_store and op not in self._loads_behind:
            self._loads_behind[op] = loads_behind(op, on_every_path=False)
        sources = self._loads_behind.get(op, frozenset())
        # What a load waited for is also over before a store of its data.
        relayed = max((self._awaited.get(load, 0) for load in sources), default=0)
        for pair in (pair for pair in HAZARDS if pair[1] is own):
            for earlier in reversed(self._pending[pair[0]]):
                if earlier.time <= max(self._fenced[pair], relayed):
                    break
                # One instruction's stores land in order; kernels that overlap them rely on that.
                if (other := earlier.at.op) is op or other in sources:
                    continue
                place = self._first_shared(earlier.touched, touched)
                if place and not self._streams.are_one(other, op):
                    self.hazards.setdefault(op, Hazard(earlier.at, at, pair, place))
                    self.fence([pair])  # as the cure does, so that one mistake is one finding
                    break
        if not own.is_store:
            self._awaited[op] = self._fenced[AccessClass.VECTOR_STORE, own]
        self._time += 1
        self._pending[own].append(_Pending(self._time, at, touched))
