"""The IR that passes work on: xDSL's blocks, regions and use lists, and one class for all ops.

An op's behaviour comes from its declaration, not from a class of its own: defining 800 xDSL op
classes, and importing xDSL's dialects, would double the start-up time. xDSL's verifier, printer,
CSE and DCE work on these ops all the same. `compiler.interop` has a class for each op, for passes
that are written against xDSL's own dialects.
"""

from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self, cast

from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpOperands,
    OpResult,
    OpTraits,
    Region,
    SSAValue,
    SSAValues,
)

from compiler.chip import Arch, Pipe
from compiler.diagnostics import CompileError, Diagnostic, Related, Severity, Span
from compiler.dialect.attributes import DenseArrayAttr, Location
from compiler.dialect.fields import Fields, layout_of
from compiler.dialect.interfaces.views import Rebinds, Reinterprets
from compiler.dialect.site import CONSTANTS, Site
from compiler.dialect.spec import SEGMENTS, OpSpec
from compiler.dialect.types import I32, Attr, Shape, TileType, Type

if TYPE_CHECKING:
    from xdsl.dialects.builtin import LocationAttr

    class TypedBlock(Block):
        """A block as the type checker sees it: the types of its arguments are ours."""

        @property
        def args(self) -> tuple[BlockArgument[Type], ...]: ...


Value = SSAValue[Type]


@dataclass(frozen=True, eq=False, repr=False)
class Origin(Attr):
    """The statement that an op came from, and its `loc(...)`. Ops that replace it inherit this."""

    span: Span
    source: Location | None = None
    elsewhere: str = ""  # its own file and line, if `span` only declares the function around it

    def spell(self) -> str:
        return f'loc("offsets {self.span.start} to {self.span.end}")'


NOWHERE = Origin(Span(0, 0))


class _Result(OpResult[Type]):
    """xDSL's result, but quicker to hash and to read: passes do little else than look values up."""

    __slots__ = ("type",)
    __hash__, __eq__ = object.__hash__, object.__eq__
    op: "Op"

    if not TYPE_CHECKING:
        _type = property(attrgetter("type"), lambda self, type: setattr(self, "type", type))

    def __init__(self, type: Type, op: "Op", index: int) -> None:
        self.type, self.op, self.index = type, op, index  # type: ignore[misc]
        self.first_use = self._name = None


class _Argument(BlockArgument[Type]):
    __hash__, __eq__ = object.__hash__, object.__eq__


class _Values(SSAValues[Value]):
    __getitem__ = tuple.__getitem__  # type: ignore[assignment]


_NO_VALUES = _Values()


class _Operands(_Values):
    """A tuple, which is quick to read. To assign to an item gives its op another such tuple."""

    op: "Op"

    def __setitem__(self, index: int, value: Value) -> None:
        OpOperands(self.op)[index] = value
        self.op._wrap_operands()


