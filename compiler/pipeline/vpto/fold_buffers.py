"""Answers the queries on tiles and views, and then removes all tiles and views.

Each becomes a few scalars, its parts: a tile its pointer and valid extents, and a view its
pointer, extents and strides. A branch or loop yields the parts where it yielded the buffer,
and also each part of an outer tile that it changes.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from xdsl.ir import Block

from compiler.analysis.integers import constant_through_casts
from compiler.analysis.propagation import remembering
from compiler.analysis.strides import has_gaps, storage_shapes, strides_of, viewed_tile, window_axes
from compiler.chip import Space
from compiler.dialect.builder import Builder
from compiler.dialect.fields import tile_type, types_of
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.views import Measures, Rebinds, Reinterprets, Relocates, Slices
from compiler.dialect.ir import (
    Op,
    Value,
    arguments_of,
    functions,
    holder_of,
    insert_argument,
    ops_in,
    owner,
    resized_by,
    terminator,
)
from compiler.dialect.standard.func import CAST
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.tile.storage.subviews import keeps_strides
from compiler.dialect.types import (
    I1,
    I64,
    INDEX,
    PointerType,
    TileType,
    Type,
    ViewType,
    element_of,
    rank_of,
    space_of,
)
from compiler.dialect.vpto.instructions import SCALE_ADDRESS_SHIFT
from compiler.pipeline.manager import Compilation

Parts = list[Value]


class _Part(NamedTuple):
    tile: Value
    position: int


def is_buffer(type: Type) -> bool:
    return isinstance(type, TileType | ViewType)


def _pointer_type(type: Type) -> PointerType:
    return PointerType(element_of(type), space_of(type) or Space.GM)


def _part_types(type: Type) -> list[Type]:
    if isinstance(type, ViewType):
        return [_pointer_type(type), *[INDEX] * (2 * type.rank)]
    return [_pointer_type(type), INDEX, INDEX] if isinstance(type, TileType) else [type]


def _changed_parts(op: Op) -> list[_Part]:
    """The parts of a tile that the op changes in place: the valid extents, or the pointer."""
    if resized := resized_by(op):
        return [_Part(resized, 1), _Part(resized, 2)]
    if isinstance(view := op.spec.view, Rebinds) and view.address:
        return [_Part(op[view.source], 0)]
    relocates = op.spec.fact(Relocates)
    return [_Part(op[relocates.operand], 0)] if relocates else []


def _is_tile_view(op: Op) -> bool:
    makes_tile = any(isinstance(result.type, TileType) for result in op.results)
    return makes_tile and viewed_tile(op.result) is not None


def _is_yield(op: Op) -> bool:
    return op.spec.is_terminator and not op.successors and next(op.ancestors()).spec.is_structured


def _names_buffer(op: Op) -> bool:
    return any(is_buffer(value.type) for value in (*op.operands, *op.results))


def run(module: Op, compilation: Compilation) -> None:
    for function in functions(module):
        for move in function.nested("pto.tassign"):  # its result is the tile that it moves
            move.result.replace_all_uses_with(move["tile"])
        if ops := list(filter(_names_buffer, function.nested())):
            _BufferFolder(ops).fold_function(function)


class _BufferFolder:
    def __init__(self, ops: Sequence[Op]) -> None:
        """`ops` are those of one function that name a buffer."""
        self.parts: dict[Value, Parts] = {}
        self.stale: list[Op] = []  # ops that still name buffers, in order
        self.stale_arguments: list[Any] = []
        with remembering():  # now, before branches are rebuilt
            tile_views = [op for op in ops if _is_tile_view(op)]
            subviews = (op for op in tile_views if isinstance(op.spec.view, Slices))
            self.storage = {op: storage_shapes(op["source"]) for op in subviews}
            for op in tile_views:
                if isinstance(op.spec.view, Reinterprets):
                    _refuse_gaps(op)
        self.changed: dict[Op, dict[_Part, None]] = {}  # of outer tiles, inside each op
        for op in ops:
            if parts := _changed_parts(op):
                self.note_change(op, parts)

    def note_change(self, op: Op, parts: Sequence[_Part]) -> None:
        home = holder_of(parts[0].tile)
        if home and len(home.regions[0].blocks) > 1:
            raise op.unsupported("among `cf` branches in the VPTO back end")
        for outer in takewhile(lambda around: around is not home, op.ancestors()):
            if not outer.spec.is_structured:
                raise op.unsupported(f"on a tile from outside its `{outer.name}`")
            self.changed.setdefault(outer, {}).update(dict.fromkeys(parts))

    def fold_function(self, function: Op) -> None:
        ops = ops_in(function.body)
        self.ask_for_arguments(Builder.at_start(function.body, function.origin))
        for block in function.regions[0].blocks:
            self.fold_ops(ops if block is function.body else ops_in(block))
        for op in self.stale:
            op.operands = []
        for op in self.stale:
            op.remove()
        for argument in self.stale_arguments:
            argument.block.erase_arg(argument)

    def ask_for_arguments(self, b: Builder) -> None:
        """Queries the parts of the function's tile arguments, which only its caller knows."""
        for tile in arguments_of(b.block):
            if isinstance(tile.type, TileType):
                pointer = b.value("pto.tile_buf_addr", tile, dst=_pointer_type(tile.type))
                asked = b.op("pto.get_validshape", tile).results if None in tile.type.valid else ()
                self.parts[tile] = [pointer, *_extents(b, tile.type, inherited=asked)]

    def fold_ops(self, ops: Sequence[Op]) -> None:
        for op in ops:
            names_buffer = _names_buffer(op)
            if op.spec.is_structured and (names_buffer or op in self.changed):
                self.rebuild(op)
            elif names_buffer and op.name in _FOLDS:
                self.bind(op.results, _FOLDS[op.name](self, op, Builder.before(op)))
                self.stale.append(op)
            elif names_buffer and not _is_yield(op):
                raise op.unsupported("on tiles or views in the VPTO back end")
            else:
                for region in op.regions:
                    for block in region.blocks:
                        self.fold_ops(ops_in(block))

    def of(self, value: Value, user: Op) -> Parts:
        if is_buffer(value.type) and not self.parts.get(value):
            maker = "make_tensor_view" if isinstance(value.type, ViewType) else "alloc_tile"
            message = (
                f"the address of this {value.type} is not known; in the VPTO back end it must "
                f"come from `pto.{maker}` in this function, or in one that calls it"
            )
            raise user.error("unknown-address", message, (owner(value), "it comes from here"))
        return self.parts.get(value) or [value]

    def flatten(self, values: Iterable[Value], user: Op) -> Parts:
        return [part for value in values for part in self.of(value, user)]

    def bind(self, values: Iterable[Value], parts: Sequence[Value]) -> None:
        """Give each value its share of the parts."""
        start = 0
        for value in values:
            end = start + len(_part_types(value.type))
            if is_buffer(value.type):
                self.parts[value] = list(parts[start:end])
            else:
                value.replace_all_uses_with(parts[start])
            start = end

    def read(self, parts: Iterable[_Part], user: Op) -> Parts:
        return [self.of(tile, user)[position] for tile, position in parts]

    def write(self, parts: Sequence[_Part], values: Sequence[Value]) -> None:
        for (tile, position), value in zip(parts, values, strict=True):
            self.parts[tile][position] = value

    def rebuild(self, op: Op) -> None:
        """Rebuild a branch or loop so that it yields and carries parts, the outer ones last."""
        if any(len(region.blocks) > 1 for region in op.regions):
            raise op.unsupported("with several blocks that hand on tiles or views")
        changed = self.changed.get(op, ())
        outer = [part for part in changed if self.parts.get(part.tile)]
        # A tile with no address yet has one only in the region that gives it one.
        unplaced = [part.tile for part in changed if not self.parts.get(part.tile)]
        before = self.read(outer, op)
        is_loop = op.spec.repeats
        given = {name: op.all(name) for name in op.spec.operands}
        if is_loop:
            given["inits"] = self.flatten([*op.all("inits"), *before], op)
        for region in op.regions:
            if not region.first_block:
                region.add_block(Block())
                Builder(region.block, op.origin).op("scf.yield")
            counters = 1 if isinstance(op.spec.flow, CountedLoop) else 0
            self.write(outer, self.carry(region.block, counters, before) if is_loop else before)
            self.fold_ops(ops_in(region.block))
            end = terminator(region.block)
            end.set_operands(
                "operands", *self.flatten(end.all("operands"), end), *self.read(outer, end)
            )
            self.parts.update({tile: [] for tile in unplaced})
        own = [type for value in op.results for type in _part_types(value.type)]
        rebuilt = Builder.before(op).op(
            op.name,
            *given.values(),
            results=[*own, *types_of(before)],
            regions=[op.detach_region(region) for region in list(op.regions)],
            **op.attributes,
        )
        self.bind(op.results, rebuilt.results)
        self.write(outer, rebuilt.results[len(own) :])
        self.stale.append(op)

    def carry(self, block: Block, counters: int, outer: Parts) -> Parts:
        """Give a loop's block arguments for all parts. Gives those for the outer ones."""
        carried: list[Any] = list(block.args[counters:])
        own = [type for value in carried for type in _part_types(value.type)]
        fresh: Parts = [
            insert_argument(block, len(block.args), type) for type in (*own, *types_of(outer))
        ]
        self.bind(carried, fresh)
        self.stale_arguments += carried
        return fresh[len(own) :]


