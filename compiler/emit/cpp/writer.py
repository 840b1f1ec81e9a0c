"""The state of writing one function: its lines so far, and what C++ calls each value."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Block

from compiler.analysis.allocations import Allocations
from compiler.analysis.regions import Regions
from compiler.chip import Arch
from compiler.diagnostics import CompileError
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Op, Value, constant_of, constant_op, ops_in, producer
from compiler.dialect.types import TileType, ViewType
from compiler.emit.cpp import data_cache
from compiler.emit.cpp.names import Names
from compiler.emit.cpp.spelling import MERGE_COUNTS, NoSpellingError, cpp_type, literal
from compiler.emit.cpp.tensors import Number, Tensor
from compiler.emit.functions import Symbol
from compiler.emit.text import Line

Emit = Callable[["Writer", Op], None]
_INDENT = "  "


class TranslationUnit(NamedTuple):
    """What all functions of one C++ file share."""

    arch: Arch
    emitters: Mapping[str, Emit]
    function_names: Mapping[Symbol, str]
    global_names: Container[str]
    helpers: set[str]  # definitions that must stand before the functions


class Writer:
    """`w[value]` is an expression that needs no parentheses, wherever it is put."""

    def __init__(self, function: Op, unit: TranslationUnit) -> None:
        self.function = function
        self.unit = unit
        self.arch = unit.arch
        self.names = Names(unit.global_names)
        self.constants: list[Line] = []  # stand first, and only those that are used
        self.lines: list[Line] = []
        self.tensors: dict[Value, Tensor] = {}
        self.widened: dict[Value, TileType] = {}  # subviews, as they are declared
        self.memref_strides: dict[Value, list[Number]] = {}
        self.labels: dict[Block | Op, str] = {}  # before a block, or after an op
        self.op = function  # the one that is being written
        self._expressions: dict[Value, str] = {}
        self._types: dict[Value, str] = {}
        self._roots: dict[Value, Value] = {}
        self._indent = _INDENT

    def __getitem__(self, value: Value) -> str:
        return self._expressions.get(value) or self._declare_constant(value)

    def __contains__(self, value: Value) -> bool:
        return value in self._expressions

    def _declare_constant(self, value: Value) -> str:
        op = constant_op(value)
        assert op, f"{value} is used before it is written"
        name = self.bind(value, self.names.fresh(value.name_hint or _constant_hint(op)))
        # The library writes its counts into a vector, even one that starts as a constant.
        qualifier = "" if value.type.text == MERGE_COUNTS else "const "
        text = f"{qualifier}{cpp_type(value.type)} {name} = {literal(op.attributes['value'])};"
        self.constants.append(Line(_INDENT + text, op.origin.span))
        return name

    def number(self, value: Value) -> Number:
        known = constant_of(value)
        return self[value] if known is None else known

    def pointer(self, value: Value) -> str:
        """Where a tile or a view starts; any other value as it is."""
        has_data = isinstance(value.type, TileType | ViewType)
        return f"{self[value]}.data()" if has_data else self[value]

    def derive(self, value: Value, source: Value) -> None:
        """Note that a tile or memref is made from another, in the same memory."""
        self._roots[value] = self.root(source)

    def root(self, value: Value) -> Value:
        """The tile or memref that this one is derived from, in any number of steps."""
        return self._roots.get(value, value)

    @cached_property
    def allocations(self) -> Allocations:
        return Allocations(self.function)

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.function, self.arch)

    def declared_type(self, tile: Value) -> TileType:
        return self.widened.get(tile) or tile_type(tile)

    def has_op(self, name: str) -> bool:
        """Whether the function has an op of that name."""
        return name in self._op_names

    @cached_property
    def _op_names(self) -> set[str]:
        return {op.name for op in self.function.nested()}

    def flush_data_cache(self, scope: Op) -> None:
        """Writes the flush that ends a section or the function, if that needs one."""
        if scope in self._scopes_to_flush:
            for statement in data_cache.FLUSH:
                self.line(statement)

    @cached_property
    def _scopes_to_flush(self) -> set[Op]:
        return data_cache.scopes_to_flush(self.function)

    def type_of(self, value: Value) -> str:
        return self._types.get(value) or cpp_type(value.type)

    def bind(self, value: Value, expression: str, type: str | None = None) -> str:
        self._expressions[value] = expression
        if type:
            self._types[value] = type
        return expression

    def name(self, value: Value, type: str | None = None) -> str:
        """Give a value an identifier: the user's name for it, or that in its op's `loc`."""
        source = self.op.origin.source
        label = source.label if source and producer(value) else None
        return self.bind(value, self.names.fresh(value.name_hint or label), type)

    def define(self, value: Value, expression: str) -> None:
        self.line(f"{cpp_type(value.type)} {self.name(value)} = {expression};")

    def construct(self, value: Value, type: str, expression: str) -> None:
        """As `define`, for an expression that already spells its long type."""
        self.line(f"auto {self.name(value, type)} = {expression};")

    def temporary(self, hint: str, type: str, expression: str) -> str:
        name = self.names.fresh(hint)
        self.line(f"{type} {name} = {expression};")
        return name

    def line(self, text: str) -> None:
        indent = "" if text.startswith("#") else self._indent
        self.lines.append(Line(indent + text, self.op.origin.span))

    @contextmanager
    def indented(self) -> Iterator[None]:
        outer = self._indent
        self._indent += _INDENT
        yield
        self._indent = outer

    @contextmanager
    def braces(self, head: str = "") -> Iterator[None]:
        self.line(f"{head} {{".lstrip())
        with self.indented():
            yield
        self.line("}")

    def block(self, block: Block) -> None:
        outer = self.op
        for op in ops_in(block):
            self.op = op
            emit = self.unit.emitters.get(op.name)
            if emit is None:
                raise op.unsupported("in C++")
            try:
                emit(self, op)
            except NoSpellingError as error:
                raise no_spelling(op, error) from None
        self.op = outer


def no_spelling(op: Op, error: NoSpellingError) -> CompileError:
    return op.unsupported(f"with {error} in C++")


def _constant_hint(op: Op) -> str:
    number = op.attr("value")
    return f"c{number}".replace("-", "_minus_") if isinstance(number, int) else "constant"
