"""Completion. The text before the cursor says what is wanted, and the best comes first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from pto_ls.analysis.completion import attributes, names, parameters, types
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.text.editing import comments_in
from pto_ls.analysis.text.probing import Expected, Typing, typing_at

_MOST_ITEMS = 100
_RESULTS = re.compile(r"\s*%[\w$.:, %-]+=\s*")


class Completions(NamedTuple):
    span: Span  # what an item replaces
    items: list[Item]
    is_complete: bool


def complete(document: Document, offset: int) -> Completions:
    typing = typing_at(document, offset)
    candidates = () if comments_in(typing.line_before) else _candidates(typing)
    items = list(islice(_matching(candidates, typing.word), _MOST_ITEMS + 1))
    # The editor has closed the string already, and each item brings its own quotes.
    is_in_quotes = typing.word.startswith('"') and typing.line_after.startswith('"')
    span = Span(typing.start, offset + is_in_quotes)
    return Completions(span, items[:_MOST_ITEMS], len(items) <= _MOST_ITEMS)


def _matching(items: Iterable[Item], word: str) -> Iterator[Item]:
    """The items that hold the word's letters in order. The editor ranks them."""
    for item in items:
        remaining = iter(item.label.lower())
        if all(letter in remaining for letter in word.lower()):
            yield item


def _candidates(typing: Typing) -> Iterable[Item]:
    if (inside := parameters.in_angle_brackets(typing)) is not None:
        return inside
    items = _outside_angle_brackets(typing)
    if typing.line_before.endswith((":", "=", ",")):
        return (item._replace(insert=f" {item.insert or item.label}") for item in items)
    return items


def _outside_angle_brackets(typing: Typing) -> Iterable[Item]:
    sigil = typing.word[:1]
    if sigil == "@":
        return names.symbols(typing)
    if sigil == "^":
        return names.labels(typing)
    if (entries := attributes.in_dictionary(typing)) is not None:
        return entries
    expected = typing.expected()
    if sigil == "#":
        return attributes.in_full(typing, expected)
    if sigil != "%" and _RESULTS.fullmatch(typing.line_before):
        return names.ops(typing, has_results=True)
    if sigil != "!" and _starts_statement(typing, expected):
        # A value that starts a statement is being given a new name.
        return () if sigil == "%" else names.ops(typing, has_results=False)
    if sigil == "%":
        return names.values(typing, expected)
    return _continuations(typing, expected)


def _starts_statement(typing: Typing, expected: Sequence[Expected]) -> bool:
    if typing.line_before.strip():
        return False
    if "." in typing.word and not typing.word.startswith("%"):
        return True
    if expected:
        return any(form.is_complete for form in expected)
    return not typing.prefix.rstrip().endswith((",", "(", "[", ":", "->"))


def _continuations(typing: Typing, expected: Sequence[Expected]) -> Iterator[Item]:
    yield from types.from_operands(typing, expected)
    yield from attributes.in_syntax(typing, expected)
    words = dict.fromkeys(word for form in expected for word in form.words if word.isidentifier())
    yield from (Item(word, "keyword") for word in words)
    if not typing.word and any(form.operands and not form.is_complete for form in expected):
        yield from names.values(typing, expected)
    elif types.is_due(typing, expected):
        yield from types.any_type(typing)
