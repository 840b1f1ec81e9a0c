"""The one way in which any part of the compiler reports a problem."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple


class Span(NamedTuple):
    """A half-open range of code point offsets."""

    start: int
    end: int

    def shifted(self, distance: int) -> "Span":
        return Span(self.start + distance, self.end + distance)

    def touches(self, offset: int) -> bool:
        """Whether a cursor at `offset` is inside the span or at one of its ends."""
        return self.start <= offset <= self.end

    def meets(self, other: "Span") -> bool:
        """Whether the two overlap, or one ends where the other starts."""
        return self.start <= other.end and other.start <= self.end


class Severity(StrEnum):
    ERROR = "error"  # the compiler refuses the file
    WARNING = "warning"  # it compiles, and can hang, race or compute garbage
    INFORMATION = "information"
    HINT = "hint"


class Edit(NamedTuple):
    span: Span
    text: str


class Fix(NamedTuple):
    """Edits that cure a problem. A safe fix keeps what the program means."""

    title: str
    edits: tuple[Edit, ...]
    safe: bool = False


class Related(NamedTuple):
    span: Span
    message: str


class SourcePlace(NamedTuple):
    """What a statement's `loc(...)` names: its place in the program that generated the kernel."""

    file: str
    line: int
    column: int

    @property
    def remark(self) -> str:
        """The words that end the message of a finding from this place."""
        return f" (from {self.file}:{self.line}:{self.column})"


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: str
    message: str
    span: Span
    severity: Severity = Severity.ERROR
    related: tuple[Related, ...] = ()
    fixes: tuple[Fix, ...] = ()
    origin: SourcePlace | None = None

    def shifted(self, distance: int) -> "Diagnostic":
        """The same finding after the text that it speaks of has moved."""
        return replace(
            self,
            span=self.span.shifted(distance),
            related=tuple(Related(span.shifted(distance), note) for span, note in self.related),
            fixes=tuple(
                fix._replace(edits=tuple(Edit(s.shifted(distance), t) for s, t in fix.edits))
                for fix in self.fixes
            ),
        )


class CompileError(Exception):
    """The program is refused; `diagnostics` says why."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(list(diagnostics))
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(f"{found.code}: {found.message}" for found in self.diagnostics)


def errors(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [found for found in diagnostics if found.severity is Severity.ERROR]


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one place keep their order."""
    parts = []
    done = 0
    for span, replacement in sorted(edits, key=lambda edit: edit.span):
        parts += [text[done : span.start], replacement]
        done = span.end
    return "".join(parts) + text[done:]
