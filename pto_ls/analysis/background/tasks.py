"""What the server asks of the worker. A task, and what it gives, must be fit to be pickled."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple, TypeVar

from compiler.diagnostics import Diagnostic, Edit, Span
from compiler.dialect.attributes import SymbolAttr
from compiler.pipeline.manager import Observer
from pto_ls.analysis.checks.checking import presented
from pto_ls.analysis.checks.fixing import findings_in, fix_all
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from pto_ls.analysis.checks.reading import Reading
from pto_ls.analysis.checks.unused import unused_values
from pto_ls.analysis.links import statements_from
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.analysis.references import Occurrence, occurrences, symbol_span
from pto_ls.analysis.text.editing import smallest_edit
from pto_ls.analysis.text.lines import Encoding, Lines
from pto_ls.analysis.text.targets import Target
from pto_ls.analysis.views.compiled import CompiledView, compiled_view
from pto_ls.analysis.views.insights import Insights
from pto_ls.analysis.views.memory_map import function_near, memory_map, why_no_function
from pto_ls.analysis.views.memory_picture import picture
from pto_ls.analysis.views.write_flags import flag_edits
from pto_ls.analysis.workspace.records import FunctionRecord
from pto_ls.analysis.workspace.reports import function_records, linked_functions
from pto_ls.configuration import Layer

T = TypeVar("T")


class Work(NamedTuple):
    """What a task works with. Give `watcher` to each compilation: it ends one that is outdated."""

    reading: Reading
    stage: PipelineStage
    watcher: Observer


class LateResults(NamedTuple):
    findings: list[Diagnostic]
    insights: Insights
    functions: list[FunctionRecord]


def late_results(work: Work, encoding: Encoding = "utf-32") -> LateResults:
    document, options, settings, _ = work.reading
    found, insights = work.stage.run(document, options, work.watcher)
    shown = presented(document, [*found, *unused_values(document)], settings)
    functions = function_records(work.reading, Lines(document.text, encoding))
    return LateResults(shown, insights, functions)


def called(function: Callable[[], T], work: Work) -> T:
    return function()


def function_occurrences(name: str, work: Work) -> list[Occurrence]:
    """Where the text names a function that it shares with other files."""
    document = work.reading.document
    nodes = (node for _, node in linked_functions(document) if node.symbol == name)
    targets = (Target(SymbolAttr(name).text, symbol_span(node), node, node) for node in nodes)
    return [found for target in targets for found in occurrences(document, target)]


def generated_statements(names: Collection[str], line: int, work: Work) -> list[Span]:
    return list(statements_from(work.reading.document, names, line))


def every_safe_fix(work: Work) -> list[Edit]:
    text, layers = work.reading.document.text, [Layer("", work.reading.settings)]
    fixed, count = fix_all(text, partial(findings_in, layers=layers, infer=True))
    return [smallest_edit(text, fixed)] if count else []


def written_flags(work: Work) -> list[Edit] | str:
    return flag_edits(work.reading, work.watcher)


def compiled(output: str, work: Work) -> CompiledView:
    return compiled_view(work.reading, output, work.watcher)


class MapView(NamedTuple):
    """A memory map, or why there is none, and the function that it is of."""

    svg: str | None = None
    error: str | None = None
    function: str | None = None
    line: int | None = None  # on which that function starts


def memory_picture(line: int, name: str | None, zoom: int, work: Work) -> MapView:
    document = work.reading.document
    function = function_near(document, line, name)
    if function is None:
        return MapView(error=why_no_function(line, name))
    start, _ = Lines(document.text).position(function.span.start)
    plan = memory_map(work.reading, function, work.watcher)
    if isinstance(plan, str):
        return MapView(None, plan, function.symbol, start)
    return MapView(picture(plan, zoom), None, function.symbol, start)


def refactored(name: str, offset: int, wanted: str, work: Work) -> list[Edit] | str:
    """The edits of a refactoring, or why there are none."""
    from pto_ls.analysis.refactorings.catalog import Refactorings

    try:
        return Refactorings(work.reading, work.watcher).at(name, offset, wanted)
    except RefactoringError as error:
        return str(error)
