"""Semantic tokens, inlay hints, folding and selection ranges."""

import asyncio
from collections.abc import Iterable

from lsprotocol import types as lsp

from compiler.diagnostics import Span
from pto_ls.analysis import highlighting, outline
from pto_ls.analysis.highlighting import Token
from pto_ls.analysis.inlay_hints import Hint, flag_hints, inlay_hints
from pto_ls.analysis.text.places import nodes_in
from pto_ls.server.open_file import OpenFile
from pto_ls.server.routes import handles
from pto_ls.server.session import Session, outdated

_LEGEND = lsp.SemanticTokensLegend(highlighting.KINDS, highlighting.MODIFIERS)
_STATEMENTS_AT_ONCE = 100


@handles(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
async def all_tokens(ls: Session, params: lsp.SemanticTokensParams) -> dict[str, list[int]]:
    file = ls.file(params)
    return await _tokens(file, Span(0, len(file.buffer.text)))


@handles(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
async def some_tokens(ls: Session, params: lsp.SemanticTokensRangeParams) -> dict[str, list[int]]:
    file = ls.file(params)
    return await _tokens(file, file.span(params.range))


async def _tokens(file: OpenFile, span: Span) -> dict[str, list[int]]:
    """In slices, so that a keystroke or a cancellation can get in between."""
    revision, nodes = file.buffer.revision, nodes_in(file.buffer.document, span)
    rows: list[tuple[int, ...]] = []
    for first in range(0, len(nodes), _STATEMENTS_AT_ONCE):
        for node in nodes[first : first + _STATEMENTS_AT_ONCE]:
            rows += (_row(file, token) for token in highlighting.tokens_of(node))
        await asyncio.sleep(0)
        if file.buffer.revision != revision:
            raise outdated()
    return {"data": _relative(sorted(rows))}


def _row(file: OpenFile, token: Token) -> tuple[int, ...]:
    (start, end), lines = token.span, file.lines
    modifiers = sum(1 << highlighting.MODIFIERS.index(name) for name in token.modifiers)
    return (
        *lines.position(start),
        lines.width(lines.text[start:end]),
        highlighting.KINDS.index(token.kind),
        modifiers,
    )


def _relative(rows: Iterable[tuple[int, ...]]) -> list[int]:
    data: list[int] = []
    last_line = last_column = last_end = 0
    for line, column, length, *style in rows:
        if line > last_line or column >= last_end:  # tokens may not overlap
            data += (line - last_line, column - last_column * (line == last_line), length, *style)
            last_line, last_column, last_end = line, column, column + length
    return data


@handles(lsp.TEXT_DOCUMENT_INLAY_HINT)
async def hints(ls: Session, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
    file = ls.file(params)
    if ls.settings.shows_hints(file.uri, "flags"):
        await ls.settled_unless_refreshed(file, "inlay_hint")
    document, span = file.buffer.document, file.span(params.range)
    flags = flag_hints(document, span, file.buffer.insights, file.lines)
    found = *inlay_hints(document, span), *flags
    return [_hint(file, hint) for hint in found if ls.settings.shows_hints(file.uri, hint.kind)]


def _hint(file: OpenFile, hint: Hint) -> lsp.InlayHint:
    found = lsp.InlayHint(file.position(hint.offset), hint.label)
    if hint.kind == "flags":
        found.tooltip = lsp.MarkupContent(lsp.MarkupKind.Markdown, hint.tooltip)
        found.padding_left, found.padding_right = not hint.is_leading, hint.is_leading
    return found


@handles(lsp.TEXT_DOCUMENT_FOLDING_RANGE)
def folds(ls: Session, params: lsp.FoldingRangeParams) -> list[lsp.FoldingRange]:
    file = ls.file(params)
    found = []
    for spans, kind in (
        (outline.region_folds, None),
        (outline.comment_folds, lsp.FoldingRangeKind.Comment),
    ):
        for (first, _), (last, _) in (
            map(file.lines.position, span) for span in spans(file.buffer.document)
        ):
            if last > first:
                found.append(lsp.FoldingRange(first, last, kind=kind))
    return found


@handles(lsp.TEXT_DOCUMENT_SELECTION_RANGE)
def selections(ls: Session, params: lsp.SelectionRangeParams) -> list[lsp.SelectionRange | None]:
    file = ls.file(params)
    found = []
    for position in params.positions:
        outer = None
        for span in reversed(outline.selections(file.buffer.document, file.offset(position))):
            outer = lsp.SelectionRange(file.range(span), outer)
        found.append(outer)
    return found
