"""What a template writes its instructions with.

`for i in t.range(n)` and `for _ in t.when(condition)` run their body once, inside the loop or
branch that they emit. Where the bounds are constants that need none, none is emitted.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from xdsl.ir import Block, Region

from compiler.analysis.alignment import misalignments
from compiler.analysis.allocations import Allocations
from compiler.analysis.integers import Integers, constant_through_casts, integers_of_ir
from compiler.analysis.value_flow import vector_scope_around
from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.attributes import number_attr
from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type, types_of
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.registry import lookup
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import F32, I1, I64, INDEX, Attr, Scalar, TileType, Type, space_of
from compiler.dialect.vpto.instructions import signless, takes_any_address
from compiler.templates.builder.buffers import Tile, View
from compiler.templates.builder.values import Held, Index, Pointer, Size
from compiler.wording import in_bytes


class Emitter:
    """Writes the instructions for `op` behind it. The analyses are shared by a module's ops."""

    def __init__(
        self,
        op: Op,
        allocations: Allocations | None = None,
        integers: Integers[Value] | None = None,
    ) -> None:
        self.op = op
        self.name = op.name.removeprefix("pto.")
        self.allocations = allocations
        self.builder = Builder.after(op)
        self.prologue = Builder.before(op)  # for what every instruction may use
        # Wrappers with operands that only their instruction accepts; the pass expands them at once.
        self.unverifiable: list[Op] = []
        self._constants: dict[Attr, Value] = {}
        self.integers = integers or integers_of_ir()
        self._checked: set[tuple[Value, int]] = set()

    @classmethod
    def in_front_of(cls, op: Op) -> Self:
        """For code that runs just before an op, such as a terminator."""
        emitter = cls(op)
        emitter.builder = Builder.before(op)
        # Constants go above this one, and so above the loops and branches that use them.
        emitter.prologue = Builder.before(owner(emitter.builder.constant(0)))
        return emitter

    @property
    def instruction(self) -> str:
        """The vector instruction that is named like the op: `vadd` for `tadd`."""
        return f"v{self.name.removeprefix('t')}"

    def tile(self, name: str) -> Tile:
        return Tile(self, self.op[name])

    def tiles(self, names: str) -> list[Tile]:
        """The tiles among the named operands, leaving out those that the op lacks."""
        return [Tile(self, value) for name in names.split() for value in self.op.all(name)]

    def view(self, name: str) -> View:
        return View(self, self.op[name])

    def size(self, name: str) -> Size:
        """An integer operand, as an index."""
        known = constant_through_casts(self.op[name])
        return Index(self, self.converted(self.op[name], INDEX)) if known is None else known

    def scalar(self, name: str, element: Scalar) -> Held:
        """A scalar operand, as an element of that type."""
        value = self.op[name]
        cast = producer(value, CAST)
        if cast and types_of(cast.operands) == (element,) and _for_arith(element) == value.type:
            value = cast.operands[0]  # it only dropped the sign, which the instruction can take
        return Held(self, self.converted(value, element))

    def constant(self, number: float, type: Scalar) -> Value:
        attribute = number_attr(number, _for_arith(type))
        if attribute not in self._constants:
            self._constants[attribute] = self.prologue.value("arith.constant", value=attribute)
        return self._constants[attribute]

    def integer(self, size: Size, type: Scalar) -> Value:
        if isinstance(size, Index):
            return self.converted(size.value, type)
        return self.constant(size, type)

    def converted(self, value: Value, type: Scalar) -> Value:
        source, target = scalar_type(value), _for_arith(type)
        if source in (type, target):
            return value
        if source != _for_arith(source):
            raise self.op.unsupported(f"with a scalar of type {source} where {type} is needed")
        if source.is_float and target.is_float and source.bits == target.bits:
            return self.converted(self.converted(value, F32), target)
        return self.builder.value(f"arith.{_conversion(source, target)}", value, result=target)

    def emit(self, name: str, /, *given: object, **parts: object) -> Op:
        """The op `pto.NAME`, as for `Builder.op`. A `Size` takes its operand's type."""
        spec = lookup(f"pto.{name}")
        assert spec, f"there is no op pto.{name}"
        parts.update(zip(spec.operands, given, strict=False))
        if not takes_any_address(spec, parts.get("dist")):
            self._require_blocks(parts.values())
        for role, kind in spec.operands.items():
            if role in parts:
                parts[role] = self._operand(parts[role], kind.only)
        return self.builder.op(spec.name, **parts)

    def _require_blocks(self, parts: Iterable[object]) -> None:
        for tile in (part.tile for part in parts if isinstance(part, Pointer)):
            if not tile or space_of(tile.type) is not Space.VEC:
                continue
            if past := max(misalignments(tile, self.integers), default=0):
                role = next(name for name in self.op.spec.operands if tile in self.op.all(name))
                message = (
                    f"`{role}` starts {in_bytes(past)} past a multiple of {BLOCK_BYTES}, where "
                    f"`{self.op.name}` cannot reach it; `pto.textract` and `pto.tinsert` copy "
                    "from and to any column"
                )
                raise self.op.error("alignment", message, (owner(tile), "it is made here"))
            self.trap_unless_multiple(tile, BLOCK_BYTES)

    def trap_unless_multiple(self, value: Value, unit: int) -> None:
        """Checks an integer or a tile's address when the kernel runs, unless it is proved now."""
        if (value, unit) in self._checked or self.integers.is_multiple(value, unit):
            return
        self._checked.add((value, unit))
        before = self.prologue
        if isinstance(value.type, TileType):
            value = self._address(value)
        rest = before.value("arith.andi", value, self.constant(unit - 1, scalar_type(value)))
        self._trap_unless_equal(before, rest, self.constant(0, scalar_type(value)))

    def trap_unless_same_address(self, first: Tile, second: Tile) -> None:
        addresses = self._address(first.value), self._address(second.value)
        self._trap_unless_equal(self.prologue, *addresses)

    def trap_unless_zero(self, size: Size) -> None:
        """Checks, at this point of the template, what the hardware would take on trust."""
        if size != 0:
            self._trap_unless_equal(
                self.builder, self.integer(size, INDEX), self.constant(0, INDEX)
            )

    def _address(self, tile: Value) -> Value:
        return self.prologue.value("pto.castptr", Tile(self, tile).pointer.value, result=I64)

    def _trap_unless_equal(self, at: Builder, lhs: Value, rhs: Value) -> None:
        if vector_scope_around(self.op):
            raise self.op.unsupported("in a vector scope, with operands that must be checked first")
        with at.when(at.value("arith.cmpi", lhs, rhs, predicate="ne", result=I1)):
            at.op("pto.trap")

    def _operand(self, given: object, type: Type | None) -> object:
        if isinstance(given, list | tuple):
            return [self._operand(one, type) for one in given]
        if isinstance(given, int | Index) and isinstance(type, Scalar):
            return self.integer(given, type)
        return given.value if isinstance(given, Held) else given

    def range(
        self, stop: Size, *, start: Size = 0, step: int = 1, carry: Sequence[Held] = ()
    ) -> Iterator[Size]:
        if isinstance(start, int) and isinstance(stop, int) and stop - start <= step:
            yield from range(start, stop, step)
            return
        lower, upper, stride = (self.integer(size, INDEX) for size in (start, stop, step))
        with self.builder.loop(lower, upper, stride, *(held.value for held in carry)) as loop:
            counter, *arguments = loop.body.args
            _rebind(carry, arguments)
            yield Index(self, counter)
            self.builder.op("scf.yield", [held.value for held in carry])
        _rebind(carry, loop.results)

    def positions(self, shape: Sequence[Size], carry: Sequence[Held] = ()) -> Iterator[list[Size]]:
        """A nest of loops, one for each dimension."""
        if not shape:
            yield []
            return
        for first in self.range(shape[0], carry=carry):
            for rest in self.positions(shape[1:], carry):
                yield [first, *rest]

    def when(self, condition: bool | Index) -> Iterator[None]:
        if isinstance(condition, Index):
            with self.builder.when(condition.value):
                yield
        elif condition:
            yield

    @contextmanager
    def vector_scope(self) -> Iterator[None]:
        """Each template has its own: the end of a scope orders its stores before later loads."""
        if vector_scope_around(self.op):
            yield
            return
        with self.builder.inside(self.builder.op("pto.vecscope", regions=[Region(Block())]).body):
            yield


def _rebind(carried: Sequence[Held], values: Sequence[Value]) -> None:
    for held, value in zip(carried, values, strict=True):
        held.value = value


def _for_arith(type: Scalar) -> Scalar:
    """`arith` takes no integers that have a sign."""
    return signless(type.bits) if type.is_integer else type


def _conversion(source: Scalar, target: Scalar) -> str:
    if INDEX in (source, target):
        return "index_cast"
    if source.is_float != target.is_float:
        return "fptosi" if source.is_float else "sitofp"
    if source.bits > target.bits:
        return "truncf" if source.is_float else "trunci"
    return "extf" if source.is_float else "extsi"
