"""What a selection grows to: a name, brackets, its statement, its block, and so on outwards."""

import re
from collections.abc import Iterator

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from pto_ls.analysis.text.places import block_at, node_at
from pto_ls.analysis.text.targets import target_at

_BRACKET = re.compile(r"[(\[{]|(?P<closer>[)\]}])")


def selections(document: Document, offset: int) -> list[Span]:
    """Ever larger spans around the offset, each inside the next."""
    nested: list[Span] = []
    for span in sorted(set(_candidates(document, offset)), key=lambda span: span.end - span.start):
        inner = nested[-1] if nested else Span(offset, offset)
        if span.start <= inner.start and inner.end <= span.end:
            nested.append(span)
    return nested


def _candidates(document: Document, offset: int) -> Iterator[Span]:
    if target := target_at(document, offset):
        yield target.span
    if node := node_at(document, offset):
        yield from (node.span, node.name_span)
        yield from (node.locate(span) for span, _ in node.statement.terms)
        yield from _brackets(document.text, node.head_span)
    block = node.block if node else block_at(document, offset)
    while block:
        if block.ops:
            yield Span(block.ops[0].span.start, block.ops[-1].span.end)
        if block.owner:
            yield block.owner.span
        block = block.owner.block if block.owner else None
    yield Span(0, len(document.text))


def _brackets(text: str, span: Span) -> Iterator[Span]:
    """Each pair, without and with the brackets themselves."""
    opened = []
    for bracket in _BRACKET.finditer(text, *span):
        if not bracket["closer"]:
            opened.append(bracket.start())
        elif opened:
            start = opened.pop()
            yield from (Span(start + 1, bracket.start()), Span(start, bracket.end()))
