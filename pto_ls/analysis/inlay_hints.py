"""Shows the real extents behind `?`, the values of computed indices, and the inserted flags."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.site import CONSTANTS
from compiler.dialect.types import MultiTileType, TileType, ViewType
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.text.markdown import block, sections
from pto_ls.analysis.text.numbers import Number, Numbers, tile_of
from pto_ls.analysis.text.places import nodes_in
from pto_ls.analysis.views.flags import explanation
from pto_ls.analysis.views.insights import CostShare, InsertedFlag, InsightIndex


class Hint(NamedTuple):
    offset: int
    label: str
    kind: Literal["extents", "values", "flags", "costs"]  # each has a setting of this name
    tooltip: str = ""  # Markdown
    is_leading: bool = False  # it belongs to what follows it


def inlay_hints(document: Document, span: Span) -> Iterator[Hint]:
    numbers = Numbers()
    for node in nodes_in(document, span):
        for value in node.results:
            type = value.fact.type
            if isinstance(type, ViewType):
                yield from _extents(value, type.shape, numbers.view_shape(value))
            elif isinstance(type, TileType | MultiTileType):
                yield from _extents(value, tile_of(value).valid, numbers.valid_shape(value))
            elif node.name not in CONSTANTS and (known := numbers.of(value)).constant is not None:
                yield Hint(node.head_span.end, f" = {known}", "values")


def flag_hints(
    document: Document, span: Span, insights: InsightIndex, lines: Lines
) -> Iterator[Hint]:
    for node in nodes_in(document, span):
        for insight in dict.fromkeys(insights.at(node, InsertedFlag)):
            flag = insight.fact
            offset = node.span.end if flag.is_after else node.span.start
            if span.touches(offset):
                tooltip = sections(block(flag.statement), explanation(insight, lines))
                yield Hint(offset, flag.label, "flags", tooltip, is_leading=not flag.is_after)


def cost_hints(document: Document, span: Span, costs: InsightIndex) -> Iterator[Hint]:
    """A share follows the op's name, since the end of a line is often out of sight."""
    for node in nodes_in(document, span):
        offset = (node.head_span if node.regions else node.name_span).end
        for share in costs.about(node, CostShare)[:1]:
            if share.label and span.touches(offset):
                yield Hint(offset, share.label, "costs", share.markdown)


def _extents(
    value: Definition, written: Sequence[int | None], real: Sequence[Number]
) -> Iterator[Hint]:
    if span := value.mention.type_span:
        marks = re.finditer(r"\?", value.node.statement.quote(span))
        hidden = (number for dim, number in zip(written, real, strict=True) if dim is None)
        for mark, number in zip(marks, hidden, strict=False):
            if number.constant is not None:
                yield Hint(value.node.locate(span).start + mark.end(), f"={number}", "extents")
