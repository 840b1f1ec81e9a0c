"""Runs two versions of a kernel, and says whether their results are the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from compiler.chip import Arch
from compiler.diagnostics import CompileError, Diagnostic, errors
from compiler.dialect.ir import Op
from compiler.simulator.arguments import Number
from compiler.simulator.comparison.results import Tally, Tolerance, Written, tally, written_part
from compiler.simulator.launch import has_flags_or_locks, run_kernel
from compiler.simulator.machine.backends import has_instructions
from compiler.simulator.machine.cores import Settings
from compiler.simulator.races import RaceDetector
from compiler.simulator.tensors import Tensor
from compiler.wording import counted, one_of

Values = Mapping[str, Number | Tensor]  # by `%name`, in the order of the parameters
# A run that ends with one of these says nothing about the kernel.
_OUR_LIMITS = ("unsupported", "internal-error", "step-limit")


class Verdict(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    UNDECIDED = "undecided"  # the runs could not have shown a difference


class Version(NamedTuple):
    name: str  # as messages call it
    parts: Sequence[Op]  # one function, or one for each kind of core
    arch: Arch
    races: bool | None = None  # whether to look for them; None if it has flags or locks

    @property
    def has_instructions(self) -> bool:
        *_, module = self.parts[0].ancestors()
        return has_instructions(module)


@dataclass(frozen=True)
class Run:
    version: Version
    values: Values
    settings: Settings
    findings: list[Diagnostic]
    returned: list[object]
    written: dict[str, Written]
    skipped: Sequence[Op] = ()  # the ops that touch memory and never ran

    @property
    def fault(self) -> Diagnostic | None:
        return next(iter(errors(self.findings)), None)


class WrongElement(NamedTuple):
    buffer: str
    position: int  # among the buffer's elements


class Judgement(NamedTuple):
    verdict: Verdict
    summary: str
    tallies: Mapping[str, Tally] = {}  # of each buffer that either run wrote
    wrong: WrongElement | None = None


def fresh(values: Values) -> Values:
    """The values with the tensors as they were before any run."""
    return {name: v.fresh() if isinstance(v, Tensor) else v for name, v in values.items()}


def run_version(version: Version, values: Values, settings: Settings) -> Run:
    """Runs on a copy of `values`. A fault is a finding; only a bad launch raises `CompileError`."""
    values = fresh(values)
    tensors = {name: each for name, each in values.items() if isinstance(each, Tensor)}
    for tensor in tensors.values():
        tensor.log = []
    watched = settings
    if version.races is not False:
        between_pipes = version.races or has_flags_or_locks(version.parts)
        watched = replace(settings, observer=RaceDetector(between_pipes))
    try:
        outcome = run_kernel(version.parts, version.arch, list(values.values()), watched)
    except CompileError as error:
        if error.diagnostics[0].code == "invalid-launch":
            raise
        return Run(version, values, settings, error.diagnostics, [], {})
    written = {name: written_part(tensor) for name, tensor in tensors.items()}
    return Run(
        version, values, settings, outcome.findings, outcome.results, written, outcome.skipped
    )


def run_pair(
    first: Version, second: Version, values: Values, settings: Settings
) -> tuple[Run, Run]:
    """Tile ops that are compared with instructions follow the VPTO back end, unless told."""
    if first.has_instructions or second.has_instructions:
        settings = replace(settings, backend=settings.backend or "vpto")
    return run_version(first, values, settings), run_version(second, values, settings)


def judge(first: Run, second: Run, tolerance: Tolerance | None = None) -> Judgement:
    """Unless a `tolerance` is given, tile ops must give the same bits.

    Instructions may add in another order, so with them floats may differ by rounding.
    """
    for run in (first, second):
        if fault := run.fault:
            is_telling = not (first.fault and second.fault) and fault.code not in _OUR_LIMITS
            summary = f"{run.version.name} does not run to its end: {fault.message}"
            return Judgement(Verdict.DIFFERENT if is_telling else Verdict.UNDECIDED, summary)
    if tolerance is None and not any(run.version.has_instructions for run in (first, second)):
        tolerance = Tolerance()
    tensors = {name: each for name, each in first.values.items() if isinstance(each, Tensor)}
    tallies = {
        name: tally(first.written[name], second.written[name], tensor.element, tolerance)
        for name, tensor in tensors.items()
        if first.written[name].indices.size or second.written[name].indices.size
    }
    if differing := [name for name, each in tallies.items() if each.wrong.size]:
        # A store that is there can be followed back, and one that is missing cannot.
        name = next((n for n in differing if second.written[n].indices.size), differing[0])
        wrong = WrongElement(name, int(tallies[name].wrong[0]))
        counts = (
            f"{tallies[n].wrong.size:,} of {tallies[n].compared:,} written elements of {n}"
            for n in differing
        )
        summary = f"{one_of(counts, 'and')} differ; {_both_values(first, second, wrong)}"
        return Judgement(Verdict.DIFFERENT, summary, tallies, wrong)
    old, new = ([_shown(value) for value in run.returned] for run in (first, second))
    if old != new:
        said = (
            f"{run.version.name} returns {one_of(values, 'and') if values else 'nothing'}"
            for run, values in ((first, old), (second, new))
        )
        return Judgement(Verdict.DIFFERENT, ", but ".join(said), tallies)
    return _agreement(tallies, old, second)


def _shown(returned: object) -> str:
    """A number's shortest text tells it from all others of its type, and any NaN reads `nan`."""
    return str(returned.tolist() if isinstance(returned, np.ndarray) else returned)


def _both_values(first: Run, second: Run, wrong: WrongElement) -> str:
    tensor = first.values[wrong.buffer]
    assert isinstance(tensor, Tensor)
    index = [int(each) for each in np.unravel_index(wrong.position, tensor.shape)]
    old, new = (
        f"{run.written[wrong.buffer].describe(wrong.position, tensor.element)}"
        f" in {run.version.name}"
        for run in (first, second)
    )
    return f"{wrong.buffer}{index} is {old}, but {new}"


def _agreement(tallies: Mapping[str, Tally], returned: Sequence[str], second: Run) -> Judgement:
    """The judgement of two runs that differ in nothing."""
    has_number = any(value.lstrip("-") not in ("nan", "inf") for value in returned)
    if not has_number and not any(each.telling for each in tallies.values()):
        summary = (
            "all that is written is NaN, infinite or computed from never-written memory"
            if tallies
            else "nothing is written"
        )
        return Judgement(Verdict.UNDECIDED, f"{summary} with these arguments", tallies)
    compared = [
        f"{counted(each.compared, 'element')} of {name}" for name, each in tallies.items()
    ] + [counted(len(returned), "returned value")] * bool(returned)
    notes = [f"compared {one_of(compared, 'and')}"]
    if rounded := sum(each.rounded for each in tallies.values()):
        notes.append(f"{rounded:,} agree only within the tolerance")
    if non_finite := sum(each.compared - each.telling for each in tallies.values()):
        notes.append(f"{non_finite:,} are NaN or infinite in both")
    if undefined := sum(each.undefined for each in tallies.values()):
        notes.append(f"left out {undefined:,} computed from never-written memory")
    if second.skipped:
        skipped = counted(len(second.skipped), "statement")
        notes.append(f"these arguments leave {skipped} of {second.version.name} unrun")
    return Judgement(Verdict.SAME, "; ".join(notes), tallies)
