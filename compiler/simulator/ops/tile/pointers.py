"""Pointer arithmetic, casts, and access to single elements."""

from typing import Any

from compiler.dialect.ir import Op
from compiler.dialect.types import PointerType
from compiler.simulator.handles.scalars import load_value, size_of, start_of, store_value
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.elements import as_scalar


@executes("pto.addptr")
def _addptr(op: Op) -> Action:
    size = size_of(op["ptr"].type.element)
    return lambda ptr, offset: Pointer(ptr.memory, ptr.offset + offset * size)


@executes("pto.castptr", "pto.ptrtoint", "pto.inttoptr")
def _cast(op: Op) -> Action:
    target = op.result.type

    def to_pointer(core: Core, *operands: Any) -> Pointer:
        (source,) = operands
        return core.pointer(target.space, source) if isinstance(source, int) else start_of(source)

    if isinstance(target, PointerType):
        return to_pointer
    return lambda *operands: as_scalar(operands[0].address, target)


@executes("pto.load_scalar")
def _load_scalar(op: Op) -> Action:
    type = op.result.type
    return lambda core, ptr, offset: load_value(core, ptr.moved(offset * size_of(type)), type)


@executes("pto.store_scalar")
def _store_scalar(op: Op) -> Action:
    type = op["value"].type
    return lambda core, ptr, offset, value: store_value(
        core, ptr.moved(offset * size_of(type)), type, value
    )
