"""The `pto` types and attributes as xDSL classes. Each holds ours as its `data`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import ClassVar

from xdsl.ir import Attribute, Data, SpacedOpaqueSyntaxAttribute, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRTokenKind

from compiler.dialect.enums import ENUMS
from compiler.dialect.types import COL_MAJOR, SCALAR_NAMES, Attr
from compiler.syntax.attribute_readers import ATTRIBUTE_READERS
from compiler.syntax.grammar import SyntaxFaultError
from compiler.syntax.terms import WORDS, Vocabulary, read_term
from compiler.syntax.type_readers import TYPE_READERS
from compiler.targets import ARCHES

# The arch decides the layout of a `left` tile, but xDSL reads a module's attributes last. So a text
# is read for an arch on which the layout that is written stands.
_VOCABULARIES = {arch.left_is_column_major: Vocabulary(arch, {}) for arch in ARCHES}


class PtoAttribute(Data[Attr]):
    """An attribute written `#pto.name<...>`."""

    prefix: ClassVar[str]  # the text that xDSL reads and prints itself
    suffix: ClassVar[str] = ""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Attr:
        start = parser.pos
        try:
            return _read(cls.prefix + cls._parameter_text(parser) + cls.suffix)
        except SyntaxFaultError as error:
            parser.raise_error(error.diagnostic.message, start)

    @classmethod
    def _parameter_text(cls, parser: AttrParser) -> str:
        """Consumes `<...>`, if it is there. Our own grammar then reads it."""
        lexer = MLIRLexer(parser.lexer.input)
        start = end = lexer.pos = parser.pos
        depth = 0
        while (token := lexer.lex()).kind is MLIRTokenKind.LESS or depth:
            if token.kind is MLIRTokenKind.EOF:
                parser.raise_error("this `<` is never closed", start)
            parser.parse_characters(token.text)
            depth += (token.kind is MLIRTokenKind.LESS) - (token.kind is MLIRTokenKind.GREATER)
            end = token.span.end
            if not depth:
                break
        return lexer.input.content[start:end]

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data.text.removeprefix(self.prefix).removesuffix(self.suffix))


class PtoType(PtoAttribute, TypeAttribute):
    """A type written `!pto.name<...>`."""


class _BareEnum(PtoAttribute, SpacedOpaqueSyntaxAttribute):
    """A case written `#pto<name case>`."""

    suffix = ">"

    @classmethod
    def _parameter_text(cls, parser: AttrParser) -> str:
        return parser.parse_identifier()


def vocabulary_for(text: str) -> Vocabulary:
    return _VOCABULARIES[f"blayout={COL_MAJOR}" in "".join(text.split())]


def _read(text: str) -> Attr:
    return read_term(text, vocabulary_for(text))


@lru_cache(maxsize=1 << 12)
def from_xdsl(attribute: Attribute) -> Attr:
    """Our form of any xDSL type or attribute. Raises `SyntaxFaultError` if we have none."""
    return attribute.data if isinstance(attribute, PtoAttribute) else _read(str(attribute))


def attribute_classes() -> Iterator[type[Attribute]]:
    for word in dict.fromkeys([*SCALAR_NAMES, *WORDS, *TYPE_READERS, *ATTRIBUTE_READERS]):
        if word.startswith(("!pto.", "#pto.")):
            yield _derive(PtoType if word[0] == "!" else PtoAttribute, word[1:], word)
    for name, enum in ENUMS.items():
        if enum.style == "bare":
            yield _derive(_BareEnum, name, f"#{name.replace('.', '<', 1)} ")


def _derive(base: type[PtoAttribute], name: str, prefix: str) -> type[Attribute]:
    return type(name, (base,), {"name": name, "prefix": prefix})
