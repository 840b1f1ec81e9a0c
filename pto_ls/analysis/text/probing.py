"""Reads a statement up to the cursor, to learn what its format allows next."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.dialect.spec import OpSpec
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.syntax import grammar
from compiler.syntax.cursor import END, Cursor, MismatchError
from compiler.syntax.elements import Concatenation
from compiler.syntax.formats import forms_of
from compiler.syntax.grammar import SyntaxFaultError
from compiler.syntax.statement import Mention
from compiler.syntax.terms import BrokenAliasError, Vocabulary
from compiler.targets import DEFAULT_ARCH
from pto_ls.analysis.text.editing import line_start
from pto_ls.analysis.text.places import chunk_before, owner_of_chunk

_WORD = re.compile(r'(?:[%^][\w$.-]*|[@!#"]?[\w$.]*)\Z')
_LONGEST_WORD = 200


@dataclass
class Expected:
    """What may follow in one of the op's forms."""

    form: int
    written: Sequence[Mention]  # the operands so far
    is_complete: bool = False  # the statement may end here
    words: list[str] = field(default_factory=list)  # the last is the one that is not optional
    operands: list[str] = field(default_factory=list)  # by their roles
    attributes: list[str] = field(default_factory=list)
    types_for: Sequence[Mention] = ()  # one type, for all of these


class Typing(NamedTuple):
    """The word that ends at the cursor, and what precedes it."""

    document: Document
    start: int  # of the word, with its sigil or opening quote
    word: str
    node: Node | None  # the statement that the word is in or follows
    prefix: str  # that statement, up to the word
    vocabulary: Vocabulary

    @property
    def spec(self) -> OpSpec | None:
        return self.node.statement.spec if self.node else None

    @property
    def line_before(self) -> str:
        return self.document.text[line_start(self.document.text, self.start) : self.start]

    @property
    def line_after(self) -> str:
        text, cursor = self.document.text, self.start + len(self.word)
        end = text.find("\n", cursor)
        return text[cursor:] if end < 0 else text[cursor:end]

    def callee(self) -> Node | None:
        """If this is a call: the function that it names."""
        name, opened, _ = self.prefix.partition("@")[2].partition("(")
        if self.node and self.node.is_call and opened:
            return self.node.lookup(name.strip().strip('"'))
        return None

    def expected(self, more: str = "") -> list[Expected]:
        """What may come next, in each form of the op that starts with the prefix and `more`."""
        spec, text = self.spec, self.prefix + more
        if self.node is None or spec is None or self.start < self.node.name_span.end:
            return []
        name_start = self.node.name_span.start - self.node.head_span.start
        try:
            tokens = list(grammar.words(text, name_start))
            found = (
                _Probe(text, tokens, self.vocabulary).expected_in(spec, number, form)
                for number, form in enumerate(forms_of(spec))
            )
            return list(filter(None, found))
        except (SyntaxFaultError, BrokenAliasError):
            return []


def typing_at(document: Document, offset: int) -> Typing:
    text = document.text
    start = _word_start(text, offset)
    node = _statement_before(document, start)
    prefix = text[node.head_span.start : start] if node else ""
    return Typing(document, start, text[start:offset], node, prefix, vocabulary_at(document, start))


def _word_start(text: str, offset: int) -> int:
    line = text[line_start(text, offset) : offset]
    word = _WORD.search(line[-_LONGEST_WORD:])
    assert word, "it may be empty"
    closes_string = word[0].startswith('"') and line.count('"') % 2 == 0
    return offset - len(word[0]) + closes_string


def _statement_before(document: Document, offset: int) -> Node | None:
    chunk = chunk_before(document, offset)
    node = owner_of_chunk(document, chunk)
    if node is None or node.head_span.start > offset:
        return None
    # A `{` that is followed by a line break is taken for a region, until something is typed.
    spec = node.statement.spec
    if document.chunks.items[chunk].opens and spec and not spec.regions:
        return node
    has_regions = len(node.parts) > 1 or document.chunks.items[chunk].opens
    return None if has_regions and offset >= node.head_span.end else node


def vocabulary_at(document: Document, offset: int) -> Vocabulary:
    program = document.program_at(offset)
    aliases = program.aliases.items() if program else ()
    meanings = {name: node.statement.attributes.get("value") for name, node in aliases}
    return Vocabulary(program.arch if program else DEFAULT_ARCH, meanings)


class _Probe(Cursor):
    """Takes down what the format asks for once the tokens have run out."""

    def expected_in(self, spec: OpSpec, number: int, form: Concatenation) -> Expected | None:
        self.restart(spec)
        self.found = found = Expected(number, self.operands)
        try:
            form.read(self)
        except MismatchError:
            return found if self.furthest == len(self.tokens) - 1 else None
        found.is_complete = self.next is END
        is_open = found.words or found.operands or found.attributes or found.types_for
        return found if found.is_complete or is_open else None

    def mismatch(self, expected: str) -> MismatchError:
        if self.next is END and self.attribute_name:
            self.found.attributes.append(self.attribute_name)
        elif self.next is END and expected.startswith("`"):
            self.found.words.append(expected[1:-1])
        return super().mismatch(expected)

    def operand(self, role: str) -> Mention:
        if self.next is END:
            self.found.operands.append(role)
        return super().operand(role)

    def operand_list(self, role: str, leave: int = 0) -> list[Mention]:
        listed = super().operand_list(role, leave)
        ends_with_comma = self.next == "," and self.peek(1) is END
        if ends_with_comma if listed else self.next is END:
            self.found.operands.append(role)
            self.furthest = len(self.tokens) - 1
        return listed

    def give_type(self, mentions: Sequence[Mention]) -> None:
        if self.next is END and not self.found.types_for:
            self.found.types_for, self.found.written = mentions, list(self.operands)
        super().give_type(mentions)