def _moved(b: Builder, pointer: Value, steps: Iterable[tuple[Value, Value]]) -> Value:
    """The pointer, moved by each offset times its stride."""
    total = None
    for offset, stride in steps:
        if constant_through_casts(offset) != 0:
            term = b.value("arith.muli", offset, stride)
            total = term if total is None else b.value("arith.addi", total, term)
    return pointer if total is None else b.value("pto.addptr", pointer, total)


def _pointing(b: Builder, address: Value, type: Type) -> Value:
    wanted = _pointer_type(type)
    return address if address.type == wanted else b.value("pto.castptr", address, result=wanted)


def _extents(
    b: Builder, tile: TileType, op: Op | None = None, inherited: Sequence[Value] = ()
) -> Parts:
    """The valid shape that the type or the op states; else `inherited`, or the whole shape."""

    def extent(axis: int) -> Value:
        if (stated := tile.valid[axis]) is not None:
            return b.constant(stated)
        if op and op.has(VALID_OPERANDS[axis]):
            return op[VALID_OPERANDS[axis]]
        return inherited[axis] if inherited else b.constant(tile.shape[axis])

    return [extent(0), extent(1)]


def _allocate(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    if not op.has("addr"):
        message = "this tile has no address; give it `addr`, or let the memory planner place it"
        raise op.error("unknown-address", message)
    return [_pointing(b, op["addr"], op.result.type), *_extents(b, tile_type(op.result), op)]


def _picked(b: Builder, options: Sequence[Value], number: Value) -> Value:
    if (known := constant_through_casts(number)) is not None and 0 <= known < len(options):
        return options[known]
    chosen = options[0]
    for position, option in enumerate(options[1:], 1):
        is_it = b.value("arith.cmpi", number, b.constant(position), predicate="eq", result=I1)
        chosen = b.value("arith.select", is_it, option, chosen, result=chosen.type)
    return chosen


def _move(folder: _BufferFolder, b: Builder, tile: Value, address: Value) -> Parts:
    """Gives the tile another address. It keeps its valid shape."""
    valid = folder.parts.get(tile, [])[1:]
    folder.parts[tile] = [
        _pointing(b, address, tile.type),
        *_extents(b, tile_type(tile), inherited=valid),
    ]
    return folder.parts[tile]


def _cut_tile(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    source = op["source"]
    strides, *others = {strides_of(tile_type(source), shape) for shape in folder.storage[op]}
    if others:
        raise op.unsupported("of a tile whose strides depend on the path that led to it")
    steps = zip(op.all("offsets"), map(b.constant, strides), strict=True)
    return [_moved(b, folder.of(source, op)[0], steps), *_extents(b, tile_type(op.result), op)]


def _refuse_gaps(op: Op) -> None:
    if has_gaps(op["src"]) and not keeps_strides(op):
        raise op.unsupported("of a subview with gaps between its lines")


def _reinterpret(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    pointer, *valid = folder.of(op["src"], op)
    source, tile = op.tile("src"), op.tile("result")
    if tile.shape != source.shape:
        valid = valid[::-1] if tile.shape == source.shape[::-1] else []
    return [_pointing(b, pointer, tile), *_extents(b, tile, inherited=valid)]


def _resize(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    folder.of(op["source"], op)[1:] = op["valid_row"], op["valid_col"]
    return []


def _place_scales(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    operand = b.value("pto.castptr", folder.of(op["src"], op)[0], result=I64)
    address = b.value("arith.shrui", operand, b.constant(SCALE_ADDRESS_SHIFT, I64))
    _move(folder, b, op["dst"], address)
    return []


def _cut_view(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    pointer, *sizes = folder.of(op["source"], op)
    strides, axes = sizes[len(sizes) // 2 :], window_axes(op)
    if axes is None:
        raise op.unsupported("that merges dimensions in the VPTO back end")
    return [
        _moved(b, pointer, zip(op.all("offsets"), strides, strict=True)),
        *(b.constant(1) if axis is None else op.all("sizes")[axis] for axis in axes),
        *(b.constant(0) if axis is None else strides[axis] for axis in axes),
    ]


def _view_size(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    view, axis = op["tensor_view"], constant_through_casts(op["dim_index"])
    rank = rank_of(view.type)
    if axis is not None and not 0 <= axis < rank:
        message = f"the dimension is {axis}, but those of {view.type} go from 0 to {rank - 1}"
        raise op.error("operand-value", message)
    start = 1 if op.name == "pto.get_tensor_view_dim" else 1 + rank
    return [_picked(b, folder.of(view, op)[start : start + rank], op["dim_index"])]


def _valid_extents(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    view = op.spec.view
    assert isinstance(view, Measures) and isinstance(view.axes, tuple)
    _, *extents = folder.of(op[view.source], op)
    return [extents[axis] for axis in view.axes]


def _first_address(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    return [_pointing(b, folder.of(op["src"], op)[0], op.result.type)]


def _cast(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    if types_of(op.operands) != types_of(op.results):
        raise op.unsupported("between different types of tiles or views")
    return folder.flatten(op.operands, op)


def _select(folder: _BufferFolder, op: Op, b: Builder) -> Parts:
    condition, first, second = op.operands
    pairs = zip(folder.of(first, op), folder.of(second, op), strict=True)
    return [b.value("arith.select", condition, x, y, result=x.type) for x, y in pairs]


_FOLDS: dict[str, Callable[[_BufferFolder, Op, Builder], Parts]] = {
    "pto.alloc_tile": _allocate,
    "pto.declare_tile": lambda *_: [],  # no address until `pto.tassign` gives one
    "pto.declare_global": lambda *_: [],
    "pto.tassign": lambda folder, op, b: _move(folder, b, op["tile"], op["addr"]),
    "pto.subview": _cut_tile,
    "pto.treshape": _reinterpret,
    "pto.bitcast": _reinterpret,
    "pto.set_validshape": _resize,
    "pto.tget_scale_addr": _place_scales,
    "pto.get_validshape": _valid_extents,
    "pto.tile_valid_rows": _valid_extents,
    "pto.tile_valid_cols": _valid_extents,
    "pto.tile_buf_addr": _first_address,
    "pto.make_tensor_view": lambda _, op, __: list(op.operands),
    "pto.partition_view": _cut_view,
    "pto.get_tensor_view_dim": _view_size,
    "pto.get_tensor_view_stride": _view_size,
    "pto.tensor_view_addr": _first_address,
    "arith.select": _select,
    CAST: _cast,
}
FOLDED = frozenset(_FOLDS)
