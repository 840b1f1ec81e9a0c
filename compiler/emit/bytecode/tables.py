"""Reads the tables that the ops of a bytecode file refer to."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeVar, cast

from lark import Token

from compiler.dialect.attributes import FloatAttr, Location, int_attr
from compiler.dialect.types import Attr, is_scalar_name, scalar
from compiler.emit.bytecode import wire
from compiler.emit.bytecode.wire import Constant, Section, Stream
from compiler.rounding import ceil_div
from compiler.syntax import grammar
from compiler.syntax.parameters import children
from compiler.syntax.terms import name_of
from compiler.wording import counted

T = TypeVar("T")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # as `_string` keeps it


class Dictionary(NamedTuple):
    entries: str = ""  # the text between the braces
    names: frozenset[str] = frozenset()


class Tables:
    """Types and dictionaries are known to be well-formed; the front end says what they mean."""

    def __init__(self, sections: Mapping[Section, Stream]) -> None:
        self._parsed: dict[str, Dictionary | None] = {}
        self.strings = _table(sections[Section.STRINGS], _string)
        self._types = ["", *_table(sections[Section.TYPES], self._type_entry)]
        self.dictionaries = [
            Dictionary(),
            *_table(sections[Section.DICTIONARIES], self._dictionary_entry),
        ]
        self.constants = _table(sections[Section.CONSTANTS], self._constant)
        debug = sections.get(Section.DEBUG)
        self.locations = self._locations(debug) if debug else {}

    def type(self, stream: Stream) -> str:
        if not (found := stream.choice(self._types, "type")):
            raise stream.error("there is no type number 0")
        return found

    def _term(self, stream: Stream) -> tuple[str, Dictionary | None]:
        """An entry of the types or the dictionaries: its text, parsed if it is a dictionary."""
        _tag, flags = stream.take(2)
        if not flags & wire.HAS_TEXT:
            raise stream.error("an entry has no text")
        text = stream.choice(self.strings, "string")
        if text not in self._parsed:
            if _STRAY_BYTE.search(text):
                raise stream.error(f"{_excerpt(text)} is not UTF-8")
            try:
                self._parsed[text] = _as_dictionary(text)
            except grammar.SyntaxFaultError as error:
                raise stream.error(f"{_excerpt(text)} is no type or attribute") from error
        return text, self._parsed[text]

    def _type_entry(self, stream: Stream) -> str:
        return self._term(stream)[0]

    def _dictionary_entry(self, stream: Stream) -> Dictionary:
        text, found = self._term(stream)
        if found is None:
            raise stream.error(f"{_excerpt(text)} is no dictionary")
        return found

    def _constant(self, stream: Stream) -> Callable[[], Attr] | None:
        """Made only when it is used, since three bytes can stand for thousands of digits."""
        tag = stream.byte()
        if tag not in list(Constant):
            raise stream.error(f"there is no kind of constant number {tag}")
        if tag == Constant.INDEX_LIST:
            stream.listed(stream.signed)
            return None
        name, is_float = self.type(stream), tag == Constant.FLOAT_BITS
        if name[0] == "!" or not is_scalar_name(name) or scalar(name).is_float != is_float:
            kind = "a float" if is_float else "an integer"
            raise stream.error(f"{kind} has the type {_excerpt(name)}")
        type = scalar(name)
        if tag == Constant.INTEGER:
            return partial(int_attr, stream.signed(), type)
        if (size := stream.unsigned()) != ceil_div(type.bits, 8):
            raise stream.error(f"a constant of type {type} has {counted(size, 'byte')}")
        bits = int.from_bytes(stream.take(size), "little")
        return partial(FloatAttr if is_float else int_attr, bits, type)

    def _locations(self, stream: Stream) -> dict[tuple[int, int], Location]:
        """By the number of the function, and of the op in it."""

        def file() -> str:
            path = stream.choice(self.strings, "string")
            if stream.byte():  # the kind of its hash
                stream.skip(stream.unsigned())
            return path

        def skip_triples() -> None:
            for _ in range(3 * stream.count()):
                stream.unsigned()

        files = stream.listed(file)
        skip_triples()  # the names of values
        found = {}
        for _ in range(stream.count()):
            function, op = stream.unsigned(), stream.unsigned()
            path = stream.choice(files, "file")
            line, column, _end_line, _end_column = (stream.unsigned() for _ in range(4))
            found[function, op] = Location(path, line, column)
        skip_triples()  # snippets of source
        stream.finish()
        return found


def _table(stream: Stream, read: Callable[[Stream], T]) -> list[T]:
    entries = stream.listed(lambda: read(stream))
    stream.finish()
    return entries


def _string(stream: Stream) -> str:
    """A name may hold any bytes."""
    return stream.take(stream.unsigned()).decode(errors="surrogateescape")


def _excerpt(text: str) -> str:
    return ascii(text[:60])


def _as_dictionary(text: str) -> Dictionary | None:
    """Raises `SyntaxFaultError` unless `text` is one type or attribute."""
    tree = grammar.parse(text, "attribute")
    if tree.data != "dictionary":
        return None
    names = frozenset(name_of(cast(Token, children(entry)[0])) for entry in tree.children)
    return Dictionary(text.strip()[1:-1].strip(), names)
