"""What the server asks of the worker that profiles. Only that worker loads the profiler."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from compiler.diagnostics import CompileError, Span
from compiler.frontend.tree import Node
from compiler.wording import counted
from pto_ls.analysis.background.tasks import Work
from pto_ls.analysis.kernels import launchable
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.views.insights import Fact, Insight
from pto_ls.analysis.views.memory_map import function_near, why_no_function
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from pto_ls.analysis.profile.report import Report

_MOST_KERNELS = 16  # of one file, that are profiled unasked
_MOST_NUMBERS_NAMED = 3


class Costs(NamedTuple):
    insights: list[Insight[Fact]]
    advice: list[Advice]


class Remark(NamedTuple):
    heading: str
    text: str


class TimelineView(NamedTuple):
    """A timeline, or why there is none, and the function that it is of."""

    svg: str | None = None
    error: str | None = None
    function: str | None = None
    line: int | None = None  # on which that function starts
    remarks: Sequence[Remark] = ()


def costs(with_advice: bool, work: Work) -> Costs | None:
    """None while the text has an error. A kernel that cannot be launched is left out."""
    from pto_ls.analysis.profile.annotations import advice_hover, advice_lens, annotations

    document, found = work.reading.document, Costs([], [])
    if document.obstacles:
        return None
    covered: set[Span] = set()
    for function in list(launchable(document))[:_MOST_KERNELS]:
        with suppress(CompileError, UsageError):
            if function.head_span not in covered:  # as the other half of a mixed kernel
                report, launch = _profile(function, work)
                covered.update(report.profile.statements)
                if report.profile.bottleneck:
                    found.insights.extend(annotations(report, function.head_span, launch))
                    found.advice.extend(report.advice if with_advice else ())
    found.insights.extend([*map(advice_lens, found.advice), *map(advice_hover, found.advice)])
    return found


def timeline(line: int, name: str | None, zoom: int, work: Work) -> TimelineView:
    from pto_ls.analysis.profile.annotations import source_line_total
    from pto_ls.analysis.profile.text import notes

    document = work.reading.document
    if not (function := function_near(document, line, name)):
        return TimelineView(error=why_no_function(line, name))
    start, _ = Lines(document.text).position(function.span.start)
    view = TimelineView(function=function.symbol, line=start)
    if document.obstacles:
        return view._replace(error=f"the file has an error: {document.obstacles[0].message}")
    try:
        report, launch = _profile(function, work)
    except CompileError as error:
        return view._replace(error=error.diagnostics[0].message)
    except UsageError as error:
        return view._replace(error=str(error))
    remarks = [
        Remark("By source line", f"{each.file}:{each.line}: {source_line_total(report, each)}")
        for each in sorted(report.source_lines, key=lambda each: (-each.critical, -each.cycles))
    ]
    said = [*[f"estimated {launch}"] * bool(launch), *notes(report)]
    remarks += (Remark("Notes", note.removeprefix("note: ")) for note in said)
    return view._replace(svg=report.picture(zoom), remarks=remarks)


def _profile(function: Node, work: Work) -> tuple["Report", str]:
    """The report on a launch with chosen arguments, and the numbers among those in words."""
    from pto_ls.api.arguments import choose_arguments
    from pto_ls.api.profiling import profile_launch
    from pto_ls.api.program import Program

    document = work.reading.document
    program = Program(document)
    kernel = program.kernel(function.symbol)
    if kernel.part is not document.program_at(function.span.start):
        raise UsageError(f"an earlier part of the file also has a `@{function.symbol}`")
    options = work.reading.options[document.programs.index(kernel.part)]
    sync = None if options.sync == "manual" else options.sync
    arguments = choose_arguments(kernel)
    report = profile_launch(program, kernel, arguments, sync, options.backend, [work.watcher])
    numbers = [f"{name} = {n}" for name, n in arguments.values.items() if isinstance(n, Integral)]
    if len(numbers) > _MOST_NUMBERS_NAMED:
        numbers[_MOST_NUMBERS_NAMED:] = ["..."]
    numbers += [counted(arguments.blocks, "block")] * (arguments.blocks > 1)
    return report, f"for {', '.join(numbers)}" if numbers else ""
