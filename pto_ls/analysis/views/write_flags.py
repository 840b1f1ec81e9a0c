"""Writes the inserted flags and barriers into the source.

    pto.tload ins(%part : !window) outs(%tile : !tile)
    pto.tabs ins(%tile : !tile) outs(%tile : !tile)

becomes

    pto.tload ins(%part : !window) outs(%tile : !tile)
    pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.tabs ins(%tile : !tile) outs(%tile : !tile)

It does the whole file, since a file that has flags of its own is no longer given any.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from compiler.analysis.cores import section_core
from compiler.diagnostics import CompileError, Edit, Span, apply_edits
from compiler.dialect.interfaces.views import Allocates
from compiler.dialect.ir import Op, functions
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.frontend.document import Document
from compiler.pipeline.manager import Compilation, Observer
from compiler.pipeline.options import Options
from pto_ls.analysis.checks.reading import Reading, chips_of
from pto_ls.analysis.text.editing import insert_after, insert_before
from pto_ls.analysis.text.places import node_at
from pto_ls.analysis.views.compiled import compile_all, why_not
from pto_ls.analysis.views.flags import inserted_flags, is_flag_or_barrier, statement_of
from pto_ls.analysis.views.insights import InsertedFlag, Insight, InsightIndex
from pto_ls.analysis.views.occupancy import PLANNED

TITLE = "Write the inserted flags and barriers into the file"

_NO_PLACE = (
    "some flags have no place in the source: they stand inside what one statement becomes, differ"
    " between the calls of a helper, or would change which core runs a function"
)


class _Schedule(Observer):
    """The inserted flags, and what each core runs, in order."""

    def __init__(self) -> None:
        self.flags: list[Insight[InsertedFlag]] = []
        self.steps: list[tuple[str, ...]] = []

    def before(self, name: str, module: Op, compilation: Compilation) -> None:
        for function in functions(module) if name == PLANNED else ():
            self.flags += inserted_flags(function)
            self.steps.append((function.string("sym_name"), function.inherited(KERNEL_KIND)))
            self.steps += (
                (statement_of(op) if is_flag_or_barrier(op) else op.name, *_nesting(op))
                for op in function.nested()
                if not _is_idle(op)
            )


def _nesting(op: Op) -> Iterator[str]:
    return (outer.name for outer in op.ancestors())


def is_offered(document: Document, offset: int, insights: InsightIndex) -> bool:
    """The action is offered beside an inserted flag, and on the head of its function."""
    node = node_at(document, offset)
    if node is None:
        return False
    span = node.span if node.is_function else node.head_span
    return any(insights.within(span, InsertedFlag))


def flag_edits(reading: Reading, *observers: Observer) -> list[Edit] | str:
    """The edits, or why there are none. Their result is compiled, to see that it is the same."""
    document, options = reading.document, reading.options
    try:
        automatic = _schedule(document, options, observers)
    except CompileError as error:
        return why_not(document, error)
    edits = list(_edits(document, automatic.flags))
    written = Document(apply_edits(document.text, edits), chips_of(options))
    try:
        manual = _schedule(written, [replace(each, sync="manual") for each in options], observers)
    except CompileError:
        return _NO_PLACE
    return edits if manual.steps == automatic.steps else _NO_PLACE


def _schedule(
    document: Document, options: Sequence[Options], observers: Sequence[Observer]
) -> _Schedule:
    schedule = _Schedule()
    compile_all(document, options, [*observers, schedule])
    return schedule


def _edits(document: Document, flags: list[Insight[InsertedFlag]]) -> Iterator[Edit]:
    places: dict[tuple[Span, bool], list[InsertedFlag]] = defaultdict(list)
    for span, flag, _ in dict.fromkeys(flags):
        places[span, flag.is_after].append(flag)
    for (span, is_after), batch in places.items():
        if node := node_at(document, span.start):
            insert = insert_after if is_after else insert_before
            has_core = any(outer.spec and outer.spec.section_core for outer in node.ancestors())
            yield insert(document.text, node, _lines(batch, has_core))


def _lines(flags: list[InsertedFlag], has_core: bool) -> Iterator[str]:
    for section, run in groupby(flags, key=lambda flag: flag.section):
        statements = [flag.statement for flag in run]
        if section and not has_core:
            statements = [f"{section} {{", *(f"  {statement}" for statement in statements), "}"]
        yield from statements


def _is_idle(op: Op) -> bool:
    """Whether a flag means the same on either side of the op."""
    return op.spec.is_pure or isinstance(op.spec.view, Allocates) or bool(section_core(op))
