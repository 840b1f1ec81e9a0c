"""`diff`: whether two versions of a kernel give the same results, and where they part."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from compiler import diagnostics
from compiler.diagnostics import Span
from compiler.pipeline.options import Backend
from pto_ls.analysis.text.lines import Lines
from pto_ls.api.calls import Source, checked_settings, parse
from pto_ls.api.findings import Finding, presented, refusal, refusing
from pto_ls.api.program import Kernel, Program

if TYPE_CHECKING:
    from compiler.simulator.comparison.results import Tolerance
    from compiler.simulator.machine import Settings
    from pto_ls.api.arguments import Arguments, Given


class Statement(NamedTuple):
    """Where one version parts from the other."""

    line: int  # from 1
    span: Span
    message: str  # what it made, and from what


@dataclass(frozen=True)
class Comparison:
    verdict: str  # "same", "different", or "undecided" if no difference could have shown
    message: str
    in_a: Statement | None
    in_b: Statement | None
    findings_a: list[Finding]  # the warnings and the fault of each run
    findings_b: list[Finding]
    arguments: list[str]  # as `pto-ls run` takes them

    @property
    def same(self) -> bool:
        return self.verdict == "same"

    @property
    def line(self) -> int | None:
        """The line of the first statement of B that differs."""
        return self.in_b.line if self.in_b else None


class Side(NamedTuple):
    """One of the two versions."""

    name: str  # as messages call it
    program: Program
    kernel: Kernel


def diff(
    a: Source,
    b: Source,
    *arguments: "Given",
    kernel: str | None = None,
    named: "Mapping[str, Given] | None" = None,
    blocks: int | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    step_limit: int | None = None,
    races: bool | None = None,
    arch: str | None = None,
    backend: Backend | None = None,
) -> Comparison:
    """What `pto-ls diff` finds. The arguments that are left out are chosen, to suit `a`.

    No array is changed. A text with errors, or a bad launch, raises `CompileError`; a fault in a
    run does not, and is never "the same".
    """
    from compiler.simulator.machine import STEP_LIMIT, Settings
    from pto_ls.api.arguments import choose_arguments

    checked_settings(a, None, arch=arch, backend=backend)
    old, new = parse(a, arch), parse(b, arch)
    first = Side("A", old, kernel_like(old, kernel, new))
    second = Side("B", new, kernel_like(new, kernel, old))
    with refusing(old.document):
        chosen = choose_arguments(first.kernel, arguments, named, seed=seed, blocks=blocks)
    limit = STEP_LIMIT if step_limit is None else step_limit
    settings = Settings(chosen.blocks, limit, backend=backend)
    return compare_sides(first, second, chosen, settings, tolerance_of(rtol, atol), races)


def kernel_like(program: Program, name: str | None, other: Program) -> Kernel:
    """The kernel of that name. If only the other version has the name, this one's only kernel."""

    def is_in(version: Program) -> bool:
        return all(part in version.kernels for part in (name or "").split("+"))

    is_renamed = not is_in(program) and is_in(other) and len(program.entries) == 1
    return program.kernel(None if is_renamed else name)


def tolerance_of(rtol: float | None, atol: float | None) -> "Tolerance | None":
    from compiler.simulator.comparison.results import Tolerance

    if rtol is None and atol is None:
        return None
    tolerance = Tolerance(rtol or 0.0, atol or 0.0)
    if not all(each >= 0 for each in tolerance):
        raise ValueError("`rtol` and `atol` must be 0 or more")
    return tolerance


def compare_sides(
    first: Side,
    second: Side,
    arguments: "Arguments",
    settings: "Settings",
    tolerance: "Tolerance | None" = None,
    races: bool | None = None,
) -> Comparison:
    """`diff`, for kernels and arguments that are chosen already."""
    from compiler.simulator.comparison.divergence import Remark, find_divergence
    from compiler.simulator.comparison.versions import Version, judge, run_pair

    def version(side: Side) -> Version:
        wanted = True if races is None and side.kernel.is_compiled else races
        return Version(side.name, side.kernel.parts, side.kernel.arch, wanted)

    def statement(side: Side, remark: Remark | None) -> Statement | None:
        if remark is None:
            return None
        return Statement(Lines(side.program.document.text).range_of(remark.span)["line"], *remark)

    try:
        old, new = run_pair(version(first), version(second), arguments.values, settings)
    except diagnostics.CompileError as error:
        # The arguments were checked against the first kernel, so it is the second that refuses.
        raise refusal(second.program.document, error.diagnostics) from None
    judgement = judge(old, new, tolerance)
    in_a, in_b = find_divergence(old, new, judgement)
    return Comparison(
        judgement.verdict.value,
        judgement.summary,
        statement(first, in_a),
        statement(second, in_b),
        presented(first.program.document, old.findings),
        presented(second.program.document, new.findings),
        arguments.words,
    )
