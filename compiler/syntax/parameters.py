"""Reads the parameters between a type's or attribute's angle brackets, one after another."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from lark import Token

from compiler.diagnostics import Span
from compiler.dialect.types import Attr, Dim, Shape, Type
from compiler.syntax.grammar import ParseTree, SyntaxFaultError, fault, span_of
from compiler.wording import closest, one_of

Part = Token | ParseTree
T = TypeVar("T")
_LARGEST_EXTENT = 2**63 - 1


def _is(part: Part, rule: str) -> bool:
    return not isinstance(part, Token) and part.data == rule


def unkeyed(part: Part) -> tuple[Token | None, Part]:
    if isinstance(part, Token) or part.data != "keyed":
        return None, part
    key, value = part.children
    assert isinstance(key, Token)
    return key, value


def word_of(part: Part) -> str | None:
    """The text of a parameter that is one name, string or number."""
    if _is(part, "term") and len(children(part)) == 1:
        part = children(part)[0]
    return part.strip('"') if isinstance(part, Token) else None


def children(part: Part) -> list[Part]:
    return [] if isinstance(part, Token) else part.children


def keyword(part: Part, what: str, choices: Collection[str]) -> str:
    word = word_of(part)
    if word is None or word not in choices:
        listed = f"; it is {one_of(choices)}" if len(choices) <= 16 else ""
        guess = closest(word or "", choices)
        message = f"`{word or '...'}` is no {what}{'' if guess else listed}"
        raise fault("invalid-type", message, span_of(part), guess)
    return word


def extent(part: Part) -> Dim:
    word = word_of(part) or ""
    if word == "?":
        return None
    if not re.fullmatch(r"-?\d{1,19}", word) or abs(int(word)) > _LARGEST_EXTENT:
        raise fault("invalid-type", "expected a whole number of at most 63 bits", span_of(part))
    return int(word)


def number(part: Part) -> int:
    found = extent(part)
    if found is None:
        raise fault("invalid-type", "expected a number, not `?`", span_of(part))
    return found


def dimensions(part: Part) -> tuple[Shape, Part]:
    """The `4x?x` of `4x?xf32`, and what follows it."""
    if not _is(part, "shaped"):
        return (), part
    dims, rest = children(part)
    assert isinstance(dims, Token)
    return tuple(extent(dims.update(value=dim)) for dim in re.findall(r"\d+|\?", dims)), rest


class Parameters:
    def __init__(self, term: ParseTree, evaluate: Callable[[Part], Attr]) -> None:
        head, *self.left = term.children
        self.name = str(head)
        self.span = span_of(term)
        self.evaluate = evaluate

    def refuse(self, problem: str, part: Part | None = None) -> SyntaxFaultError:
        span: Span = self.span if part is None else span_of(part)
        return fault("invalid-type", f"`{self.name}` {problem}", span)

    def next(self, what: str) -> Part:
        if not self.left:
            raise self.refuse(f"lacks {what}")
        return self.left.pop(0)

    def next_key(self) -> str | None:
        key = unkeyed(self.left[0])[0] if self.left else None
        return key and str(key)

    def keyed(self, name: str) -> Part:
        """The value of the next parameter, which must be `name=value`."""
        part = self.next(f"`{name}=`")
        key, value = unkeyed(part)
        if key != name:
            guess = closest(key, [name]) if key else None
            raise fault("invalid-type", f"expected `{name}=` here", span_of(key or part), guess)
        return value

    def any_keyed(self, names: Collection[str]) -> Iterator[tuple[str, Part]]:
        """The remaining parameters, each `name=value`, in any order."""
        seen = set()
        while self.left:
            key, value = unkeyed(self.next(""))
            if key is None or key in seen:
                raise self.refuse(f"takes {one_of(names, 'and')} here, once each", key or value)
            seen.add(key)
            yield keyword(key, f"parameter of `{self.name}`", names), value

    def of_class(self, part: Part, cls: type[T], what: str) -> T:
        found = self.evaluate(part) if _is(part, "term") else None
        if not isinstance(found, cls):
            raise self.refuse(f"needs {what} here", part)
        return found

    def type(self, part: Part) -> Type:
        return self.of_class(part, Type, "a type")

    def shaped(self) -> tuple[Shape, Type]:
        shape, element = dimensions(self.next("a shape and an element type"))
        return shape, self.type(element)

    def finish(self) -> None:
        if self.left:
            raise self.refuse("has a parameter too many", self.left[0])
