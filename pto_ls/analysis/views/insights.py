"""What the pipeline decided about the user's statements, as plain data that can follow edits."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from compiler.diagnostics import Edit, Span
from compiler.dialect.types import VmiMaskType, VmiVectorType
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import moved_span


class Totals(NamedTuple):
    """A function's use of memory, flags and barriers, and whether it is proved, in one line."""

    summary: str


class InsertedFlag(NamedTuple):
    """An inserted flag or barrier. If it has an `order`, the two accesses are the related spans."""

    label: str
    statement: str
    is_after: bool
    section: str | None  # that it stands in directly, written or not
    order: "AccessOrder | None"


class AccessOrder(NamedTuple):
    hazard: str
    earlier: "OrderedAccess"
    later: "OrderedAccess"
    is_carried: bool


class OrderedAccess(NamedTuple):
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


class Fusion(NamedTuple):
    """What became of a tile op under `--enable-op-fusion`. Other ops are given by their names."""

    loop_mates: Sequence[str]
    scope_mates: Sequence[str]
    is_stored: bool
    obstacle: str


class AssignedLayout(NamedTuple):
    """The layout that was chosen for a logical value that the statement defines."""

    name: str | None
    shape: str  # its type, but for what the pipeline fills in
    layout: str
    registers: int


class CostLens(NamedTuple):
    """A kernel's estimate, or advice on a statement, in one line."""

    summary: str


class CostShare(NamedTuple):
    """What the profiler found about a statement."""

    label: str  # empty if it adds next to nothing to the time
    markdown: str


Fact = (
    CostLens
    | CostShare
    | Totals
    | InsertedFlag
    | Placement
    | ChosenTemplate
    | Fusion
    | AssignedLayout
)
F = TypeVar("F", bound=Fact, covariant=True)


class Insight(NamedTuple, Generic[F]):
    """A fact that compiling found out about a statement. Only the spans hold positions."""

    span: Span  # the statement, up to its first region
    fact: F
    related: tuple[Span, ...] = ()

    def shifted(self, distance: int) -> "Insight[F]":
        related = tuple(span.shifted(distance) for span in self.related)
        return Insight(self.span.shifted(distance), self.fact, related)


Insights = Sequence[Insight[Fact]]


def of_kind(insights: Insights, kind: type[F]) -> Iterator[Insight[F]]:
    return (Insight(span, fact, rest) for span, fact, rest in insights if isinstance(fact, kind))


class InsightIndex:
    """Finds insights by their place, in a text that may have been edited since.

    A file can have thousands, so an insight is moved only when it is asked for.
    """

    def __init__(self, insights: Insights = ()) -> None:
        self._by_kind: dict[type, list[Insight[Any]]] = defaultdict(list)
        for insight in sorted(insights, key=lambda insight: insight.span.start):
            self._by_kind[type(insight.fact)].append(insight)
        self._edits: list[Edit] = []

    @property
    def is_empty(self) -> bool:
        return not any(self._by_kind.values())

    def follow(self, edit: Edit) -> None:
        self._edits.append(edit)

    def is_same(self, other: "InsightIndex") -> bool:
        """Never after an edit: finding out would cost more than showing them again."""
        unedited = not self._edits and not other._edits
        return unedited and all(
            self._by_kind[kind] == other._by_kind[kind]
            for kind in {*self._by_kind, *other._by_kind}
        )

    def of_kind(self, kind: type[F]) -> Iterator[Insight[F]]:
        return self._moved(self._by_kind[kind])

    def within(self, span: Span, kind: type[F]) -> Iterator[Insight[F]]:
        """The insights whose statements start in the span, or at its end."""
        insights = self._by_kind[kind]
        first = bisect_left(insights, span.start, key=self._start_now)
        stop = bisect_right(insights, span.end, lo=first, key=self._start_now)
        return self._moved(insights[first:stop])

    def at(self, node: Node, kind: type[F]) -> Iterator[Insight[F]]:
        """The insights at a node. A helper has several, as it is compiled once for each call."""
        start = node.span.start
        return self.within(Span(start, start), kind)

    def about(self, node: Node, kind: type[F]) -> list[F]:
        return list(dict.fromkeys(insight.fact for insight in self.at(node, kind)))

    def _start_now(self, insight: Insight[F]) -> int:
        offset = insight.span.start
        for (start, end), text in self._edits:
            offset = offset + len(text) - (end - start) if end <= offset else min(offset, start)
        return offset

    def _moved(self, insights: Iterable[Insight[F]]) -> Iterator[Insight[F]]:
        """The insights at their new positions, without those that lost a statement."""
        for span, fact, related in insights:
            spans = [span, *related]
            for edit in self._edits:
                spans = [new for old in spans if (new := moved_span(old, edit))]
            if len(spans) > len(related):
                yield Insight(spans[0], fact, tuple(spans[1:]))


def logical_shape(type: VmiVectorType | VmiMaskType) -> str:
    return f"{type.lanes}x{type.element if isinstance(type, VmiVectorType) else 'pred'}"
