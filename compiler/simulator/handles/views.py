"""The value of a tensor view or a memref: a strided window on memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Literal

from compiler.chip import Space
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.data import Data, DType
from compiler.simulator.numerics.elements import dtype_of


@dataclass(slots=True)
class View:
    start: Pointer  # a queue may point a declared view elsewhere
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    layout: str | None = None  # nd, dn, nz..., where the program states it
    origin: Pointer | None = None  # of the memref that this one was cut from

    @staticmethod
    def dense(start: Pointer, dtype: DType, shape: Sequence[int]) -> "View":
        strides = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return View(start, dtype, tuple(shape), strides)

    @staticmethod
    def declared(core: Core, type: Any) -> "View":
        """A view of this type that points nowhere yet."""
        shape = [extent or 0 for extent in type.shape]
        return View.dense(core.pointer(Space.GM, 0), dtype_of(type), shape)

    @property
    def byte_strides(self) -> list[int]:
        return [stride * self.dtype.itemsize for stride in self.strides]

    def measure(self, what: Literal["shape", "strides"], axis: int) -> int:
        if not 0 <= axis < len(self.shape):
            message = f"this asks for dimension {axis}, but there are {len(self.shape)}"
            raise Fault("out-of-bounds", message)
        return (self.shape if what == "shape" else self.strides)[axis]

    def element(self, indices: Sequence[int]) -> Pointer:
        distance = sum(i * stride for i, stride in zip(indices, self.strides, strict=True))
        return self.start.moved(distance * self.dtype.itemsize)

    def window(self, offsets: Sequence[int], sizes: Sequence[int]) -> "View":
        return View(self.element(offsets), self.dtype, tuple(sizes), self.strides, self.layout)

    def read(self, core: Core) -> Data:
        return core.load(self.start, self.dtype, self.shape, self.byte_strides)

    def write(self, core: Core, data: Data) -> None:
        core.store(self.start, data.reshaped(*self.shape), self.byte_strides)
