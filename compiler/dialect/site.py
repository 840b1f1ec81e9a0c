"""What a rule sees of an op, and what it answers.

A `Site` holds an op with everything that flows into it and all that encloses it, and nothing else.
Equal inputs give the same `Site` object, so its faults are reused while the user types.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from compiler.chip import Arch
from compiler.dialect.fields import Fields, Layout
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Attr, Type
from compiler.targets import ARCH_NAMES, DEFAULT_ARCH, arch_of_device
from compiler.versions import Version

CONSTANTS = ("arith.constant", "pto.constant")
_INTEGER_CASTS = (
    *("arith.index_cast", "arith.extsi", "arith.extui", "arith.trunci"),
    *("pto.index_cast", "pto.exti", "pto.trunci"),
)


class UnknownError(Exception):
    """A rule looked into a broken statement. The rule is dropped: the break is reported already."""


class Fact:
    """A value, as far as the text before its use tells."""

    __slots__ = ("_producer", "broken", "index", "name", "type")

    def __init__(
        self,
        name: str,
        type: Type,
        producer: "Site | None" = None,
        index: int = 0,
        broken: bool = False,
    ) -> None:
        self.name = name
        self.type = type
        self.index = index  # among the producer's results, or the block's arguments
        self.broken = broken
        self._producer = producer

    def __str__(self) -> str:
        return f"`{self.name}`" if self.name else "the result"

    @property
    def producer(self) -> "Site | None":
        """The op that defines the value; None for an argument of a function or block."""
        if self.broken:
            raise UnknownError
        return self._producer

    def made_by(self, *names: str) -> "Site | None":
        producer = self.producer
        return producer if producer and producer.spec.name in names else None

    @property
    def constant(self) -> int | None:
        """The number that the value is, if it comes straight from an integer constant."""
        producer = self.made_by(*CONSTANTS)
        value = producer.attr("value") if producer else None
        return value if isinstance(value, int) else None

    @property
    def folded(self) -> int | None:
        """As `constant`, but also through integer casts."""
        fact = self
        while cast := fact.made_by(*_INTEGER_CASTS):
            fact = cast.operands[0]
        return fact.constant


class Context:
    """An op whose region holds the one being checked: its name and attributes."""

    __slots__ = ("arch", "attributes", "is_broken", "name", "outer", "version")

    def __init__(
        self,
        arch: Arch,
        version: Version | None,
        name: str,
        attributes: Mapping[str, Attr],
        outer: "Context | None",
        is_broken: bool = False,
    ) -> None:
        self.is_broken = is_broken  # the op could not be read, so its attributes are unknown
        self.arch = arch
        self.version = version  # of ptoas, where the user has named one
        self.name = name
        self.attributes = attributes
        self.outer = outer

    def arch_inside(self, name: str, attributes: Mapping[str, Attr]) -> Arch:
        """The arch in the regions of an op that stands here. Only a module can change it."""
        if name != "builtin.module":
            return self.arch
        device = attributes.get("pto.device-spec")
        if device and (arch := arch_of_device(str(device.plain))):
            return arch
        # The outermost module's arch is settled before it is read, since an option overrides it.
        stated = attributes.get("pto.target_arch") if self.outer else None
        arch = ARCH_NAMES.get(str(stated.plain)) if stated else None
        return arch if arch and arch is not DEFAULT_ARCH else self.arch

    def chain(self) -> Iterator["Context"]:
        """This context and those around it, innermost first."""
        context: Context | None = self
        while context:
            yield context
            context = context.outer

    def inside(self, *names: str) -> "Context | None":
        """The nearest enclosing op with one of these names."""
        return next((context for context in self.chain() if context.name in names), None)

    def has(self, name: str) -> bool:
        if self.is_broken:
            raise UnknownError
        return name in self.attributes

    def attr(self, name: str) -> Any:
        return self.attributes[name].plain if self.has(name) else None

    def inherited(self, name: str) -> Any:
        """The attribute of the nearest enclosing op that has it."""
        return next((c.attr(name) for c in self.chain() if c.has(name)), None)


class Site(Fields[Fact]):
    __slots__ = (
        "attributes",
        "context",
        "faults",
        "layout",
        "operands",
        "results",
        "spec",
        "warnings",
    )
    operands: Sequence[Fact]
    results: Sequence[Fact]

    def __init__(
        self,
        spec: OpSpec,
        layout: Layout,
        operands: Sequence[Fact],
        attributes: Mapping[str, Attr],
        context: Context,
    ) -> None:
        self.spec = spec
        self.layout = layout
        self.operands = operands
        self.attributes = attributes
        self.context = context
        self.results = ()
        self.faults: Sequence[Fault] = ()
        self.warnings: Sequence[Fault] = ()

    def constants(self, name: str) -> list[int | None]:
        return [value.constant for value in self.all(name)]

    def maker(self, name: str) -> "Site | None":
        return None if self[name].broken else self[name].producer

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def arch(self) -> Arch:
        return self.context.arch

    @property
    def version(self) -> Version | None:
        return self.context.version


class Link(Protocol):
    """A value where it stands: in its block, between the op that names it and its users."""

    @property
    def fact(self) -> Fact: ...
    @property
    def node(self) -> "Place":
        """The op that gives the value, or else the owner or the label of its block."""

    @property
    def block(self) -> "Body": ...
    @property
    def uses(self) -> Sequence[tuple["Place", object]]: ...


class Body(Protocol):
    """A block, with its arguments and its ops."""

    @property
    def owner(self) -> "Place | None": ...
    @property
    def arguments(self) -> Sequence[Link]: ...
    @property
    def argument_types(self) -> Sequence[Type]: ...
    @property
    def ops(self) -> Sequence["Place"]: ...
    def walk(self) -> Iterator["Place"]:
        """Every op in the block, in order, at any depth."""

    def named(self, *names: str) -> Iterator["Place"]:
        """As `walk`, but only the ops with these names, and much faster."""


class Place(Protocol):
    """An op where it stands: with its regions, its neighbours and its users.

    Place rules run again at each edit of their function, so prefer a plain rule.
    """

    @property
    def name(self) -> str:
        """The op's name, which is known even where the op is broken and `op` is not."""

    @property
    def op(self) -> Site: ...
    @property
    def parent(self) -> "Place | None": ...
    @property
    def function(self) -> "Place":
        """The function around the op. Ask only once the op's own rules have found one."""

    @property
    def block(self) -> Body: ...
    @property
    def regions(self) -> Sequence[Sequence[Body]]: ...
    @property
    def successors(self) -> Sequence[Body]: ...
    def walk(self) -> Iterator["Place"]:
        """Every op in this op's regions, in order, at any depth."""

    def named(self, *names: str) -> Iterator["Place"]:
        """As `walk`, but only the ops with these names, and much faster."""

    def definitions(self, role: str) -> Sequence[Link | None]:
        """The operands or results of that name; None where a name is not defined."""

    def users(self, result: str) -> Sequence["Place"]: ...
    def lookup(self, symbol: str) -> "Place | None":
        """The function of that name in the nearest module."""

    def symbols(self) -> Iterable[str]:
        """The names in the nearest module."""

    def module_bodies(self) -> Iterator[Body]:
        """The bodies of the modules around the op, nearest first, and then the top level."""


class Fault(NamedTuple):
    """A broken rule. The message says what was found, and what would be accepted."""

    code: str
    message: str
    at: str | None = None  # the operand, result or attribute to underline; else the op's name
    position: int = 0  # which of a variadic operand
    instead: str | None = None  # evident new text for the attribute, or the result's type
    place: Place | None = None  # for a place rule: the op at fault, if it is another
    see: tuple[Place, str] | None = None  # for a place rule: another op to point to, and why


Faults = Iterator[Fault]
Rule = Callable[[Site], Iterable[Fault]]
PlaceRule = Callable[[Place], Iterable[Fault]]
