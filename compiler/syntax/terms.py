"""Types and attributes from their text. Each distinct text is read once."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain

from lark import Token

from compiler.chip import Arch
from compiler.diagnostics import Span
from compiler.dialect import attributes, types
from compiler.dialect.attributes import Location, OpaqueAttr, OpaqueConstant, StringAttr
from compiler.dialect.types import Attr, FunctionType, Scalar, ShapedType, Type
from compiler.syntax import blobs, grammar
from compiler.syntax.affine import read_affine
from compiler.syntax.attribute_readers import ATTRIBUTE_READERS, number_value, string_value
from compiler.syntax.grammar import ParseTree, SyntaxFaultError, fault, span_of
from compiler.syntax.parameters import Parameters, Part, children
from compiler.syntax.type_readers import TYPE_READERS
from compiler.wording import closest

WORDS: dict[str, Attr] = {
    "true": attributes.TRUE,
    "false": attributes.FALSE,
    "unit": attributes.UNIT,
    "#pto.vector_function": OpaqueAttr("#pto.vector_function"),
    **{handle.text: handle for handle in types.HANDLES},
    **{name: types.Handle(name) for name in ("f80", "f128")},
}
_KINDS_OF_LOCATION = ("unknown", "fused", "callsite")
_MOST_BRACKETS = 64
_OPAQUE_TYPES = ("!", "tuple", "complex", "memref", "tensor", "vector")
_IN_OPAQUE_TEXT = re.compile(r'"(?:[^"\\\n]|\\.)*"|(?P<gap>(?>(?:\s|//.*)+))|[!#][\w$.]+')


class Vocabulary:
    """What the meaning of a type or attribute depends on, besides its text."""

    def __init__(
        self,
        arch: Arch,
        aliases: Mapping[str, Attr | None],
        resources: Mapping[str, bytes] | None = None,
    ) -> None:
        self.arch = arch
        self.aliases = aliases  # None for one whose definition is broken
        self.resources = resources or {}  # the blobs of the program's `{-# #-}` section

    def evaluate(self, part: Part) -> Attr:
        read = None if isinstance(part, Token) else getattr(self, f"_{part.data}", None)
        if read is None:
            raise fault("invalid-type", "expected a type or an attribute", span_of(part))
        found: Attr = read(part)
        return found

    def _type(self, part: Part) -> Type:
        found = self.evaluate(part)
        if not isinstance(found, Type):
            raise fault("invalid-type", f"`{found}` is no type", span_of(part))
        return found

    def _term(self, tree: ParseTree) -> Attr:
        head = tree.children[0]
        assert isinstance(head, Token)
        name, given = str(head), Parameters(tree, self.evaluate)
        found: Attr
        if name in TYPE_READERS:
            found = TYPE_READERS[name](given, self.arch)
        elif name in ATTRIBUTE_READERS:
            found = ATTRIBUTE_READERS[name](given)
        else:
            found = self._word(head)
        given.finish()
        return found

    def _word(self, word: Token) -> Attr:
        name = str(word)
        if types.is_scalar_name(name):
            return types.scalar(name)
        if name in WORDS:
            return WORDS[name]
        if name in self.aliases:
            if (meaning := self.aliases[name]) is None:
                raise BrokenAliasError
            return meaning
        if word.type == "OPAQUE" and name.startswith("affine_"):
            return read_affine(word)
        if word.type == "OPAQUE" or re.match(r"[!#](?!pto\.|arith\.)\w+\.", name):
            text = _IN_OPAQUE_TEXT.sub(self._written_out, name)
            return types.Handle(text) if name.startswith(_OPAQUE_TYPES) else OpaqueAttr(text)
        if re.fullmatch(r"#loc\d*", name):  # as MLIR names them; we keep no aliases of locations
            return Location()
        known = chain(types.SCALAR_NAMES, WORDS, TYPE_READERS, ATTRIBUTE_READERS, self.aliases)
        what = "attribute" if name[0] == "#" else "type"
        what += " alias" * (name[0] in "!#" and "." not in name)
        raise fault("unknown-type", f"unknown {what} `{name}`", span_of(word), closest(name, known))

    def _written_out(self, part: re.Match[str]) -> str:
        """A gap or alias in opaque text, made fit to print on one line and with no aliases."""
        return " " if part["gap"] else str(self.aliases.get(part[0]) or part[0])

    def _typed_opaque(self, tree: ParseTree) -> Attr:
        word, written = tree.children
        assert isinstance(word, Token)
        return OpaqueConstant(self._word(word).text, self._type(written))

    def _function_type(self, tree: ParseTree) -> Attr:
        inputs, outputs = (
            children(side) if getattr(side, "data", "") == "types" else [side]
            for side in tree.children
        )
        return FunctionType(tuple(map(self._type, inputs)), tuple(map(self._type, outputs)))

    def _literal(self, tree: ParseTree) -> Attr:
        token, *typed = tree.children
        assert isinstance(token, Token)
        if token.type == "STRING":
            return StringAttr(string_value(token))
        return number_value(token, self._type(typed[0]) if typed else None)

    def _dense(self, tree: ParseTree) -> Attr:
        *content, written = tree.children
        type, count = self._static_shape(written)
        words = [word for part in content for word in _leaves(part)]
        if words and words[0].type == "STRING" and not isinstance(type.element, Scalar):
            return OpaqueConstant(f"dense<{self.evaluate(content[0])}>", type)
        if len(words) == 1 and (data := blobs.bytes_of(words[0][1:-1])) is not None:
            assert isinstance(type.element, Scalar)
            items = blobs.dense_elements_in(data, type.element, count)
        else:
            items = [number_value(word, type.element) for word in words]
        is_splat = len(items) == 1 and getattr(content[0], "data", "") != "array"
        if len(items) != count and not is_splat:
            message = f"{type} has {count} elements, but {len(items)} are given"
            raise fault("invalid-literal", message, span_of(tree))
        return attributes.DenseAttr(tuple(items), type)

    def _resource(self, tree: ParseTree) -> Attr:
        """With its blob at hand, a `dense_resource` is read as the `dense` that it stands for."""
        name, written = tree.children
        type, count = self._static_shape(written)
        data = self.resources.get(str(name).strip('"'))
        if data is None or not isinstance(type.element, Scalar):
            return OpaqueConstant(f"dense_resource<{name}>", type)
        items = blobs.elements_in(data, type.element)
        if len(items) != count:
            message = f"{type} has {count} elements, but the blob `{name}` has {len(data)} bytes"
            raise fault("invalid-literal", message, span_of(name))
        return attributes.DenseAttr(tuple(items), type)

    def _static_shape(self, written: Part) -> tuple[ShapedType, int]:
        """The type of a constant with elements, and their number."""
        type = self._type(written)
        if not isinstance(type, ShapedType) or type.count is None:
            raise fault("invalid-literal", "`dense` needs a static shape", span_of(written))
        return type, type.count

    def _array(self, tree: ParseTree) -> Attr:
        return attributes.ArrayAttr(tuple(map(self.evaluate, tree.children)))

    def _dictionary(self, tree: ParseTree) -> Attr:
        entries = {}
        for key, *value in map(children, tree.children):
            assert isinstance(key, Token)
            entries[name_of(key)] = self.evaluate(value[0]) if value else attributes.UNIT
        return attributes.DictAttr(entries)

    def _symbol(self, tree: ParseTree) -> Attr:
        token = tree.children[0]
        assert isinstance(token, Token)
        words = re.findall(r'@("(?:[^"\\]|\\.)*"|[\w$.]+)', token)
        *outer, name = (name_of(token.update(value=word)) for word in words)
        return attributes.SymbolAttr(name, tuple(outer))

    def _loc(self, tree: ParseTree) -> Attr:
        file, line, column, label, alias = None, 0, 0, None, None
        for location in _locations_in(tree):
            match location.children:
                case [Token(type="STRING") as name, Token() as row, Token() as col, *_] if not file:
                    file = string_value(name)
                    line, column = (int(number_value(n, types.I64).value) for n in (row, col))
                case [Token(type="STRING") as name, *rest] if len(rest) < 2 and label is None:
                    label = string_value(name)
                case [Token(type="DIALECT_NAME") as name]:
                    alias = alias or str(name)
                case [Token(type="NAME") as name, *_] if name not in _KINDS_OF_LOCATION:
                    raise fault("syntax", f"`{name}` is no kind of location", span_of(name))
        return Location(file, line, column, label, alias)


class BrokenAliasError(Exception):
    """The text uses an alias whose own definition has an error, which is reported there."""


def _locations_in(tree: ParseTree) -> Iterator[ParseTree]:
    """The nested locations in written order, without those in a fused location's metadata."""
    for part in tree.children:
        if not isinstance(part, Token) and part.data == "location":
            yield part
            yield from _locations_in(part)