class Op(Operation, Fields[Value]):
    """An op of any name, as a `Builder` makes it. `attributes` has the undeclared ones too."""

    # Python reads a slot four times as fast as an attribute that has a default in its class.
    __slots__ = ("_next_op", "_operands", "parent", "regions", "results")
    attributes: dict[str, Attr]  # type: ignore[assignment]
    __hash__, __eq__ = object.__hash__, object.__eq__

    if TYPE_CHECKING:  # the types of values are ours, not just any xDSL attribute

        @property  # type: ignore[override]
        def operands(self) -> MutableSequence[Value]: ...
        @operands.setter  # type: ignore[override]
        def operands(self, new: Sequence[Value]) -> None: ...

        results: Sequence[Value]  # type: ignore[assignment]

        _operands: Sequence[Value]  # type: ignore[assignment]
        _next_op: "Op | None"

        def detach(self) -> None: ...
        def clone(self, value_mapper: dict[Value, Value] | None = None) -> Self: ...  # type: ignore[override]

    else:
        operands = property(attrgetter("_operands"))

        @operands.setter
        def operands(self, new):
            Operation.operands.fset(self, new)
            self._wrap_operands()

    def __init__(
        self,
        spec: OpSpec,
        origin: Origin,
        operands: Sequence[Value],
        operand_sizes: tuple[int, ...],
        result_types: Sequence[Type],
        attributes: Mapping[str, Attr],
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
    ) -> None:
        self.spec = spec
        self.name = spec.name  # type: ignore[misc]
        self.origin = origin
        # xDSL's constructor also sets up the successors and regions that most ops do not have.
        self.location = cast("LocationAttr", origin)
        self.attributes = dict(attributes)
        self.parent = self._next_op = None
        self.regions, self._operands = (), _NO_VALUES
        if operands:
            self.operands = operands
        if successors:
            self.successors = successors
        for region in regions:
            self.add_region(region)
        self.results = _Values([_Result(type, self, n) for n, type in enumerate(result_types)])
        self._lay_out(operand_sizes, len(result_types))

    def _wrap_operands(self) -> None:
        self._operands = operands = _Operands(self._operands)
        operands.op = self

    def _lay_out(self, operand_sizes: tuple[int, ...], result_count: int) -> None:
        self.operand_sizes = operand_sizes
        self.layout = layout_of(self.spec, operand_sizes, result_count)
        # xDSL prints these, and tells by them which optional operands two ops have.
        self.properties = _segment_sizes(self.spec, operand_sizes).copy()

    # xDSL asks the class of an op for its traits. All ours share a class, so here the op is asked.
    @property
    def traits(self) -> OpTraits:  # type: ignore[override]
        from compiler.dialect.xdsl_traits import traits_of

        return traits_of(self.spec)

    if not TYPE_CHECKING:
        has_trait = Operation.has_trait.__func__
        get_trait = Operation.get_trait.__func__
        get_traits_of_type = Operation.get_traits_of_type.__func__
        dialect_name = Operation.dialect_name.__func__

    def site(self) -> Site:
        """The op as the rules of its declaration see it."""
        from compiler.dialect.inspection import Inspector

        return Inspector().site(self)

    def verify_(self) -> None:
        from compiler.dialect.inspection import Inspector

        Inspector().verify(self)

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def body(self) -> "TypedBlock":
        """The first block of the first region."""
        block = self.regions[0].first_block
        assert block, f"{self.name} has no body"
        return cast("TypedBlock", block)

    def constants(self, name: str) -> list[int | None]:
        makers = (producer(value, *CONSTANTS) for value in self.all(name))
        return [maker.attr("value") if maker else None for maker in makers]

    def maker(self, name: str) -> "Op | None":
        return producer(self[name])

    def pipes(self, arch: Arch) -> tuple[Pipe, Pipe] | None:
        """A scalar access inside a vector scope is a part of the vector unit's work."""
        if self.is_scalar_access and any(op.spec.is_vector_scope for op in self.ancestors()):
            return Pipe.V, Pipe.V
        return super().pipes(arch)

    def valid_shapes(self, name: str) -> Sequence[Shape]:
        """The valid shapes of a tile, also from the ops that size it: generators write `?`."""
        tile, stated = self[name], self.tile(name).valid
        allocation = allocation_of(tile)
        if None not in stated or not allocation or _has_alias(tile):
            return [stated]
        sizers = (allocation, *filter(resized_by, users(tile)))
        return [valid_shape_from(sizer, stated) for sizer in sizers]

    def set_attr(self, name: str, value: object) -> None:
        """Set an attribute; a declared one may be given as its plain value."""
        stored = value if isinstance(value, Attr) else self.spec.attributes[name].wrap(value)
        self.attributes[name] = stored

    def set_operands(self, name: str, *values: Value) -> None:
        """Replace, add or remove the operands of that name."""
        _, start, end = self.layout[name]
        self.operands = [*self.operands[:start], *values, *self.operands[end:]]
        sizes = tuple(
            len(values) if role == name else size
            for role, size in zip(self.spec.operands, self.operand_sizes, strict=True)
        )
        self._lay_out(sizes, len(self.results))

    def add_result(self, type: Type) -> Value:
        """Append an optional result, or one more of a list. The other results stay as they are."""
        self.results = _Values((*self.results, _Result(type, self, len(self.results))))
        self._lay_out(self.operand_sizes, len(self.results))
        return self.results[-1]

    def ancestors(self) -> Iterator["Op"]:
        op = self
        while (block := op.parent) and (region := block.parent) and region.parent:
            yield (op := cast(Op, region.parent))

    def enclosing(self, *names: str) -> "Op | None":
        return next((op for op in self.ancestors() if op.name in names), None)

    def inherited(self, name: str) -> Any:
        """The attribute of this op, or of the nearest one around it that has it."""
        return next((op.attr(name) for op in (self, *self.ancestors()) if op.has(name)), None)

    def nested(self, *names: str) -> list["Op"]:
        """The ops inside this one, in order: all, or those with these names. It is a copy."""
        found: list[Op] = []
        _collect(self, found)
        return [op for op in found if op.name in names] if names else found

    def remove(self) -> None:
        """Delete an op whose results are unused."""
        self.detach()
        self.erase()

    def replace_with(self, *values: Value) -> None:
        for result, value in zip(self.results, values, strict=True):
            result.replace_all_uses_with(value)
        self.remove()

    def clone_without_regions(
        self,
        value_mapper: dict[SSAValue, SSAValue] | None = None,
        block_mapper: dict[Block, Block] | None = None,
        *,
        clone_name_hints: bool = True,
        clone_operands: bool = True,
    ) -> Self:
        values, blocks = {} if value_mapper is None else value_mapper, block_mapper or {}
        operands = [values.get(operand, operand) for operand in self.operands if clone_operands]
        copy = type(self)(
            self.spec,
            self.origin,
            cast(list[Value], operands),
            self.operand_sizes,
            cast(Sequence[Type], self.result_types),
            self.attributes,
            [Region() for _ in self.regions],
            [blocks.get(block, block) for block in self.successors],
        )
        for result, copied in zip(self.results, copy.results, strict=True):
            values[result] = named(copied, result.name_hint if clone_name_hints else None)
        return copy

    def finding(
        self,
        code: str,
        message: str,
        *related: tuple["Op", str],
        severity: Severity = Severity.ERROR,
    ) -> Diagnostic:
        """A diagnostic on the user's statement that this op came from."""
        notes = tuple(Related(op.origin.span, note) for op, note in related)
        return Diagnostic(code, message, self.origin.span, severity, notes)

    def error(self, code: str, message: str, *related: tuple["Op", str]) -> CompileError:
        return CompileError([self.finding(code, message, *related)])

    def unsupported(self, what: str = "") -> CompileError:
        """An error for this op. `what` completes "pto-ls does not support OP ..."."""
        return self.error("unsupported", f"pto-ls does not support `{self.name}` {what}".rstrip())


