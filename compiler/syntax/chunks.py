"""Cuts text into chunks: statements, and the parts of a statement around its regions.

Statements have no terminator, so a chunk ends where the next one starts. White space and comments
belong to the chunk after them, and the chunks joined are the text. Nothing is remembered from one
chunk to the next, so after an edit only the chunks around it are cut again.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter

from compiler.dialect.registry import lookup


class Role(Enum):
    OP = auto()
    CLOSE = auto()  # `}` and the rest of its statement, such as `} else {`
    LABEL = auto()
    ALIAS = auto()
    RESOURCES = auto()  # `{-# ... #-}`
    SEPARATOR = auto()  # `// -----`, or the heading of a dump
    END = auto()  # what follows the last statement


SEPARATOR_LINE = r"//[ ]-----(?://[ ]IR[ ]Dump[ ][^\r\n]*)?"
_SEPARATOR = rf"(?<![^\n\ufeff]){SEPARATOR_LINE}\r?(?![^\n])"
# Groups are repeated as `(?>(...)*)`: Python before 3.11.5 mismatches a possessive group.
_GAP = rf"(?>(?:[\s\ufeff]+|(?!{_SEPARATOR})//[^\r\n]*)*)"
_VALUE = r"%[\w$.-]*+(?:\#\d+|[ ]*:[ ]*\d+\b)?"
_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"'
_NAME = r"[A-Za-z_][\w$.]*+"
_OP_NAME = rf"(?:{_NAME}|{_STRING})"
_PARENTHESES = r"\((?>(?:[^(){}^]++|\((?>(?:[^(){}^]++|\([^(){}^]*+\))*)\))*)\)"

_TOKEN = re.compile(
    rf"""{_GAP}(?:
        (?P<values>{_VALUE}(?>(?:\s*,\s*{_VALUE})*)(?P<equals>\s*=(?P<op>{_GAP}{_OP_NAME})?)?)
      | (?P<alias>[!\#][\w$.]++[ ]*=)
      | (?P<plain>[!\#][\w$.]*+(?:<[^<>%{{}}/"-]*+>)? | ->|[<>]=|[,:=]
            | @{_STRING} | [@\d][\w$.]*+ | \{{[ ]*\}})
      | (?P<resources>\{{-\#(?>(?:{_STRING}|[^"\#]++|(?!\#-\}}).)*)(?:\#-\}})?)
      | (?P<open>[(\[<]) | (?P<shut>[)\]>]) | (?P<brace>\{{) | (?P<unbrace>\}})
      | (?P<dotted>(?:[A-Za-z_]\w*+\.[\w$.]*+|(?:return|module|call|call_indirect)\b(?![$.]))
            (?!\s*[=,]))
      | (?P<word>{_NAME})
      | (?P<generic>"[\w$]+\.[\w$.]+"(?=\s*\())
      | (?P<label>\^[\w$.-]++(?=\s*(?:{_PARENTHESES}\s*)?:))
      | (?P<separator>{_SEPARATOR})
      | (?P<other>{_STRING}|"[^\n]*|\^[\w$.-]*|.)
      | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_ENTRY = re.compile(rf"{_GAP}(?P<word>{_OP_NAME}){_GAP}(?:(?P<more>[=,])|\}})")
_HEAD = re.compile(rf'{_GAP}(?:%[^=]*={_GAP})?"?({_NAME})')
_GOING_ON = ("else", "do", "default")
_ROLES = {
    "unbrace": Role.CLOSE,
    "label": Role.LABEL,
    "alias": Role.ALIAS,
    "resources": Role.RESOURCES,
    "separator": Role.SEPARATOR,
    "end": Role.END,
}


def op_name_in(statement: str) -> str:
    head = _HEAD.match(statement)
    return head[1] if head else ""


class Chunk:
    __slots__ = (
        "flaw",
        "head",
        "is_plain_op",
        "lead",
        "length",
        "opens",
        "role",
        "shapes_tree",
        "text",
    )

    def __init__(self, text: str, role: Role, lead: int, opens: bool, flaw: str = "") -> None:
        self.flaw = flaw  # what is wrong with its braces, if it was cut in spite of them
        self.text = text
        self.length = len(text)
        self.role = role
        self.lead = lead  # the length of the white space and comments in front
        self.opens = opens  # it ends with the `{` of a region
        self.is_plain_op = role is Role.OP and not opens
        self.shapes_tree = opens or role not in (Role.OP, Role.LABEL, Role.ALIAS)
        self.head = op_name_in(text) if opens and role is Role.OP else ""  # of an op with regions

    @property
    def is_dump_heading(self) -> bool:
        return self.role is Role.SEPARATOR and "IR Dump" in self.text[self.lead :]

    @property
    def indent(self) -> int | None:
        """The chunk's column, if it is the first thing on its line."""
        _, newline, before = self.text[: self.lead].rpartition("\n")
        return len(before.expandtabs(4)) if newline or not self.lead else None


# Equal text gives the same object, which makes chunks cheap keys for the caches further on.
chunk_of = lru_cache(maxsize=1 << 15)(Chunk)


def _next_token(text: str, at: int) -> re.Match[str]:
    token = _TOKEN.match(text, at)
    assert token, "the pattern ends with a case for any character"
    return token


def _opens_region(text: str, start: int, before: re.Match[str], after_brace: int) -> bool:
    """Tells `{ scf.yield }` from `{pto.kernel}`. `before` is the token in front of the brace."""
    entry = _ENTRY.match(text, after_brace)
    if not entry:
        following = _next_token(text, after_brace)
        return following.lastgroup not in ("word", "other") or "\n" in following[0]
    word = entry["word"]
    if entry["more"] or word == "return" or lookup(word):
        return not entry["more"]
    # One unknown word: on a line of its own, in an op that has regions, it is an op being typed.
    head = _HEAD.match(text, start)
    spec = lookup("builtin.module" if head[1] == "module" else head[1]) if head else None
    takes_region = spec.regions if spec else before["word"] in _GOING_ON
    return bool(takes_region) and "\n" in text[after_brace : entry.start("word")]


def _cut_one(text: str, start: int) -> Chunk:
    tokens = _TOKEN.finditer(text, start)  # it skips nothing: there is a case for any character
    token = next(tokens)
    kind = token.lastgroup or ""
    role, lead = _ROLES.get(kind, Role.OP), token.start(kind) - start
    if role in (Role.RESOURCES, Role.SEPARATOR, Role.END):
        return chunk_of(token[0], role, lead, False)
    brackets, braces, before = int(kind == "open"), int(kind == "brace"), token
    while True:
        token = next(tokens)
        kind = token.lastgroup or ""
        if kind == "plain" or kind == "word" or (kind == "values" and not token["equals"]):
            pass
        elif kind == "open":
            brackets += 1
        elif kind == "shut":
            brackets = max(brackets - 1, 0)
        elif kind == "brace":
            is_dictionary = braces or before["word"] == "attributes" or before["open"] == "<"
            if not is_dictionary and _opens_region(text, start, before, token.end()):
                return chunk_of(text[start : token.end()], role, lead, True)
            braces += 1
        elif kind == "unbrace" and braces:
            braces -= 1
        elif kind != "other" and (end := _statement_start(text, token, before, brackets, braces)):
            return chunk_of(text[start:end], role, lead, False)
        before = token


def _statement_start(
    text: str, token: re.Match[str], before: re.Match[str], brackets: int, braces: int
) -> int | None:
    """Where the next chunk starts, if it does at this token."""
    kind = token.lastgroup or ""
    if kind in ("unbrace", "resources", "separator", "end"):
        return token.start()
    # A start at the beginning of a line ends any open bracket: the statement before it is broken.
    begins_line = "\n" in text[token.start() : token.start(kind)]
    results = text[token.start(kind) : token.start("equals")] if kind == "values" else ""
    if not begins_line and "\n" in results:  # a list of operands broke off after a comma
        return (
            token.start(kind) + len(results[: results.rindex("\n")].rstrip())
            if token["op"]
            else None
        )
    if (brackets or braces) and not begins_line:
        return None
    if kind == "values":
        half_typed = begins_line and not brackets and before["dotted"] != "scf.for"
        return token.start() if token["op"] or half_typed else None
    if kind == "dotted" and braces and not lookup(token[kind]) and token[kind] != "return":
        return None
    return token.start()


def _cut_from(text: str, start: int) -> Iterator[Chunk]:
    while True:
        chunk = _cut_one(text, start)
        yield chunk
        if chunk.role is Role.END:
            return
        start += chunk.length


class Chunks:
    """A text as chunks. `starts` has one entry more, the length of the text."""

    def __init__(self, text: str, earlier: "Chunks | None" = None) -> None:
        self.text = text
        self.items: Sequence[Chunk] = earlier._recut(text) if earlier else list(_cut_from(text, 0))
        self.starts = starts_of(self.items)

    def regrouped(self, items: Sequence[Chunk]) -> "Chunks":
        """The same text as other chunks. The result cannot be the `earlier` of an edit."""
        other = copy(self)
        other.items, other.starts = items, starts_of(items)
        return other

    def index_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.items)) - 1

    def _recut(self, text: str) -> list[Chunk]:
        same_start, same_end = common_ends(self.text, text)
        growth = len(text) - len(self.text)
        # Where a chunk ends depends on the head of the next one, and that on the one after it.
        first = max(self.index_at(same_start) - 3, 0)
        items, at = list(self.items[:first]), self.starts[first]
        for chunk in _cut_from(text, at):
            items.append(chunk)
            at += chunk.length
            if at > len(text) - same_end and chunk.role is not Role.END:
                old = self.index_at(at - growth)
                if self.starts[old] == at - growth:
                    return [*items, *self.items[old:]]
        return items


def brace_excess(chunks: Iterable[Chunk]) -> int:
    """How many more regions are opened than closed."""
    return sum(chunk.opens - (chunk.role is Role.CLOSE) for chunk in chunks)


def starts_of(chunks: Sequence[Chunk]) -> list[int]:
    """The offset of each chunk, and then that of their end."""
    return list(accumulate(map(attrgetter("length"), chunks), initial=0))


def common_ends(old: str, new: str) -> tuple[int, int]:
    """The lengths of the common start and of the common end, which do not overlap."""
    limit = min(len(old), len(new))
    start = end = 0
    for step in (1 << 16, 1 << 10, 1 << 5, 1):  # slices compare at the speed of memory
        while start + step <= limit and old[start : start + step] == new[start : start + step]:
            start += step
    for step in (1 << 16, 1 << 10, 1 << 5, 1):
        while start + end + step <= limit and (
            old[-end - step : len(old) - end] == new[-end - step : len(new) - end]
        ):
            end += step
    return start, end
