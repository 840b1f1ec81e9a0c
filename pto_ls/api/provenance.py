"""The history of one element of a buffer, on the lines of the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from compiler.diagnostics import Diagnostic
from compiler.simulator.launch import run_kernel
from compiler.simulator.machine import Settings
from compiler.simulator.numerics.elements import dtype_of
from compiler.simulator.provenance.history import history_of, non_finite_finding
from compiler.simulator.provenance.places import unravelled
from pto_ls.analysis.text.lines import Lines
from pto_ls.api.arguments import Arguments
from pto_ls.api.program import Kernel, Program
from pto_ls.flags import UsageError

_ELEMENT = re.compile(r"([^\[\s]+)\s*\[(\s*-?[0-9]{1,18}\s*(?:,\s*-?[0-9]{1,18}\s*)*)\]")


class Cause(NamedTuple):
    """One op behind an element."""

    line: int
    op: str
    result: str  # as "%sum[3, 0] = 7.5"
    sources: list[str]  # what it computed that from
    whereabouts: str  # as "block 1, %i = 3"


@dataclass(frozen=True)
class Why:
    """The store that wrote an element, and then the ops behind it, the latest first."""

    element: str
    causes: list[Cause]
    has_gaps: bool  # further trips through the same ops are left out

    def __str__(self) -> str:
        if not self.causes:
            return f"nothing stored {self.element}: it is as it was before the launch"
        lines, whereabouts = [f"{self.element} comes from:"], ""
        digits = max(len(str(cause.line)) for cause in self.causes)
        width = max(len(cause.op) for cause in self.causes)
        for cause in self.causes:
            if cause.whereabouts != whereabouts:
                whereabouts = cause.whereabouts
                lines.append(f"  ({whereabouts or 'outside the loops'})")
            sources = f"  <-  {', '.join(cause.sources)}" if cause.sources else ""
            lines.append(
                f"  line {cause.line:{digits}}  {cause.op:{width}}  {cause.result}{sources}"
            )
        return "\n".join(lines + ["  and further trips through these lines"] * self.has_gaps)


def element_named(word: str, option: str, arguments: Arguments) -> tuple[str, int]:
    """The buffer and the linear index of `out[3,17]`. One index alone counts through all axes."""
    if not (match := _ELEMENT.fullmatch(word.strip())):
        raise UsageError(f"`{option} {word}` must have the form NAME[INDEX], as in `out[3,17]`")
    name = arguments.buffer_named(match[1], option)
    return name, _linear([int(n) for n in match[2].split(",")], name, arguments.tensors[name].shape)


def _linear(indices: Sequence[int], name: str, shape: tuple[int, ...]) -> int:
    extents = shape if len(indices) > 1 else (prod(shape),)
    size = "x".join(map(str, shape))
    if len(indices) != len(extents):
        raise UsageError(f"{name} is {size}, so it does not take {len(indices)} indices")
    if not all(-n <= index < n for index, n in zip(indices, extents, strict=True)):
        raise UsageError(f"{name} is {size}, and has no element {list(indices)}")
    return sum(at % extents[axis] * prod(extents[axis + 1 :]) for axis, at in enumerate(indices))


@dataclass(frozen=True)
class Rerun:
    """A launch that has run, and runs again to answer a question."""

    program: Program
    kernel: Kernel
    arguments: Arguments
    settings: Settings

    def __call__(self, settings: Settings) -> None:
        values = list(self.arguments.fresh().values.values())
        run_kernel(self.kernel.parts, self.kernel.arch, values, settings)

    def non_finite(self) -> Diagnostic | None:
        return non_finite_finding(self, self.settings)

    def why(self, name: str, index: int) -> Why:
        """Of the element with this linear index in the buffer with this `%name`."""
        tensor, lines = self.arguments.tensors[name], Lines(self.program.document.text)
        history = history_of(name, index * dtype_of(tensor.element).itemsize, self, self.settings)
        causes = [
            Cause(lines.range_of(op.origin.span)["line"], op.name, result, sources, where[2:-1])
            for op, where, result, sources in history.links
        ]
        indices = unravelled(index, tensor.shape)
        return Why(f"{name}{indices}", causes, history.has_gaps)