@cache
def _segment_sizes(spec: OpSpec, operand_sizes: tuple[int, ...]) -> dict[str, Attribute]:
    segments = spec.segments(operand_sizes) if spec.is_segmented else ()
    return {SEGMENTS: DenseArrayAttr(I32, segments)} if segments else {}


def _has_alias(tile: Value) -> bool:
    """Whether the tile has another name, under which it may be resized."""
    casts = (user for user in users(tile) if isinstance(user.spec.view, Reinterprets))
    return any(isinstance(op.result.type, TileType) for op in casts)


def resized_by(op: Op) -> Value | None:
    """The tile whose valid shape the op changes, if there is one."""
    view = op.spec.view
    if isinstance(view, Rebinds) and not view.address and not view.queue:
        return op[view.source]
    return None


def valid_shape_from(sizer: Op, stated: Shape) -> Shape:
    """The constant extents that an op gives a tile. Where it gives none, `stated` holds."""
    given = (sizer.get(role) for role in ("valid_row", "valid_col"))
    return tuple(constant_of(v) if v else n for v, n in zip(given, stated, strict=True))


def _collect(op: Op, found: list[Op]) -> None:
    for region in op.regions:
        block = region.first_block
        while block:
            inner: Op | None = block.first_op  # type: ignore[assignment]
            while inner is not None:
                found.append(inner)
                if inner.regions:
                    _collect(inner, found)
                inner = inner._next_op
            block = block.next_block


def ops_in(block: Block) -> list[Op]:
    """A block's ops, as a list: the caller may change the block while it goes through them."""
    found = []
    op = block.first_op
    while op is not None:
        found.append(op)
        op = op._next_op
    return cast("list[Op]", found)


