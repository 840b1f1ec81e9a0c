"""The second tier of checking: the whole pipeline, for each group of functions."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from compiler.diagnostics import Diagnostic, Severity, errors
from compiler.frontend.document import Document, Program
from compiler.frontend.tree import Node
from compiler.pipeline.driver import compile_program
from compiler.pipeline.groups import function_groups
from compiler.pipeline.manager import Observer
from compiler.pipeline.options import Options
from pto_ls.analysis.checks.checking import internal_error
from pto_ls.analysis.checks.reading import with_options
from pto_ls.analysis.lints import Linter

if TYPE_CHECKING:
    from pto_ls.analysis.views.insights import Fact, Insight
    from pto_ls.analysis.views.recorder import Recorder


class Results(NamedTuple):
    findings: list[Diagnostic]
    insights: "list[Insight[Fact]]"

    def shifted(self, distance: int) -> "Results":
        return Results(
            [found.shifted(distance) for found in self.findings],
            [found.shifted(distance) for found in self.insights],
        )


class PipelineStage:
    """Remembers the groups of the last document, so that only changed ones are compiled again."""

    def __init__(self, recorder: "type[Recorder] | None" = None) -> None:
        """Without a recorder there are only findings, which is all that `--check` needs."""
        self._recorder = recorder
        self._known: dict[Hashable, Results] = {}
        self._surroundings: list[object] = []

    def run(
        self, document: Document, options: Options | Sequence[Options], *observers: Observer
    ) -> Results:
        """If an observer ends this early, the groups that were finished are still remembered."""
        if (surroundings := _surroundings(document)) != self._surroundings:
            self._known, self._surroundings = {}, surroundings
        current = set()
        results = Results([], [])
        for program, chosen in with_options(document, options):
            for group in sound_groups(program):
                start = group[0].unit.offset if group else 0
                # A function that only moved keeps its revision. The offsets within a group matter.
                key = (chosen, *((n, n.unit.revision, n.unit.offset - start) for n in group))
                if key in self._known:
                    own = self._known[key].shifted(start)
                else:
                    own = self._results(program, group, chosen, observers)
                    if group and all(_is_within(group, found) for found in own.findings):
                        self._known[key] = own.shifted(-start)
                current.add(key)
                results.findings.extend(own.findings)
                results.insights.extend(own.insights)
        self._known = {key: found for key, found in self._known.items() if key in current}
        # Each group finds again what is wrong with the module around it.
        return results._replace(findings=list(dict.fromkeys(results.findings)))

    def _results(
        self, program: Program, group: list[Node], options: Options, observers: Sequence[Observer]
    ) -> Results:
        if self._recorder is None:
            return Results(_compile(program, group, options, observers), [])
        recorder = self._recorder()
        return Results(_compile(program, group, options, [*observers, recorder]), recorder.insights)


def _surroundings(document: Document) -> list[object]:
    """What each group is compiled with: the modules, and the declarations and other ops in them."""
    return [
        node.statement.attributes if node.regions else node.statement
        for node in document.outer_nodes()
        if node.statement.spec
    ]


def sound_groups(program: Program) -> list[list[Node]]:
    """The groups that have no error, provided that what lies around them has none."""
    if errors(program.units[0].diagnostics) or program.units[0].is_broken or program.is_excerpt:
        return []
    faults = sorted(found.span.start for found in errors(program.diagnostics))
    groups = function_groups(program) or [[]]
    faulty = {
        node
        for group in groups
        for node in group
        if node.unit.is_broken or _holds_any(node, faults)
    }
    if faults and not faulty:
        return []
    return [group for group in groups if faulty.isdisjoint(group)]


def _holds_any(node: Node, offsets: list[int]) -> bool:
    start, end = node.span
    return bisect_left(offsets, start) < bisect_left(offsets, end)


def _is_within(group: list[Node], found: Diagnostic) -> bool:
    spans = (found.span, *(related.span for related in found.related))
    return all(any(node.span.touches(span.start) for node in group) for span in spans)


def _compile(
    program: Program, group: list[Node], options: Options, observers: Sequence[Observer]
) -> list[Diagnostic]:
    if options.output in ("default", "object"):
        options = replace(options, output="findings")
    try:
        found = compile_program(
            program, options, [*observers, Linter()], only=set(group)
        ).diagnostics
    except Exception as error:  # the other functions are still checked
        return [internal_error(error, group[0].name_span if group else None)]
    # What we cannot compile may be fine for ptoas.
    return [
        replace(f, severity=Severity.INFORMATION) if f.code == "unsupported" else f for f in found
    ]
