"""A document's structure: its symbols, its calls, what folds, and what a selection grows to."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.attributes import SymbolAttr
from compiler.frontend.document import Document
from compiler.frontend.tree import Block, Node
from pto_ls.analysis.references import symbol_span
from pto_ls.analysis.text.places import block_at, node_at
from pto_ls.analysis.text.targets import target_at

_FUNCTION = re.compile(r"^[ \t]*func\.func\s+(?:(?:private|public|nested)\s+)?@([\w$.]+)", re.M)
_COMMENT_LINES = re.compile(r"(?:^[ \t]*//[^\n]*\n)+[ \t]*//[^\r\n]*", re.M)


class Symbol(NamedTuple):
    name: str
    kind: Literal["module", "function", "region", "tile", "alias"]
    detail: str
    span: Span
    name_span: Span
    children: list["Symbol"]


def symbols(document: Document) -> list[Symbol]:
    found = []
    for program in document.programs:
        aliases = (node for node in program.aliases.values() if "loc(" not in node.statement.text)
        found += [Symbol(n.statement.name, "alias", "", n.span, n.name_span, []) for n in aliases]
        found += _symbols_in(program.top)
    return found


def _symbols_in(block: Block) -> Iterator[Symbol]:
    for node in block.ops:
        inner = [found for blocks in node.regions for b in blocks for found in _symbols_in(b)]
        if node.name == "func.func":
            yield function_symbol(node)._replace(children=inner)
        elif node.name == "builtin.module":
            yield Symbol(node.symbol or "module", "module", "", node.span, node.name_span, inner)
        elif node.regions:
            counters = [
                value.name for blocks in node.regions for b in blocks[:1] for value in b.arguments
            ]
            yield Symbol(
                node.name or "{}", "region", "".join(counters[:1]), node.span, node.name_span, inner
            )
        elif (
            node.name in ("pto.alloc_tile", "pto.alloc_multi_tile")
            and node.results
            and node.results[0].name
        ):
            tile = node.results[0]
            detail = str(tile.fact.type).partition("<")[2].removesuffix(">")
            yield Symbol(tile.name, "tile", detail, node.span, tile.span, [])


def function_symbol(node: Node) -> Symbol:
    signature = str(node.statement.attributes.get("function_type", ""))
    return Symbol(
        node.symbol or "func.func", "function", signature, node.span, symbol_span(node), []
    )


def function_names(text: str) -> Iterator[tuple[str, Span]]:
    """By their look alone, which is fast enough for every file of a workspace."""
    return (
        (found[1], Span(found.start(1) - 1, found.end(1))) for found in _FUNCTION.finditer(text)
    )


class Call(NamedTuple):
    caller: Node
    callee: Node
    span: Span


def function_at(document: Document, offset: int) -> Node | None:
    """The function whose name is at the offset."""
    target = target_at(document, offset)
    meaning = target.meaning if target and target.name[0] == "@" else None
    return meaning if isinstance(meaning, Node) and meaning.name == "func.func" else None


def calls(document: Document) -> Iterator[Call]:
    for node in document.nodes():
        for written in node.statement.written_attributes:
            if isinstance(written.value, SymbolAttr):
                callee = node.lookup(written.value.value)
                caller = next((n for n in node.ancestors() if n.name == "func.func"), None)
                if caller and callee:
                    yield Call(caller, callee, node.locate(written.span))


def region_folds(document: Document) -> Iterator[Span]:
    """From each `{` to the end of the last statement before its `}`."""
    starts = document.pieces.starts
    return (
        Span(starts[opener + 1] - 1, starts[end])
        for opener, end in sorted(document.nesting.ends.items())
    )


def comment_folds(document: Document) -> Iterator[Span]:
    return (Span(*found.span()) for found in _COMMENT_LINES.finditer(document.text))


def selections(document: Document, offset: int) -> list[Span]:
    """Ever larger spans around the offset, each inside the next."""
    text, node = document.text, node_at(document, offset)
    candidates = [Span(0, len(text))]
    if target := target_at(document, offset):
        candidates.append(target.span)
    if node:
        own = [node.statement.name_span, *(span for span, _ in node.statement.terms)]
        candidates += [node.span, *map(node.locate, own), *_brackets(text, node.head_span)]
    block = node.block if node else block_at(document, offset)
    while block:
        if block.ops:
            candidates.append(Span(block.ops[0].span.start, block.ops[-1].span.end))
        candidates += [block.owner.span] if block.owner else []
        block = block.owner.block if block.owner else None
    nested: list[Span] = []
    for span in sorted(set(candidates), key=lambda span: span.end - span.start):
        inner = nested[-1] if nested else Span(offset, offset)
        if span.start <= inner.start and inner.end <= span.end:
            nested.append(span)
    return nested


def _brackets(text: str, span: Span) -> Iterator[Span]:
    opened = []
    for bracket in re.compile(r"[(\[{]|([)\]}])").finditer(text, *span):
        if not bracket[1]:
            opened.append(bracket.start())
        elif opened:
            start = opened.pop()
            yield from (Span(start + 1, bracket.start()), Span(start, bracket.end()))
