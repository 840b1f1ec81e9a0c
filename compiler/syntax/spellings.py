"""`$attribute` in an op's format: the short spellings that its declaration allows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from compiler.dialect.attributes import DenseArrayAttr, EnumAttr, IntAttr, quoted
from compiler.dialect.enums import Enum
from compiler.dialect.properties import Property
from compiler.dialect.types import Attr
from compiler.syntax.attribute_readers import enum_value, number_value
from compiler.syntax.cursor import Cursor
from compiler.syntax.elements import FormatElement

if TYPE_CHECKING:
    from compiler.dialect.ir import Op
    from compiler.syntax.printer import Line

_ENUM_SPELLINGS = {"angled": "<{}>", "bare": "{}", "string": '"{}"'}
# What an attribute in its full spelling can start with.
_STARTING_KINDS, _STARTING_WORDS = ("STRING", "SYMBOL", "TERM", "NUMBER"), ("true", "false", "[")


class AttributeField(FormatElement):
    def __init__(self, name: str, declared: Property, spellings: str | None) -> None:
        self.name = name
        self.declared = declared
        is_angled = declared.enum and declared.enum.style in ("angled", "flags")
        usual = (
            "angled" if is_angled else "bare" if declared.enum or declared.number_type else "full"
        )
        self.spellings = (spellings or usual).split("/")
        # How a value goes into each short spelling; the first is the one that is printed.
        short = [_ENUM_SPELLINGS[s] for s in self.spellings if declared.enum and s != "full"]
        self.templates = short or ['"{}"' if declared.choices else "{}"]

    def read(self, cursor: Cursor) -> None:
        first, cursor.attribute_name = cursor.at, self.name
        value = self._read_short(cursor)
        if value is None:
            if self.declared.enum and cursor.next.type != "TERM":
                raise cursor.mismatch(self._example(self.declared.enum))
            is_number = cursor.next.type == "NUMBER"
            value, _ = cursor.attribute(typed=is_number and "full" in self.spellings)
        cursor.set(self.name, value, cursor.since(first))
        cursor.attribute_name = ""

    def _example(self, enum: Enum) -> str:
        return f"a value such as `{self._spell(EnumAttr(enum, next(iter(enum.cases))))}`"

    def _read_short(self, cursor: Cursor) -> Attr | None:
        token, declared = cursor.next, self.declared
        if declared.enum:
            return self._read_enum(cursor, declared.enum)
        if type := declared.number_type:
            if token.value == "[":
                numbers = cursor.listed("[", lambda: cursor.take("NUMBER", "a number"))
                return DenseArrayAttr(type, tuple(number_value(n, type).value for n in numbers))
            is_typed = "full" in self.spellings and cursor.peek(1).value == ":"
            if not is_typed and token.type != "TERM":
                return number_value(cursor.take("NUMBER", "a number"), type)
        elif token.type == "NAME" and "bare" in self.spellings:
            return declared.wrap(cursor.take("NAME", "a name").value)
        elif token.type not in _STARTING_KINDS and token.value not in _STARTING_WORDS:
            raise cursor.mismatch(declared.description)
        return None

    def _read_enum(self, cursor: Cursor, enum: Enum) -> Attr | None:
        token = cursor.next
        if token.value == "<" and "angled" in self.spellings:
            cursor.expect("<")
            words = [cursor.take("NAME", self._example(enum))]
            while enum.style == "flags" and cursor.accept(","):
                words.append(cursor.take("NAME", self._example(enum)))
            cursor.expect(">")
            return enum_value(enum, list(words))
        if token.type == "STRING" and "string" in self.spellings:
            others = (other for other in self.declared.other_enums if token[1:-1] in other.cases)
            return enum_value(next(others, enum), [cursor.take("STRING", "")])
        if "bare" in self.spellings:
            # Not an error yet: the word may belong to what follows an optional group.
            case = next((case for case in enum.cases if cursor.accept(case)), None)
            return EnumAttr(enum, case) if case else None
        return None

    def _spell(self, value: Attr) -> str:
        spelling = self.spellings[0]
        if spelling == "full":
            return value.text
        if isinstance(value, EnumAttr):
            return _ENUM_SPELLINGS[spelling].format(value.value)
        if isinstance(value, DenseArrayAttr):
            return f"[{', '.join(map(str, value.value))}]"
        if isinstance(value, IntAttr):
            return value.literal
        if isinstance(word := value.plain, str):
            return word if word.isidentifier() else quoted(word)
        return value.text

    def print(self, line: "Line") -> None:
        line.write(
            self._spell(line.op.attributes.get(self.name) or cast(Attr, self.declared.default))
        )

    def has_content(self, op: "Op") -> bool:
        if self.declared.implied:  # written or not, it reads back as it was
            return self.name in op.attributes
        return op.attributes.get(self.name, self.declared.default) != self.declared.default

    def can_print(self, op: "Op") -> bool:
        value = op.attributes.get(self.name, self.declared.default)
        is_other_enum = isinstance(value, EnumAttr) and value.enum is not self.declared.enum
        return value is not None and not (is_other_enum and self.spellings[0] != "full")

    def shows(self, op: "Op") -> Iterator[str]:
        yield self.name
