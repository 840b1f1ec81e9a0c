"""Turns every memref into a pointer to its first element, as instructions take it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from compiler.chip import Space
from compiler.dialect.attributes import StridedLayout
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, constant_of, retype
from compiler.dialect.standard.func import CAST
from compiler.dialect.standard.memref import window_part
from compiler.dialect.types import Dim, FunctionType, MemRefType, PointerType, Type, space_of
from compiler.pipeline.manager import Compilation

Extent = Value | Dim


class _Descriptor(NamedTuple):
    """What a memref knows beyond its address. `offset` is counted from its allocation."""

    offset: Extent
    sizes: Sequence[Extent]
    strides: Sequence[Extent]


def run(module: Op, compilation: Compilation) -> None:
    windows: dict[Value, _Descriptor] = {}
    for op in module.nested():
        arguments = (a for region in op.regions for block in region.blocks for a in block.args)
        for value in (*op.results, *arguments):
            if isinstance(value.type, MemRefType):
                windows[value] = _declared(value.type)
                inherited = space_of(op.operands[0].type) if op.operands else None
                retype(value, _pointer(value.type, inherited))
        if op.spec.is_function:
            old = op.attr("function_type")
            inputs, outputs = (tuple(map(_pointer, types)) for types in (old.inputs, old.outputs))
            op.set_attr("function_type", FunctionType(inputs, outputs))
        elif op.name.startswith("memref."):
            if op.name not in _REWRITES:
                raise op.unsupported("in the VPTO back end")
            _REWRITES[op.name](op, _Arithmetic(op), windows)
        elif op.name in _CASTS and len(op.operands) == len(op.results) == 1:
            _cast(op, _Arithmetic(op), windows)


def _pointer(type: Type, inherited: Space | None = None) -> Type:
    if isinstance(type, MemRefType):
        return PointerType(type.element, type.space or inherited or Space.GM)
    return type


def _declared(type: MemRefType) -> _Descriptor:
    if isinstance(type.layout, StridedLayout):
        return _Descriptor(type.layout.offset, type.shape, type.layout.strides)
    strides: list[Dim] = []
    stride: Dim = None if type.layout else 1
    for size in reversed(type.shape):
        strides.insert(0, stride)
        stride = None if stride is None or size is None else stride * size
    return _Descriptor(None if type.layout else 0, type.shape, strides)


class _Arithmetic(Builder):
    def __init__(self, op: Op) -> None:
        assert op.parent
        super().__init__(op.parent, op.origin, op)
        self.user = op

    def index(self, extent: Extent) -> Value:
        if extent is None:
            raise self.user.unsupported("on a memref whose layout is not known here")
        return self.constant(extent) if isinstance(extent, int) else extent

    def combine(self, name: str, lhs: Extent, rhs: Extent) -> Value:
        return self.value(f"arith.{name}", self.index(lhs), self.index(rhs))

    def distance(self, indices: Sequence[Extent], window: _Descriptor) -> Value:
        total = self.constant(0)
        for index, stride in zip(indices, window.strides, strict=True):
            total = self.combine("addi", total, self.combine("muli", index, stride))
        return total


def _move(op: Op, build: _Arithmetic, distance: Value) -> Value:
    moved = build.value("pto.addptr", op["source"], distance)
    op.replace_with(moved)
    return moved


def _subview(op: Op, build: _Arithmetic, windows: dict[Value, _Descriptor]) -> None:
    whole, part = windows[op["source"]], windows[op.result]
    distance = build.distance(window_part(op, "offsets"), whole)
    if len(part.sizes) == len(whole.sizes):
        steps = zip(whole.strides, window_part(op, "strides"), strict=True)
        strides = [build.combine("muli", stride, step) for stride, step in steps]
        part = part._replace(sizes=window_part(op, "sizes"), strides=strides)
    offset = None if whole.offset is None else build.combine("addi", whole.offset, distance)
    windows[_move(op, build, distance)] = part._replace(offset=offset)


def _reinterpret(op: Op, build: _Arithmetic, windows: dict[Value, _Descriptor]) -> None:
    window = _Descriptor(
        window_part(op, "offsets")[0], window_part(op, "sizes"), window_part(op, "strides")
    )
    distance = build.combine("subi", window.offset, windows[op["source"]].offset)
    windows[_move(op, build, distance)] = window


def _cast(op: Op, build: _Arithmetic, windows: dict[Value, _Descriptor]) -> None:
    source, result = op.operands[0], op.result
    if not (isinstance(source.type, PointerType) and isinstance(result.type, PointerType)):
        return
    if source.type != result.type:
        source = build.value("pto.castptr", source, result=result.type)
    if result in windows and op.name != "memref.cast":
        source = build.value("pto.addptr", source, build.constant(0))  # with a window of its own
        windows[source] = windows[result]
    op.replace_with(source)


def _load(op: Op, build: _Arithmetic, windows: dict[Value, _Descriptor]) -> None:
    offset = build.distance(op.all("indices"), windows[op["memref"]])
    op.replace_with(build.value("pto.load_scalar", op["memref"], offset, value=op.result.type))


def _store(op: Op, build: _Arithmetic, windows: dict[Value, _Descriptor]) -> None:
    offset = build.distance(op.all("indices"), windows[op["memref"]])
    build.op("pto.store_scalar", op["memref"], offset, op["value"])
    op.remove()


def _dim(op: Op, build: _Arithmetic, windows: dict[Value, _Descriptor]) -> None:
    sizes = dict(enumerate(windows[op["source"]].sizes))
    axis = constant_of(op["index"])
    op.replace_with(build.index(None if axis is None else sizes.get(axis)))


_CASTS = (CAST, "pto.tile_buf_addr", "pto.tensor_view_addr")
_REWRITES: dict[str, Callable[[Op, _Arithmetic, dict[Value, _Descriptor]], None]] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret,
    "memref.cast": _cast,
    "memref.load": _load,
    "memref.store": _store,
    "memref.dim": _dim,
}
