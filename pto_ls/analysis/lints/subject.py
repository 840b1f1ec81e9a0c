"""The function that lints look at, with the analyses that they share."""

from dataclasses import dataclass
from functools import cached_property

from compiler.analysis.footprints import Footprints
from compiler.analysis.ranges import Ranges, ir_ranges
from compiler.chip import Arch
from compiler.dialect.ir import Op, Value
from compiler.pipeline.options import Options


@dataclass
class Subject:
    function: Op
    arch: Arch
    options: Options

    @cached_property
    def ops(self) -> list[Op]:
        return self.function.nested()

    @cached_property
    def ranges(self) -> Ranges[Value]:
        return ir_ranges()

    @cached_property
    def footprints(self) -> Footprints:
        return Footprints(self.function, self.arch)
