"""What an op's operand or result may be, how many there are, and what the op does to it."""

from collections.abc import Callable
from enum import Flag, auto
from functools import cached_property
from typing import NamedTuple

from compiler.dialect import types
from compiler.dialect.types import Scalar, Type
from compiler.versions import ALWAYS, Lifetime
from compiler.wording import one_of


class Effect(Flag):
    """What an op does to the memory behind an operand."""

    NONE = 0
    READ = auto()
    WRITE = auto()
    SCRATCH = auto()  # set with WRITE: what is written means nothing afterwards

    # A test of flags is slow, and these are asked at each step of a run.
    @cached_property
    def reads(self) -> bool:
        return Effect.READ in self

    @cached_property
    def writes(self) -> bool:
        return Effect.WRITE in self

    @cached_property
    def is_scratch(self) -> bool:
        return Effect.SCRATCH in self


class Kind(NamedTuple):
    description: str
    accepts: Callable[[Type], bool]
    only: Type | None = None  # the one accepted type, which then need not be written
    least: int = 1
    most: int | None = 1
    effect: Effect = Effect.NONE
    lifetime: Lifetime = ALWAYS
    additions: tuple[tuple["Kind", Lifetime], ...] = ()  # the types that only some releases take

    def or_during(self, lifetime: Lifetime, other: "Kind") -> "Kind":
        return (self | other)._replace(additions=(*self.additions, (other, lifetime)))

    def during(self, lifetime: Lifetime) -> "Kind":
        return self._replace(lifetime=lifetime)

    @property
    def optional(self) -> "Kind":
        return self._replace(least=0)

    @property
    def variadic(self) -> "Kind":
        return self._replace(least=0, most=None)

    @property
    def read(self) -> "Kind":
        return self._replace(effect=Effect.READ)

    @property
    def write(self) -> "Kind":
        return self._replace(effect=Effect.WRITE)

    @property
    def update(self) -> "Kind":
        return self._replace(effect=Effect.READ | Effect.WRITE)

    @property
    def scratch(self) -> "Kind":
        return self._replace(effect=Effect.WRITE | Effect.SCRATCH)

    def __or__(self, other: "Kind") -> "Kind":
        return Kind(
            f"{self.description} or {other.description}",
            lambda type: self.accepts(type) or other.accepts(type),
        )


def exactly(*accepted: Type) -> Kind:
    only = accepted[0] if len(accepted) == 1 else None
    return Kind(one_of(accepted), frozenset(accepted).__contains__, only)


def instance_of(description: str, *classes: type[Type]) -> Kind:
    return Kind(description, lambda type: isinstance(type, classes))


def scalar_where(description: str, holds: Callable[[Scalar], bool]) -> Kind:
    return Kind(description, lambda type: isinstance(type, Scalar) and holds(type))


ANY = Kind("any type", lambda _: True)
INDEX, I1, I8, I16, I32, I64, F32 = map(
    exactly, [types.INDEX, types.I1, types.I8, types.I16, types.I32, types.I64, types.F32]
)
INTEGER = scalar_where("an integer", lambda type: type.is_integer)
SIGNLESS = scalar_where("a signless integer", lambda type: type.is_signless)
UNSIGNED = scalar_where("an unsigned integer", lambda type: type.is_unsigned)
SIGNED = scalar_where("a signed integer", lambda type: type.is_signed)
FLOAT = scalar_where("a float", lambda type: type.is_float)
NUMBER = INTEGER | FLOAT

TILE = Kind("a tile", lambda found: type(found) is types.TileType)
CONV_TILE = instance_of("a convolution tile", types.ConvTileType)
MULTI_TILE = instance_of("a multi-buffer tile", types.MultiTileType)
TENSOR = instance_of("a tensor", types.TensorType)
TENSOR_VIEW = instance_of("a tensor view", types.TensorViewType)
PARTITION_VIEW = instance_of("a partition view", types.PartitionViewType)
VIEW = instance_of("a view", types.ViewType)
TILE_LIKE = TILE | PARTITION_VIEW | TENSOR
POINTER = instance_of("a pointer", types.PointerType)
MEMREF = instance_of("a memref", types.MemRefType)
BUFFER = POINTER | MEMREF

REGISTER = instance_of("a vector register", types.RegisterType)
MASK = instance_of("a mask register", types.MaskType)
VMI_VECTOR = instance_of("a VMI vector", types.VmiVectorType)
VMI_MASK = instance_of("a VMI mask", types.VmiMaskType)
