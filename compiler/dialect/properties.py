"""What the attributes that belong to an op may be. MLIR calls these the op's properties."""

from collections.abc import Callable
from typing import Any, NamedTuple

from compiler.dialect import types
from compiler.dialect.attributes import (
    FALSE,
    TRUE,
    UNIT,
    ArrayAttr,
    DenseArrayAttr,
    EnumAttr,
    IntAttr,
    StringAttr,
    SymbolAttr,
    int_attr,
)
from compiler.dialect.enums import Enum
from compiler.dialect.types import Attr, Scalar
from compiler.versions import ALWAYS, Lifetime
from compiler.wording import one_of


class Property(NamedTuple):
    description: str
    accepts: Callable[[Attr], bool]
    wrap: Callable[[Any], Attr] = lambda attr: attr  # from the plain Python value
    required: bool = True
    default: Attr | None = None
    implied: bool = False  # the default is not stored, so the generic form does not show it
    enum: Enum | None = None
    other_enums: tuple[Enum, ...] = ()  # those that `|` added
    number_type: Scalar | None = None
    choices: tuple[str, ...] = ()  # the strings that it may be, if they can be listed
    synonyms: tuple[tuple[Attr, Attr], ...] = ()  # older values, with what each is read as
    former_name: str | None = None  # read as its present name
    lifetime: Lifetime = ALWAYS

    def during(self, lifetime: Lifetime) -> "Property":
        return self._replace(lifetime=lifetime)

    @property
    def optional(self) -> "Property":
        return self._replace(required=False)

    def defaults_to(self, value: object, *, implied: bool = False) -> "Property":
        return self._replace(required=False, default=self.wrap(value), implied=implied)

    def __or__(self, other: "Property") -> "Property":
        """An attribute of either kind. A plain value or short spelling means the first it fits."""
        return self._replace(
            description=f"{self.description} or {other.description}",
            accepts=lambda attr: self.accepts(attr) or other.accepts(attr),
            other_enums=(*self.other_enums, *filter(None, [other.enum]), *other.other_enums),
        )


def attribute_of(description: str, cls: type[Attr]) -> Property:
    return Property(description, lambda attr: isinstance(attr, cls))


def enum(of: Enum) -> Property:
    return Property(
        f"`{of.spell('...')}`" if not of.is_numbered else one_of(of.cases),
        lambda attr: isinstance(attr, EnumAttr) and attr.enum is of,
        lambda case: EnumAttr(of, str(case)),
        enum=of,
    )


def integer(type: Scalar) -> Property:
    return Property(
        f"an {type}",
        lambda attr: isinstance(attr, IntAttr) and attr.type == type,
        lambda value: int_attr(value, type),
        number_type=type,
    )


def integers(type: Scalar) -> Property:
    """An attribute such as `array<i64: 1, 2>`, which op syntax writes `[1, 2]`."""
    return Property(
        f"an `array<{type}: ...>`",
        lambda attr: isinstance(attr, DenseArrayAttr) and attr.type == type,
        lambda values: DenseArrayAttr(type, tuple(values)),
        number_type=type,
    )


def choice(strings: str) -> Property:
    """A string out of a list, such as `choice("EVEN ODD")`."""
    choices = tuple(strings.split())
    return Property(
        one_of(f'"{string}"' for string in choices),
        lambda attr: isinstance(attr, StringAttr) and attr.value in choices,
        StringAttr,
        choices=choices,
    )


ANY_ATTRIBUTE = Property("any attribute", lambda _: True)
INT8, INT16, INT32, INT64 = map(integer, [types.I8, types.I16, types.I32, types.I64])
BOOL = Property("true or false", (FALSE, TRUE).__contains__, lambda on: TRUE if on else FALSE)
FLAG = Property("written with no value", UNIT.__eq__, lambda _: UNIT).optional
STRING = attribute_of("a string", StringAttr)._replace(wrap=StringAttr)
SYMBOL = attribute_of("a symbol", SymbolAttr)._replace(wrap=SymbolAttr)
ARRAY = attribute_of("an array", ArrayAttr)._replace(wrap=lambda items: ArrayAttr(tuple(items)))
INT64_LIST = Property(
    "an array of i64",
    lambda attr: isinstance(attr, ArrayAttr) and all(map(INT64.accepts, attr.items)),
    lambda values: ArrayAttr(tuple(map(INT64.wrap, values))),
)
