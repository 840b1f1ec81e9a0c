"""Semantic tokens, inlay hints, folding and selection ranges."""

import asyncio

from lsprotocol import types as lsp

from compiler.diagnostics import Span
from pto_ls.analysis import highlighting
from pto_ls.analysis.folding import comment_folds, region_folds
from pto_ls.analysis.inlay_hints import Hint, cost_hints, flag_hints, inlay_hints
from pto_ls.analysis.selection import selections
from pto_ls.server.open_file import OpenFile
from pto_ls.server.routes import handles
from pto_ls.server.session import Session, outdated

_LEGEND = lsp.SemanticTokensLegend(highlighting.KINDS, highlighting.MODIFIERS)
_CHUNKS_AT_ONCE = 200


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
    revision, data = file.buffer.revision, []
    chunks = highlighting.encoded_tokens(file.buffer.document, span, file.lines)
    for count, numbers in enumerate(chunks, 1):
        data += numbers
        if count % _CHUNKS_AT_ONCE == 0:
            await asyncio.sleep(0)
            if file.buffer.revision != revision:
                raise outdated()
    return {"data": data}


@handles(lsp.TEXT_DOCUMENT_INLAY_HINT)
async def hints(ls: Session, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
    file = ls.file(params)
    shows_flags = ls.settings.shows_hints(file.uri, "flags")
    if shows_flags:
        await ls.settled_unless_refreshed(file, "inlay_hint")
    document, span = file.buffer.document, file.span(params.range)
    flags = flag_hints(document, span, file.buffer.insights, file.lines) if shows_flags else ()
    found = *inlay_hints(document, span), *flags, *cost_hints(document, span, file.buffer.costs)
    return [_hint(ls, file, hint) for hint in found if ls.settings.shows_hints(file.uri, hint.kind)]


def _hint(ls: Session, file: OpenFile, hint: Hint) -> lsp.InlayHint:
    found = lsp.InlayHint(file.position(hint.offset), hint.label)
    if hint.tooltip:
        found.tooltip = ls.markup(hint.tooltip)
        found.padding_left, found.padding_right = not hint.is_leading, hint.is_leading
    return found


@handles(lsp.TEXT_DOCUMENT_FOLDING_RANGE)
def folds(ls: Session, params: lsp.FoldingRangeParams) -> list[lsp.FoldingRange]:
    file = ls.file(params)
    document, found = file.buffer.document, []
    comment = lsp.FoldingRangeKind.Comment
    for spans, kind in ((region_folds(document), None), (comment_folds(document), comment)):
        for span in spans:
            first, last = (file.lines.position(offset)[0] for offset in span)
            if last > first:
                found.append(lsp.FoldingRange(first, last, kind=kind))
    return found


@handles(lsp.TEXT_DOCUMENT_SELECTION_RANGE)
def selection_ranges(
    ls: Session, params: lsp.SelectionRangeParams
) -> list[lsp.SelectionRange | None]:
    file = ls.file(params)
    found = []
    for position in params.positions:
        outer = None
        for span in reversed(selections(file.buffer.document, file.offset(position))):
            outer = lsp.SelectionRange(file.range(span), outer)
        found.append(outer)
    return found
