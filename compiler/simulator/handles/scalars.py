"""Loads and stores of single scalars and short vectors."""

from typing import Any

from compiler.dialect.types import Type, VectorType
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.data import Data
from compiler.simulator.numerics.elements import as_element, as_scalar, dtype_of


def start_of(buffer: Any) -> Pointer:
    """Where a pointer points, or where a memref, view or tile starts."""
    return buffer if isinstance(buffer, Pointer) else buffer.start


def _count(type: Type) -> int:
    return (type.count or 1) if isinstance(type, VectorType) else 1


def size_of(type: Type) -> int:
    """In bytes."""
    return dtype_of(type).itemsize * _count(type)


def load_value(core: Core, at: Pointer, type: Type) -> Any:
    dtype = dtype_of(type)
    values = core.load(at.aligned(dtype.itemsize), dtype, (_count(type),)).values
    return values if isinstance(type, VectorType) else as_scalar(values[0], type)


def store_value(core: Core, at: Pointer, type: Type, value: Any) -> None:
    dtype = dtype_of(type)
    core.store(at.aligned(dtype.itemsize), Data(as_element(value, dtype).reshape(-1)))
