"""The second tier of checking: the whole pipeline, for each group of functions."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import replace

from compiler.diagnostics import Diagnostic, Severity, errors
from compiler.frontend.document import Document, Program
from compiler.frontend.tree import Node
from compiler.pipeline.driver import compile_program
from compiler.pipeline.groups import function_groups
from compiler.pipeline.manager import Observer
from compiler.pipeline.options import Options
from pto_ls.analysis.checking import internal_error
from pto_ls.analysis.lints import Linter


class PipelineStage:
    """Remembers the groups of the last document, so that only changed ones are compiled again."""

    def __init__(self) -> None:
        self._known: dict[Hashable, list[Diagnostic]] = {}

    def findings(
        self, document: Document, options: Options, *observers: Observer
    ) -> list[Diagnostic]:
        """If an observer ends this early, the groups that were finished are still remembered."""
        current = set()
        findings: list[Diagnostic] = []
        for program in document.programs:
            for group in sound_groups(program):
                start = group[0].unit.offset if group else 0
                # A function that only moved keeps its node. The offsets within a group matter.
                key = (options, *((node, node.unit.offset - start) for node in group))
                found = self._known.get(key)
                if found is None:
                    found = [
                        f.shifted(-start) for f in _compile(program, group, options, observers)
                    ]
                    if group and all(_is_within(group, f.shifted(start)) for f in found):
                        self._known[key] = found
                current.add(key)
                findings += (finding.shifted(start) for finding in found)
        self._known = {key: found for key, found in self._known.items() if key in current}
        return findings


def sound_groups(program: Program) -> list[list[Node]]:
    """The groups that have no error, provided that what lies around them has none."""
    if errors(program.units[0].diagnostics) or program.units[0].is_broken:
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
    if options.output == "default":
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