def _leaves(part: Part) -> list[Token]:
    return [part] if isinstance(part, Token) else list(part.scan_values(lambda _: True))


def name_of(token: Token) -> str:
    """A name, which may be written as a string."""
    return string_value(token) if token.startswith('"') else str(token)


def symbol_name(written: str) -> str:
    """The name of `@f` or `@"f"`. A wrong escape, which is reported elsewhere, stays as it is."""
    try:
        return name_of(Token("SYMBOL", written[1:]))
    except SyntaxFaultError:
        return written[1:].strip('"')


@lru_cache(maxsize=1 << 13)
def read_term(text: str, vocabulary: Vocabulary) -> Attr:
    """The type or attribute that `text` spells. Raises `SyntaxFaultError`."""
    if text in WORDS or types.is_scalar_name(text):
        return WORDS.get(text) or types.scalar(text)
    if len(text) > _MOST_BRACKETS:
        depth = 0
        for bracket in re.finditer(r'"(?:[^"\\]|\\.)*"|->|[<>]=|([(\[{<])|([)\]}>])', text):
            depth += bool(bracket[1]) - bool(bracket[2])
            if depth > _MOST_BRACKETS:
                message = f"brackets nest more than {_MOST_BRACKETS} deep"
                raise fault("limit-exceeded", message, Span(*bracket.span()))
    return vocabulary.evaluate(grammar.parse(text, "attribute"))
