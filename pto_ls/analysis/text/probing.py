"""Reads a statement up to the cursor, to learn what its format allows next."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lark import Token

from compiler.chip import Arch
from compiler.dialect.spec import OpSpec
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.syntax import grammar
from compiler.syntax.cursor import END, Cursor, MismatchError
from compiler.syntax.elements import Run
from compiler.syntax.formats import forms_of
from compiler.syntax.grammar import SyntaxFaultError
from compiler.syntax.statement import Mention
from compiler.syntax.terms import BrokenAliasError, Vocabulary
from pto_ls.analysis.text.places import owner_of_piece


class Expected(NamedTuple):
    form: int
    is_complete: bool
    words: list[str]  # literal text; the last is the one that is not optional
    operands: list[str]  # roles
    attributes: list[str]
    types_for: Sequence[Mention]
    written: Sequence[Mention]  # the operands so far


class _Probe(Cursor):
    def expected_after(self, spec: OpSpec, number: int, form: Run) -> Expected | None:
        self.restart(spec)
        self.found = found = Expected(number, False, [], [], [], (), self.operands)
        try:
            form.read(self)
        except MismatchError:
            return self.found if self.furthest == len(self.tokens) - 1 else None
        is_open = found.words or found.operands or found.attributes or self.found.types_for
        return (
            self.found._replace(is_complete=self.next is END)
            if is_open or self.next is END
            else None
        )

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
        found = super().operand_list(role, leave)
        if self.next is END if not found else self.next == "," and self.peek(1) is END:
            self.found.operands.append(role)
            self.furthest = len(self.tokens) - 1
        return found

    def give_type(self, mentions: Sequence[Mention]) -> None:
        if self.next is END and not self.found.types_for:
            self.found = self.found._replace(types_for=mentions, written=list(self.operands))
        super().give_type(mentions)


def expected_after(prefix: str, spec: OpSpec, vocabulary: Vocabulary) -> list[Expected]:
    """For each form of the op that `prefix` could be the start of."""
    try:
        tokens = [t for t in grammar.parse(prefix, "statement").children if isinstance(t, Token)]
        probes = (
            _Probe(prefix, tokens, vocabulary).expected_after(spec, *form)
            for form in enumerate(forms_of(spec))
        )
        return [found for found in probes if found]
    except (SyntaxFaultError, BrokenAliasError):
        return []


def vocabulary_at(document: Document, offset: int) -> Vocabulary:
    program = document.program_at(offset)
    aliases = program.aliases.items() if program else ()
    meanings = {name: node.statement.attributes.get("value") for name, node in aliases}
    return Vocabulary(program.arch if program else Arch.A3, meanings)


_WORD = re.compile(r'(?:[%^@!#"]?[\w$.]*)\Z')


def word_start(text: str, offset: int) -> int:
    """Where the word that ends at the offset begins, with its sigil or opening quote."""
    line = text[max(text.rfind("\n", 0, offset) + 1, offset - 2000) : offset]
    word = _WORD.search(line[-200:])
    assert word
    closes_string = word[0].startswith('"') and line.count('"') % 2 == 0
    return offset - len(word[0]) + closes_string


def statement_before(document: Document, offset: int) -> tuple[Node, str] | None:
    """The statement that the offset is in or follows, and its text up to the offset."""
    pieces = document.pieces
    index = pieces.index_at(offset)
    if index and offset <= pieces.starts[index] + pieces.items[index].lead:
        index -= 1
        if pieces.items[index].opens:
            return None
    node = owner_of_piece(document, index)
    if (
        node is None
        or node.head_span.start > offset
        or (len(node.parts) > 1 and offset > node.head_span.end)
    ):
        return None
    return node, document.text[node.head_span.start : offset]
