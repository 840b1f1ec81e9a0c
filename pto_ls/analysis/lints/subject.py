"""The function that lints look at, with the analyses that they share."""

from dataclasses import dataclass
from functools import cached_property

from compiler.analysis.contents import Contents
from compiler.analysis.ordering.check import FLAGS_AND_LOCKS, Verdict, check_ordering
from compiler.analysis.ranges import Ranges, ir_ranges
from compiler.analysis.regions import Regions
from compiler.analysis.rehearsal import Rehearsal
from compiler.chip import Arch
from compiler.dialect.ir import Op, Value
from compiler.pipeline.options import Backend, Options


@dataclass
class Subject:
    function: Op
    arch: Arch
    options: Options
    backend: Backend

    @cached_property
    def ops(self) -> list[Op]:
        return self.function.nested()

    @cached_property
    def ranges(self) -> Ranges[Value]:
        return ir_ranges()

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.function, self.arch)

    @cached_property
    def flags_and_locks(self) -> list[Op]:
        return [op for op in self.ops if op.name in FLAGS_AND_LOCKS]

    @property
    def is_unsynchronised(self) -> bool:
        return self.options.sync == "manual" and not self.flags_and_locks

    @cached_property
    def ordering(self) -> Verdict:
        return check_ordering(self.function, self.arch)

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return Rehearsal(self.function, self.arch)

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.rehearsal, self.regions, self.arch)
