"""Diagnostics as the Python API gives them: with lines and columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from compiler import diagnostics
from compiler.diagnostics import Diagnostic, Span
from compiler.frontend.document import Document
from pto_ls.analysis.checks import checking
from pto_ls.analysis.text.lines import Lines
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from pto_ls.api.arguments import Arguments
    from pto_ls.api.provenance import Rerun, Why


@dataclass(frozen=True, kw_only=True)
class Finding(Diagnostic):
    """Lines and columns count from 1, in code points; the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        is_placed = self.span != Span(0, 0)  # else it is about the whole file or launch
        place = f"line {self.line}, column {self.column}: " if is_placed else ""
        return f"{place}{self.code}: {self.message}"


class CompileError(diagnostics.CompileError):
    """The program is refused, or its run has a fault."""

    diagnostics: list[Finding]  # type: ignore[assignment]

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Findings(list[Finding]):
    """The warnings of a run, and what else it gave."""

    counts: Counter[str]  # how often each op was executed, by name
    results: list[object]  # what the function returned
    written: list[str]  # the parameters whose buffers were written, as `%name`
    arguments: "Arguments"  # those given and those chosen, as the run left them
    rerun: "Rerun"

    def why(self, element: str) -> "Why":
        """The ops and values behind an element such as `out[3,17]`. The kernel runs again."""
        from pto_ls.api.provenance import element_named

        try:
            name, index = element_named(element, "why", self.arguments)
        except UsageError as error:
            raise ValueError(str(error)) from None
        return self.rerun.why(name, index)


def placed(text: str, found: Iterable[Diagnostic]) -> list[Finding]:
    found = list(found)
    lines, names = Lines(text if found else ""), [field.name for field in fields(Diagnostic)]
    return [
        Finding(*(getattr(each, name) for name in names), **lines.range_of(each.span))
        for each in found
    ]


def presented(document: Document, found: Iterable[Diagnostic]) -> list[Finding]:
    return placed(document.text, (checking.amended(document, each) for each in found))


def refusal(document: Document, found: Iterable[Diagnostic]) -> CompileError:
    return CompileError(presented(document, found))


@contextmanager
def refusing(document: Document) -> Iterator[None]:
    """Gives the compiler's errors the lines and columns that they have in this document."""
    try:
        yield
    except diagnostics.CompileError as error:
        raise refusal(document, error.diagnostics) from None
