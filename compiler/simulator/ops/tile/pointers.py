"""Pointer arithmetic, casts, and access to single elements."""

from typing import Any

from compiler.dialect.ir import Op
from compiler.dialect.types import PointerType, item_type_of, known_space_of
from compiler.simulator.handles.scalars import load_value, size_of, store_value
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Addressable, Pointer
from compiler.simulator.numerics.elements import as_scalar


@executes("pto.addptr")
def _addptr(op: Op) -> Action:
    size = size_of(item_type_of(op["ptr"].type))
    return lambda ptr, offset: Pointer(ptr.memory, ptr.offset + offset * size)


@executes("pto.castptr", "pto.ptrtoint", "pto.inttoptr")
def _cast(op: Op) -> Action:
    target = op.result.type

    def to_pointer(core: Core, *operands: int | Addressable) -> Pointer:
        (source,) = operands
        return (
            core.pointer(known_space_of(target), source)
            if isinstance(source, int)
            else source.start
        )

    if isinstance(target, PointerType):
        return to_pointer
    return lambda *operands: as_scalar(operands[0].address, target)


@executes("pto.load", "pto.load_scalar")
def load_indexed(op: Op) -> Action:
    type, size = op.result.type, size_of(op.result.type)
    return lambda core, ptr, offset: load_value(core, ptr.start.moved(offset * size), type)


@executes("pto.store", "pto.store_scalar")
def store_indexed(op: Op) -> Action:
    type, size = op["value"].type, size_of(op["value"].type)

    def store(core: Core, ptr: Addressable, offset: int, value: Any) -> None:
        store_value(core, ptr.start.moved(offset * size), type, value)

    return store
