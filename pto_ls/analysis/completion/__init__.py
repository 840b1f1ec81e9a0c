"""Completion. The text before the cursor says what is wanted, and the best comes first."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from pto_ls.analysis.completion import attributes, names, types
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.text.editing import STRING_OR_COMMENT, line_start
from pto_ls.analysis.text.probing import expected_after, statement_before, vocabulary_at, word_start

_MOST_ITEMS = 100
_RESULTS = re.compile(r"\s*(%[\w$.:, %-]+=\s*)?")


class Completions(NamedTuple):
    span: Span  # what an item replaces
    items: list[Item]
    is_complete: bool


def complete(document: Document, offset: int) -> Completions:
    text = document.text
    start = word_start(text, offset)
    word, line = text[start:offset], text[line_start(text, start) : start]
    is_comment = any(found[1] for found in STRING_OR_COMMENT.finditer(line))
    candidates = () if is_comment else _candidates(document, start, word, line)
    items = list(islice(_matching(candidates, word), _MOST_ITEMS + 1))
    return Completions(Span(start, offset), items[:_MOST_ITEMS], len(items) <= _MOST_ITEMS)


def _matching(items: Iterable[Item], word: str) -> Iterator[Item]:
    """Those that hold the word's letters in order; the editor ranks by how well."""
    pattern = re.compile("".join(f"[^{re.escape(c)}]*+{re.escape(c)}" for c in word), re.IGNORECASE)
    return (item for item in items if pattern.match(item.label))


def _candidates(document: Document, start: int, word: str, line: str) -> Iterator[Item]:
    node, prefix = statement_before(document, start) or (None, "")
    spec, vocabulary = node.statement.spec if node else None, vocabulary_at(document, start)
    if (inside := types.parameters(prefix)) is not None:
        yield from inside
        return
    if (entries := attributes.in_dictionary(prefix, spec)) is not None:
        yield from entries
        return
    expected = expected_after(prefix, spec, vocabulary) if spec else []
    results = _RESULTS.fullmatch(line)
    is_unfinished = expected and not any(each.is_complete for each in expected)
    if word[:1] == "%" or (
        not word and any(each.operands and not each.is_complete for each in expected)
    ):
        roles = [role for each in expected for role in each.operands]
        yield from names.values(
            document,
            start,
            [spec.operands[role] for role in roles if spec and role in spec.operands],
        )
    elif word[:1] in ("@", "^"):
        yield from names.labels_and_symbols(document, start, word[0])
    elif word[:1] == "#":
        yield from attributes.any_attribute(vocabulary)
    elif results and word[:1] != "!" and (results[1] or not is_unfinished or "." in word):
        yield from names.ops(word, has_results=bool(results[1]))
    elif node and spec:
        yield from types.written_types(document, start, node, prefix, expected, vocabulary)
        yield from attributes.in_syntax(spec, expected, prefix)
        words = dict.fromkeys(w for each in expected for w in each.words if w.isidentifier())
        yield from (Item(keyword, "keyword") for keyword in words)
        if (
            word[:1] == "!"
            or prefix.rstrip().endswith((":", "->", " to"))
            or any(e.types_for for e in expected)
        ):
            yield from types.any_type(node, vocabulary)
    elif word[:1] == "!" or prefix.rstrip().endswith((":", "=")):
        yield from types.any_type(node, vocabulary)
