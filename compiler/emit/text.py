"""Output that remembers which statement each of its lines came from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from compiler.diagnostics import Span


class Line(NamedTuple):
    text: str
    span: Span | None = None


class Emitted(NamedTuple):
    text: str
    spans: list[Span | None]  # for each line of the text, the statement that it came from

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "Emitted":
        return cls("".join(f"{line.text}\n" for line in lines), [line.span for line in lines])


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
