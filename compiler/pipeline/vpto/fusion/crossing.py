"""Which of the ops between the members of a group stay in front of it, and which go behind it.

A wait for the vector pipe stays in front, and a flag that this pipe sets goes behind. No op ever
passes another that is not a member, so each flag still guards at least what it guarded. Since no
wait passes a flag that was set before it, no new deadlock can arise.
"""

from dataclasses import dataclass, field, replace

from compiler.analysis.ordering.signals import drained_by, pipe_named
from compiler.chip import Arch, Pipe
from compiler.dialect.interfaces.signals import PipeFlag
from compiler.dialect.ir import Op, Value
from compiler.pipeline.vpto.fusion.memory import Memory, Traffic
from compiler.pipeline.vpto.fusion.sweeps import UnfusableError

# The scalar pipe issues the vector pipe's work, so a wait of either holds that work up.
_ISSUING = (Pipe.V, Pipe.S, Pipe.ALL)


@dataclass(frozen=True)
class Crossing:
    """The state after some ops of a block, the first of which is a member."""

    members: Traffic
    deferred: tuple[Op, ...] = ()  # what goes behind the group
    behind: Traffic = field(default_factory=Traffic)  # of the deferred ops
    late_values: frozenset[Value] = frozenset()  # their results

    def with_member(self, scope: Op, traffic: Traffic) -> "Crossing":
        if traffic.conflicts_with(self.behind):
            raise UnfusableError("an op between them uses the same memory")
        if self.late_values and any(map(self._needs_late_value, scope.nested())):
            raise UnfusableError("it needs a scalar that is loaded between them")
        return replace(self, members=self.members.joined(traffic))

    def past(self, op: Op, memory: Memory, arch: Arch) -> "Crossing":
        sync, traffic = op.spec.sync, memory.of(op)
        if op.spec.is_pure and not op.regions:
            return self._deferring(op, traffic) if self._needs_late_value(op) else self
        if isinstance(sync, PipeFlag):
            if not sync.is_first and pipe_named(op, sync.target) in _ISSUING:
                if self.deferred:
                    raise UnfusableError("a flag is set between them, and then one is awaited")
                return self
            follows_group = sync.is_first and pipe_named(op, sync.source) in (Pipe.V, Pipe.ALL)
        elif drained_by(op) is Pipe.V:
            follows_group = True
        elif sync or op.regions or op.pipe(arch) in (None, Pipe.V) or not op.effects(arch):
            raise UnfusableError(f"`{op.name}` stands between them")
        else:
            follows_group = traffic.conflicts_with(self.members)
        return self._deferring(op, traffic) if follows_group or self.deferred else self

    def _needs_late_value(self, op: Op) -> bool:
        return not self.late_values.isdisjoint(op.operands)

    def _deferring(self, op: Op, traffic: Traffic) -> "Crossing":
        late = self.late_values.union(op.results)
        return Crossing(self.members, (*self.deferred, op), self.behind.joined(traffic), late)
