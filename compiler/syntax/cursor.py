"""Steps through a statement's tokens, and collects what an op's format finds there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from lark import Token

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.dialect import types
from compiler.dialect.attributes import UNIT, Location
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Attr, Type
from compiler.syntax.grammar import SyntaxFaultError, fault, shortened, span_of
from compiler.syntax.statement import Mention, WrittenAttribute, WrittenRegion
from compiler.syntax.terms import Vocabulary, name_of, read_term
from compiler.wording import closest, one_of

T = TypeVar("T")
END = Token("END", "", 0, end_pos=0)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
A_TYPE = "a type"


class MismatchError(Exception):
    """The tokens are not what the format expects here; another alternative may fit."""


class Cursor:
    def __init__(self, text: str, tokens: Sequence[Token], vocabulary: Vocabulary) -> None:
        """`tokens` starts with the op's name. Those of type REGION stand for a whole region."""
        self.text = text
        self.tokens = [*tokens, END]
        self.vocabulary = vocabulary
        self.terms: dict[Span, Attr] = {}
        self.furthest = 0
        self.expected: list[str] = []

    def restart(self, spec: OpSpec, by_kind: bool = False) -> None:
        """Start the op anew. With `by_kind`, a type that an operand cannot have is a mismatch."""
        self.spec = spec
        self.by_kind = by_kind
        self.at = 1
        self.attribute_name = ""  # of the attribute that is being read in a short spelling
        self.typed_up_to = 0
        self.operands: list[Mention] = []
        self.results: list[Mention] = []
        self.successors: list[Mention] = []
        self.attributes: list[WrittenAttribute] = []
        self.regions: list[WrittenRegion] = []
        self.arguments: list[Mention] = []  # of the next region

    def attempt(self, read: Callable[["Cursor"], object]) -> bool:
        """Run `read`; if it does not match, forget what it found."""
        at, typed = self.at, self.typed_up_to
        found: tuple[list[Any], ...] = (
            self.operands,
            self.results,
            self.successors,
            self.attributes,
            self.regions,
        )
        sizes = [len(items) for items in found]
        try:
            read(self)
        except MismatchError:
            for items, size in zip(found, sizes, strict=True):
                del items[size:]
            self.at, self.typed_up_to, self.attribute_name = at, typed, ""
            return False
        return True

    # Tokens

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def peek(self, distance: int) -> Token:
        return self.tokens[min(self.at + distance, len(self.tokens) - 1)]

    def since(self, first: int) -> Span:
        return Span(self.tokens[first].start_pos or 0, self.tokens[self.at - 1].end_pos or 0)

    def mismatch(self, expected: str) -> MismatchError:
        if self.at > self.furthest:
            self.furthest, self.expected = self.at, []
        if self.at == self.furthest and expected not in self.expected:
            self.expected.append(expected)
        return MismatchError()

    def accept(self, text: str) -> bool:
        if self.tokens[self.at].value != text:
            self.mismatch(f"`{text}`")
            return False
        self.at += 1
        return True

    def expect(self, *texts: str) -> None:
        for text in texts:
            if not self.accept(text):
                raise MismatchError

    def take(self, kind: str, what: str) -> Token:
        token = self.tokens[self.at]
        if token.type != kind:
            raise self.mismatch(what)
        self.at += 1
        return token

    def listed(self, opener: str, read: Callable[[], T]) -> list[T]:
        """Read items between brackets, separated by commas."""
        self.expect(opener)
        items: list[T] = []
        while not self.accept(_CLOSERS[opener]):
            if items:
                self.expect(",")
            items.append(read())
        return items

    def _skip_brackets(self) -> None:
        closers = [_CLOSERS[self.next.value]]
        while closers:
            self.at += 1
            token = self.next
            if token.value in _CLOSERS:
                closers.append(_CLOSERS[token.value])
            elif token.value == closers[-1]:
                closers.pop()
            elif token.value in _CLOSERS.values() or token.type in ("END", "VALUE", "REGION"):
                raise self.mismatch(f"`{closers[-1]}`")
        self.at += 1

    # Values

    def value(self, role: str = "") -> Mention:
        token = self.take("VALUE", "a value")
        return Mention(token.value.removesuffix("#0"), span_of(token), role)

    def operand(self, role: str) -> Mention:
        self.operands.append(self.value(role))
        return self.operands[-1]

    def operand_list(self, role: str, leave: int = 0) -> list[Mention]:
        """Read any number of operands, but for the last `leave` values of the run."""
        count = 0
        while self.peek(2 * count).type == "VALUE" and (
            not count or self.peek(2 * count - 1).value == ","
        ):
            count += 1
        if not count:
            self.mismatch("a value")
        found = []
        for position in range(count - leave):
            self.at += bool(position)
            found.append(self.operand(role))
        return found

    def successor(self) -> None:
        token = self.take("BLOCK", "a block")
        self.successors.append(Mention(token.value, span_of(token)))

    def region(self, role: str) -> None:
        is_cut = not (self.next.value == "{" and self.peek(1).value == "}")
        if is_cut:
            self.take("REGION", "`{`")
        else:
            self.at += 2
        self.regions.append(WrittenRegion(role, self.arguments, is_cut))
        self.arguments = []

    def argument(self) -> Mention:
        """Read a block argument, `%name: type`."""
        argument = self.value()
        self.expect(":")
        self.give_type([argument])
        return argument

    # Types and attributes

    def _term(self, first: int, name: str = "") -> Attr:
        span = self.since(first)
        try:
            found = read_term(name + self.text[span.start : span.end], self.vocabulary)
        except SyntaxFaultError as error:
            inside = error.diagnostic.shifted(span.start - len(name))
            raise SyntaxFaultError(replace(inside, span=span) if name else inside) from None
        self.terms[span] = found
        return found

    def _skip_term(self) -> None:
        token = self.next
        self.at += 1
        if token.type == "TERM" and self.next.value == "<" and token.value[-1] != ">":
            raise fault("syntax", f"the `<` of `{token}` is never closed", self.since(self.at - 1))

    def at_type(self) -> bool:
        token = self.next
        if token.type == "NAME":
            return types.is_scalar_name(token.value) or token.value in ("none", "f80", "f128")
        return (token.type == "TERM" and token[0] != "#") or token == "("

    def _skip_type(self) -> None:
        if not self.at_type():
            raise self.mismatch(A_TYPE)
        if self.next.value == "(":
            self._skip_brackets()
            self.expect("->")
            if self.next.value == "(":
                return self._skip_brackets()
            if not self.at_type():
                raise self.mismatch(A_TYPE)
        return self._skip_term()

    def type(self) -> tuple[Type, Span]:
        first = self.at
        self._skip_type()
        found, span = self._term(first), self.since(first)
        if not isinstance(found, Type):
            raise fault("invalid-type", f"`{shortened(found.text)}` is no type", span)
        return found, span

    def nameless_type(self, name: str) -> tuple[Type, Span]:
        """Read `<...>`, the parameters of a type whose name is left out."""
        first = self.at
        while not self.accept(">"):
            if self.next.type in ("END", "VALUE", "REGION"):
                raise MismatchError
            self.at += 1
        found = self._term(first, name)
        assert isinstance(found, Type)
        return found, self.since(first)

    def give_type(self, mentions: Sequence[Mention]) -> None:
        """Read one type, for all of these."""
        type, span = self.type()
        for mention in mentions:
            if self.by_kind and mention.role:
                kind = self.spec.operands.get(mention.role) or self.spec.results[mention.role]
                if not kind.accepts(type):
                    raise MismatchError
            mention.type, mention.type_span = type, span

    def give_types(self, mentions: Sequence[Mention]) -> None:
        """Read a type for each of these."""
        for position, mention in enumerate(mentions):
            if position:
                self.expect(",")
            self.give_type([mention])

    def new_result(self, role: str) -> Mention:
        self.results.append(Mention("", span_of(self.tokens[0]), role))
        return self.results[-1]

    def result_types(self, role: str) -> None:
        """Read what follows `->`: one type, or any number in parentheses."""
        if self.next.value == "(":
            self.listed("(", lambda: self.give_type([self.new_result(role)]))
        else:
            self.give_type([self.new_result(role)])

    def attribute(self, typed: bool = True) -> tuple[Attr, Span]:
        """Read any attribute. Without `typed`, a `:` after a literal is left for the caller."""
        first, token = self.at, self.next
        if token.value == "loc" and self.peek(1).value == "(":
            self.at += 1
            self._skip_brackets()
        elif token.value in ("[", "{"):
            self._skip_brackets()
        elif token.value == "(":
            self._skip_type()
        elif token.type in ("NUMBER", "STRING", "SYMBOL", "NAME", "TERM"):
            self._skip_term()
            takes_type = token.type in ("NUMBER", "STRING", "TERM") and token[:4] != "#pto"
            if typed and takes_type and self.next.value == ":":
                self.at += 1
                self._skip_type()
        else:
            raise self.mismatch("an attribute")
        return self._term(first), self.since(first)

    def set(self, name: str, value: Attr, span: Span | None = None) -> None:
        self.attributes.append(WrittenAttribute(name, value, span or self.since(self.at - 1)))

    def entry(self) -> WrittenAttribute:
        key = self.take("STRING" if self.next.type == "STRING" else "NAME", "an attribute's name")
        value, span = self.attribute() if self.accept("=") else (UNIT, span_of(key))
        return WrittenAttribute(name_of(key), value, span, span_of(key))

    def dictionary(self) -> None:
        """Read `{name = value, ...}`, if one follows."""
        if self.next.value == "{":
            self.attributes += self.listed("{", self.entry)

    def location(self) -> tuple[Location, Span] | None:
        if self.next.value != "loc":
            return None
        found, span = self.attribute()
        assert isinstance(found, Location)
        return found, span

    # Errors

    def error(self) -> Diagnostic:
        """What went wrong at the furthest token that any alternative reached."""
        token, before = self.tokens[self.furthest], self.tokens[max(self.furthest - 1, 0)]
        words = [word[1:-1] for word in self.expected if word[0] == "`"]
        wanted = one_of(self.expected[:6]) if self.expected else "the end of the statement"
        if token.type == "NAME":
            known = [*words, *types.SCALAR_NAMES] if A_TYPE in self.expected else words
            if guess := closest(token.value, known):
                message = f"expected {wanted}, but found `{token}`"
                return fault("syntax", message, span_of(token), guess).diagnostic
        end = span_of(before).end
        fixes: tuple[Fix, ...] = ()
        if len(self.expected) == 1 and words and not words[0].isidentifier():
            added = words[0] if words[0] in ",)]}>" else f" {words[0]}"
            fixes = (Fix(f"Insert `{words[0]}`", (Edit(Span(end, end), added),)),)
        if token is END:
            message = (
                f"expected {wanted} after `{shortened(self.text[span_of(before).start : end])}`"
            )
            return Diagnostic("syntax", message, span_of(before), fixes=fixes)
        found = "{" if token.type == "REGION" else shortened(token.value)
        message = f"expected {wanted}, but found `{found}`"
        return Diagnostic("syntax", message, span_of(token), fixes=fixes)
