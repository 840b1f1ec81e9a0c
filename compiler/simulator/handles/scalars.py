"""Loads and stores of single scalars and short vectors."""

from typing import Any

from compiler.dialect.types import Type, VectorType
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.data import Data
from compiler.simulator.numerics.elements import as_element, dtype_of, from_array


def _count(type: Type) -> int:
    return (type.count or 1) if isinstance(type, VectorType) else 1


def size_of(type: Type) -> int:
    """In bytes."""
    return dtype_of(type).itemsize * _count(type)


def load_value(core: Core, at: Pointer, type: Type) -> Any:
    dtype = dtype_of(type)
    values, junk = core.load(at.aligned(dtype.itemsize), dtype, (_count(type),))
    if junk is not None:  # a scalar cannot carry the mark any further
        core.warn(
            "unwritten-data", f"what this reads at {at} comes from memory that was never written"
        )
    return from_array(values, type)


def store_value(core: Core, at: Pointer, type: Type, value: Any) -> None:
    dtype = dtype_of(type)
    core.store(at.aligned(dtype.itemsize), Data(as_element(value, dtype).reshape(-1)))
