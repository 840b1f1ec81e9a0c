"""Memrefs, and the few ops of the LLVM dialect that kernels use."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from compiler.chip import Space
from compiler.dialect.ir import Op
from compiler.dialect.standard.memref import window_part
from compiler.dialect.types import MemRefType, Shape, VectorType, narrowed, shape_of
from compiler.simulator.faults import Fault
from compiler.simulator.handles.scalars import load_value, size_of, store_value
from compiler.simulator.handles.views import View
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Memory, Pointer
from compiler.simulator.numerics.elements import as_element, as_scalar, dtype_of


def _merged(static: Sequence[object], dynamic: list[int]) -> list[int]:
    """With the next of `dynamic` in the place of all that is no number."""
    remaining = iter(dynamic)
    return [item if isinstance(item, int) else next(remaining) for item in static]


def _kept_axes(sizes: Sequence[object], shape: Shape) -> list[int]:
    """A subview may drop axes whose size is the constant 1."""
    kept: list[int] = []
    for axis, size in enumerate(sizes):
        is_spare = len(sizes) - axis > len(shape) - len(kept)
        if not (is_spare and size == 1 and shape[len(kept) : len(kept) + 1] != (1,)):
            kept.append(axis)
    return kept


@executes("memref.subview", "memref.reinterpret_cast")
def _window(op: Op) -> Action:
    stated = [window_part(op, part) for part in ("offsets", "sizes", "strides")]
    kept = _kept_axes(window_part(op, "sizes"), shape_of(op.result.type))

    def cut(source: View, offsets: list[int], sizes: list[int], strides: list[int]) -> View:
        offsets, sizes, strides = map(_merged, stated, (offsets, sizes, strides))
        origin = source.origin or source.start
        if op.name == "memref.reinterpret_cast":
            start = origin.moved(offsets[0] * source.dtype.itemsize)
        else:
            start = source.element(offsets)
            strides = [step * stride for step, stride in zip(strides, source.strides, strict=True)]
        shape, steps = tuple(sizes[axis] for axis in kept), tuple(strides[axis] for axis in kept)
        return replace(source, start=start, shape=shape, strides=steps, origin=origin)

    return cut


action("memref.cast")(lambda source: source)
action("memref.dim")(lambda source, index: source.measure("shape", index))


@executes("memref.alloc", "memref.alloca")
def _allocate(op: Op) -> Action:
    type = narrowed(op.result.type, MemRefType)
    if type.layout:
        raise op.unsupported("with a layout in the simulator")

    def allocate(sizes: list[int]) -> View:
        shape, dtype = _merged(type.shape, sizes), dtype_of(type)
        return View.dense(_fresh(op, type.space, prod(shape) * dtype.itemsize), dtype, shape)

    return allocate


def _fresh(op: Op, space: Space | None, size: int) -> Pointer:
    if not 0 <= size <= sys.maxsize:
        raise Fault("invalid-value", f"this allocates {size} bytes")
    return Pointer(Memory(f"the memory of `{op.name}`", space or Space.GM, size), 0)


def _element(memref: View, indices: list[int]) -> Pointer:
    if not all(0 <= index < extent for index, extent in zip(indices, memref.shape, strict=True)):
        message = f"this touches element {indices} of a memref of shape {list(memref.shape)}"
        raise Fault("out-of-bounds", message)
    return memref.element(indices)


@executes("memref.load")
def _load_element(op: Op) -> Action:
    return lambda core, memref, indices: load_value(core, _element(memref, indices), op.result.type)


@executes("memref.store")
def _store_element(op: Op) -> Action:
    return lambda core, value, memref, indices: store_value(
        core, _element(memref, indices), op["value"].type, value
    )


@executes("llvm.load")
def _load(op: Op) -> Action:
    return lambda core, address: load_value(core, address, op.result.type)


@executes("llvm.store")
def _store(op: Op) -> Action:
    return lambda core, value, address: store_value(core, address, op["value"].type, value)


@executes("llvm.alloca")
def _allocate_on_stack(op: Op) -> Action:
    return lambda count: _fresh(op, None, count * size_of(op.attr("elem_type")))


@executes("llvm.getelementptr")
def _element_pointer(op: Op) -> Action:
    static, size = op.attr("rawConstantIndices"), size_of(op.attr("elem_type"))
    if len(static) != 1:
        raise op.unsupported("with several indices in the simulator")
    return lambda base, indices: base.moved((indices or static)[0] * size)


@executes("llvm.inttoptr")
def _to_pointer(op: Op) -> Action:
    number = "".join(filter(str.isdigit, op.result.type.text))
    space = list(Space)[int(number)] if number and 0 < int(number) < len(Space) else Space.GM
    return lambda core, input: core.pointer(space, input)


@executes("llvm.ptrtoint")
def _to_integer(op: Op) -> Action:
    return lambda input: as_scalar(input.address, op.result.type)


action("llvm.addrspacecast")(lambda input: input)


def _lane(vector: Any, position: int) -> int:
    if not 0 <= position < len(vector):
        raise Fault("out-of-bounds", f"this touches element {position} of {len(vector)}")
    return position


@executes("llvm.extractelement")
def _extract(op: Op) -> Action:
    return lambda vector, position: as_scalar(vector[_lane(vector, position)], op.result.type)


@action("llvm.insertelement")
def _insert(vector: Any, value: Any, position: int) -> Any:
    changed = vector.copy()
    changed[_lane(vector, position)] = as_element(value, vector.dtype)
    return changed


@executes("llvm.mlir.undef")
def _undefined(op: Op) -> Action:
    type = op.result.type
    if isinstance(type, VectorType):
        return lambda: np.zeros(type.count or 0, dtype_of(type))
    return lambda: as_scalar(0, type)
