"""What the pipeline decided about the user's statements, as plain data that can follow edits."""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from compiler.diagnostics import Span
from compiler.dialect.types import VmiMaskType, VmiVectorType
from compiler.frontend.tree import Node


class Totals(NamedTuple):
    """Of a function."""

    summary: str


class Flag(NamedTuple):
    """An inserted flag or barrier. If it has an `order`, the two accesses are the related spans."""

    label: str
    statement: str
    is_after: bool
    section: str | None  # that it stands in directly, written or not
    order: "Order | None"


class Order(NamedTuple):
    hazard: str
    earlier: "Touch"
    later: "Touch"
    is_carried: bool


class Touch(NamedTuple):
    op: str
    pipe: str
    writes: bool
    role: str
    name: str | None


class Placement(NamedTuple):
    """The bytes that the planner gave to an allocation."""

    start: int
    end: int


class ChosenTemplate(NamedTuple):
    name: str
    doc: str


class AssignedLayout(NamedTuple):
    """Of one logical value that the statement defines."""

    name: str | None
    shape: str  # its type, but for what the pipeline fills in
    layout: str
    registers: int


Fact = Totals | Flag | Placement | ChosenTemplate | AssignedLayout
F = TypeVar("F", bound=Fact, covariant=True)


class Insight(NamedTuple, Generic[F]):
    """Only the spans say where; a fact holds no position."""

    span: Span  # the statement, up to its first region
    fact: F
    related: tuple[Span, ...] = ()

    def shifted(self, distance: int) -> "Insight[F]":
        related = tuple(span.shifted(distance) for span in self.related)
        return Insight(self.span.shifted(distance), self.fact, related)


Insights = Sequence[Insight[Fact]]


def of_kind(insights: Insights, kind: type[F]) -> Iterator[Insight[F]]:
    return (Insight(span, fact, rest) for span, fact, rest in insights if isinstance(fact, kind))


def about(insights: Insights, node: Node, kind: type[F]) -> list[F]:
    """There may be several: a helper is compiled once for each call."""
    start = node.span.start
    return [found.fact for found in of_kind(insights, kind) if found.span.start == start]


def logical_shape(type: VmiVectorType | VmiMaskType) -> str:
    return f"{type.lanes}x{type.element if isinstance(type, VmiVectorType) else 'pred'}"
