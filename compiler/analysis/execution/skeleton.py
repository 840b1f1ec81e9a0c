"""Slices of a program: the ops that decide when certain others run, and what those are given."""

from collections.abc import Callable, Iterable
from itertools import chain

from compiler.analysis.calls import CallGraph
from compiler.analysis.value_flow import merged_in, window_of
from compiler.dialect.interfaces.flow import Call, CountedLoop, yielded
from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.interfaces.signals import CoreFlag, QueueUse, Rendezvous
from compiler.dialect.interfaces.views import Slices
from compiler.dialect.ir import Op, Value, owner, producer

_BETWEEN_CORES = CoreFlag, QueueUse, Rendezvous


def signals_to_cores(op: Op) -> bool:
    return isinstance(op.spec.sync, _BETWEEN_CORES)


OpTest = Callable[[Op], bool]


class Slice:
    """All that must run so that the wanted ops run as they do in the whole program."""

    def __init__(self, calls: CallGraph, is_wanted: OpTest) -> None:
        self.holders: set[Op] = set()  # the wanted ops, those around them, and the calls to them
        self.ops: set[Op] = set()  # the holders, and all that computes what they ask
        self.values: set[Value] = set()
        self._calls = calls
        self._waiting: list[Value] = []
        for function in calls.callees_first():
            for op in calls.ops[function]:
                if is_wanted(op) or calls.callee.get(op) in self.holders:
                    self._hold(op)
        while self._waiting:
            self._need(self._waiting.pop())

    def _hold(self, op: Op) -> None:
        for holder in chain([op], op.ancestors()):
            if holder in self.holders:
                break
            self.holders.add(holder)
            self._run(holder)

    def _run(self, op: Op) -> None:
        """The op must be run, and so must those around it."""
        for each in chain([op], op.ancestors()):
            if each in self.ops:
                break
            self.ops.add(each)
            self._waiting += self._asked_by(each)
            if each.spec.repeats and not isinstance(each.spec.flow, CountedLoop):
                self._waiting += yielded(each.body)

    def _asked_by(self, op: Op) -> Iterable[Value]:
        return CountedLoop.bounds(op) if isinstance(op.spec.flow, CountedLoop) else op.operands

    def _need(self, value: Value) -> None:
        if value in self.values:
            return
        self.values.add(value)
        self._run(op := owner(value))
        self._waiting += merged_in(value)
        if (
            producer(value)
            and isinstance(op.spec.flow, Call)
            and (callee := self._calls.callee.get(op))
        ):
            self._waiting += (v for block in callee.regions[0].blocks for v in yielded(block))


class Skeleton(Slice):
    """The slice that decides which signals pass between the cores."""

    def __init__(self, calls: CallGraph) -> None:
        super().__init__(calls, signals_to_cores)

    def _asked_by(self, op: Op) -> Iterable[Value]:
        if signals_to_cores(op):
            return (value for value in op.operands if is_integer(value.type))
        return super()._asked_by(op)


class SliceWithoutWindows(Slice):
    """Leaves out where in global memory a window lies, which is most of the arithmetic."""

    def _asked_by(self, op: Op) -> Iterable[Value]:
        view = op.spec.view
        if isinstance(view, Slices) and view.sizes and window_of(op.result):
            return op[view.source], *op.all(view.sizes)
        return super()._asked_by(op)
