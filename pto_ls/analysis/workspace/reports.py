"""Checks one file by itself, and notes the functions that tie it to others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler.diagnostics import CompileError, Diagnostic, Span
from compiler.frontend.document import Document, Program
from compiler.frontend.tree import Node
from pto_ls.analysis.checks.checking import Stage, check, internal_error, origin_of, wanted
from pto_ls.analysis.checks.reading import Reading, read
from pto_ls.analysis.references import symbol_span
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.workspace.linking import MISMATCH
from pto_ls.analysis.workspace.records import (
    FileReport,
    FunctionRecord,
    excerpt,
    findings_of,
    findings_on,
    origin_record,
)
from pto_ls.configuration import Layer
from pto_ls.files import Source


def report_on(
    path: str, source: Source, layers: Sequence[Layer], stage: Stage, *, infer: bool = True
) -> FileReport:
    reading, lines = read(source.text, layers, infer=infer), Lines(source.text)
    found = check(reading.document, reading.options, stage, reading.settings)
    if source.is_bytecode:  # no tool could apply edits to it
        found = [replace(finding, fixes=()) for finding in found]
    return {
        "findings": findings_on(path, lines, found),
        "functions": function_records(reading, lines),
    }


def report_of_failure(path: str, error: Exception) -> FileReport:
    found = error.diagnostics if isinstance(error, CompileError) else [internal_error(error)]
    return report_of_findings(path, found)


def report_of_findings(path: str, found: Sequence[Diagnostic]) -> FileReport:
    """The report on a file whose text could not be checked."""
    return {"findings": findings_of(path, "", found), "functions": []}


def linked_functions(document: Document) -> Iterator[tuple[Program, Node]]:
    """The functions that other files can call, and those that the file leaves to other files."""
    functions = [
        (program, node)
        for program in document.programs
        for node in (*program.units[0].nodes, *(unit.nodes[0] for unit in program.units[1:]))
        if node.is_function and node.symbol and "function_type" in node.statement.attributes
    ]
    defined = {node.symbol for _, node in functions if any(node.regions)}
    for program, node in functions:
        visibility = node.statement.attributes.get("sym_visibility")
        is_private = visibility is not None and visibility.plain == "private"
        if not is_private if any(node.regions) else node.symbol not in defined:
            yield program, node


def function_records(reading: Reading, lines: Lines) -> list[FunctionRecord]:
    functions = list(linked_functions(reading.document))
    declared = (symbol_span(node) for _, node in functions if not any(node.regions))
    possible = [Diagnostic(MISMATCH, "", span) for span in declared]
    checked: set[Span] = {f.span for f in wanted(reading.document, possible, reading.settings)}

    def record(program: Program, node: Node) -> FunctionRecord:
        span = symbol_span(node)
        where = lines.range_of(span)
        return {
            **where,
            "name": node.symbol or "",
            "signature": str(node.statement.attributes["function_type"]),
            "has_body": any(node.regions),
            "is_checked": span in checked,
            "source_line": excerpt(lines, where) if span in checked else "",
            "origin": origin_record(origin_of(program, node)),
        }

    return [record(program, node) for program, node in functions]