def arguments_of(block: Block) -> Sequence[Value]:
    """A block's arguments, whose types are ours like those of all values."""
    return cast(Sequence[Value], block.args)


def values_defined_by(op: Op) -> list[Value]:
    """Its results, and then the arguments of its blocks."""
    blocks = (block for region in op.regions for block in region.blocks)
    return [*op.results, *(value for block in blocks for value in arguments_of(block))]


def terminator(block: Block) -> Op:
    return cast(Op, block.last_op)


def insert_argument(block: Block, index: int, type: Type, origin: Origin = NOWHERE) -> Value:
    # xDSL's default location would import its builtin dialect.
    argument = block.insert_arg(type, index, cast("LocationAttr", origin))
    argument.__class__ = _Argument  # a block cannot be told which class to make
    return cast(Value, argument)


def new_block(argument_types: Iterable[Type] = ()) -> "TypedBlock":
    block = Block()
    for index, type in enumerate(argument_types):
        insert_argument(block, index, type)
    return cast("TypedBlock", block)


def producer(value: Value, *names: str) -> Op | None:
    """The op that defines `value`, if there is one and it has one of these names, or any."""
    if type(value) is _Result and (not names or value.op.name in names):
        return value.op
    return None


def owner(value: Value) -> Op:
    """The op that defines `value`, or whose region has it as an argument."""
    return value.op if type(value) is _Result else cast(Op, value.owner.parent_op())


def block_of(value: Value) -> Block | None:
    """The block that defines `value`."""
    return value.op.parent if type(value) is _Result else cast(Block, value.owner)


def holder_of(value: Value) -> Op | None:
    """The op in whose region `value` is defined."""
    block = block_of(value)
    return cast(Op | None, block.parent_op()) if block else None


def position_of(value: Value) -> int:
    """Which result of its op, or which argument of its block, `value` is."""
    return cast(OpResult, value).index


def allocation_of(tile: Value) -> Op | None:
    """The op that allocates a tile, where `tile` is its very result."""
    return tile.op if type(tile) is _Result and tile.op.spec.allocates_tile else None


def constant_op(value: Value) -> Op | None:
    """The op that defines `value`, where that is a constant of any type."""
    return value.op if type(value) is _Result and value.op.spec.is_constant else None


def constant_of(value: Value | None) -> int | None:
    """The integer that `value` is, where it comes straight from `arith.constant`."""
    op = constant_op(value) if value else None
    number = op.attr("value") if op else None
    return number if isinstance(number, int) else None


def users(value: Value) -> list[Op]:
    return list(dict.fromkeys(cast(Op, use.operation) for use in value.uses))


def named(value: Value, name: str | None) -> Value:
    """Remember the user's name for a value, without its `%`. A number is no name."""
    value._name = name if name and SSAValue.is_valid_name(name) else None  # the setter drops `_1`
    return value


def retype(value: Value, type: Type) -> None:
    """Change a value's type in place. xDSL's own way makes a new value, which tables would miss."""
    value._type = type


def declared_functions(module: Op) -> Iterator[Op]:
    """The functions in this module and those inside it, with a body or without."""
    for op in ops_in(module.body):
        if op.spec.is_module:
            yield from declared_functions(op)
        elif op.spec.is_function:
            yield op


def functions(module: Op) -> list[Op]:
    """The functions with a body, in this module and those inside it."""
    return [op for op in declared_functions(module) if op.regions[0].first_block]


def function_around(op: Op) -> Op | None:
    return next((outer for outer in op.ancestors() if outer.spec.is_function), None)


def module_around(op: Op) -> Op | None:
    return next((outer for outer in op.ancestors() if outer.spec.is_module), None)


def calls_in(root: Op) -> list[Op]:
    return [op for op in root.nested() if op.spec.is_call]


def returns_in(function: Op) -> list[Op]:
    return [end for end in map(terminator, function.regions[0].blocks) if end.spec.is_return]


def symbols(module: Op) -> dict[str, Op]:
    return {op.attr("sym_name"): op for op in ops_in(module.body) if op.has("sym_name")}
