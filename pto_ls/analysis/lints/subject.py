"""The function that lints look at, with the analyses that they share."""

from dataclasses import dataclass
from functools import cached_property

from compiler.analysis.calls import CallGraph
from compiler.analysis.ordering.check import Verdict, check_ordering
from compiler.analysis.ordering.gaps import Gaps
from compiler.analysis.ordering.signals import FLAGS_AND_LOCKS
from compiler.analysis.ranges import Ranges, ir_ranges
from compiler.analysis.regions import Regions
from compiler.analysis.rehearsal.contents import Contents
from compiler.analysis.rehearsal.run import Rehearsal
from compiler.chip import Arch
from compiler.dialect.ir import Op, Value
from compiler.pipeline.options import Backend, Options
from compiler.pipeline.shared.queues.ends import Reservations, queues_of


@dataclass
class Surroundings:
    """What the functions of one module share."""

    module: Op
    arch: Arch

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self.module)

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps(self.calls, self.arch)

    @cached_property
    def queue_ends(self) -> dict[Op, list[Op]]:
        """For each end of a queue, all the ends of that queue."""
        queues = queues_of(self.module, Reservations(self.module))
        return {end: ends for ends in queues for end in ends}


@dataclass
class Subject:
    function: Op
    surroundings: Surroundings
    options: Options
    backend: Backend

    @property
    def arch(self) -> Arch:
        return self.surroundings.arch

    @property
    def is_called(self) -> bool:
        return self.function in self.surroundings.calls.called

    @cached_property
    def ops(self) -> list[Op]:
        return self.function.nested()

    @cached_property
    def ranges(self) -> Ranges[Value]:
        return ir_ranges()

    @cached_property
    def flags_and_locks(self) -> list[Op]:
        return [op for op in self.ops if op.name in FLAGS_AND_LOCKS]

    @property
    def is_unsynchronised(self) -> bool:
        return self.options.sync == "manual" and not self.flags_and_locks

    @cached_property
    def ordering(self) -> Verdict:
        return check_ordering(self.function, self.surroundings.gaps)

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return Rehearsal(self.function, self.arch)

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.rehearsal, Regions(self.function, self.arch))
