"""Access to an op's parts by their declared names, shared by checked statements and the IR."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from compiler.chip import Arch, Pipe
from compiler.dialect.interfaces.indexing import Indexing
from compiler.dialect.interfaces.integers import IntegerSemantics
from compiler.dialect.interfaces.reaches import Element, Reach
from compiler.dialect.kinds import Effect, Kind
from compiler.dialect.routines import PLAIN, InPlace, Routine, Scratch, ScratchUse, resolve
from compiler.dialect.spec import Counterpart, OpSpec, Trait
from compiler.dialect.types import (
    Attr,
    MultiTileType,
    Scalar,
    Shape,
    ShapedType,
    TileType,
    Type,
    VmiMaskType,
    VmiVectorType,
    as_vmi,
    element_of,
    lane_count,
    narrowed,
    shape_of,
)


class Typed(Protocol):
    @property
    def type(self) -> Type: ...


V = TypeVar("V", bound=Typed, covariant=True)
A = TypeVar("A", bound=Attr)
# For each operand or result name: whether it is a result, and its slice of those.
Layout = Mapping[str, tuple[bool, int, int]]
_ABSENT, _UNTOUCHED = (False, 0, 0), Effect.NONE
_type_of = attrgetter("type")
_TILES = (TileType, MultiTileType)


def types_of(values: Iterable[Typed]) -> tuple[Type, ...]:
    return tuple(map(_type_of, values))


# A value's type, as the class that the declarations of its op and its users promise.


def scalar_type(value: Typed) -> Scalar:
    return narrowed(value.type, Scalar)


def tile_type(value: Typed) -> TileType:
    return narrowed(value.type, TileType)


def shaped_type(value: Typed) -> ShapedType:
    return narrowed(value.type, ShapedType)


def vector_type(value: Typed) -> VmiVectorType:
    return narrowed(value.type, VmiVectorType)


def vmi_type(value: Typed) -> VmiVectorType | VmiMaskType:
    return as_vmi(value.type)


def share_out(kinds: Mapping[str, Kind], count: int) -> tuple[int, ...] | None:
    """How many of `count` values each name gets, earlier names first; None if they do not fit."""
    spare = count - sum(kind.least for kind in kinds.values())
    if spare < 0:
        return None
    sizes = []
    for kind in kinds.values():
        extra = spare if kind.most is None else min(spare, kind.most - kind.least)
        sizes.append(kind.least + extra)
        spare -= extra
    return None if spare else tuple(sizes)


@cache
def layout_of(spec: OpSpec, operand_sizes: tuple[int, ...], result_count: int) -> Layout:
    layout = {}
    result_sizes = share_out(spec.results, result_count) or (0,) * len(spec.results)
    for is_result, names, sizes in (
        (False, spec.operands, operand_sizes),
        (True, spec.results, result_sizes),
    ):
        start = 0
        for name, size in zip(names, sizes, strict=True):
            layout[name] = (is_result, start, start + size)
            start += size
    return layout


class Fields(Generic[V]):
    """An op's parts by name: `op["dst"]`, `op.tile("src")`, `op.all("sizes")`, `op.attr("id")`."""

    __slots__ = ()
    spec: OpSpec
    layout: Layout
    attributes: Mapping[str, Attr]  # by name: both the declared ones and any others

    if TYPE_CHECKING:

        @property
        def operands(self) -> Sequence[V]: ...
        @property
        def results(self) -> Sequence[V]: ...

    def all(self, name: str) -> Sequence[V]:
        """The operands or results of that name; none if the op has no such name."""
        is_result, start, end = self.layout.get(name, _ABSENT)
        return (self.results if is_result else self.operands)[start:end]

    def get(self, name: str) -> V | None:
        is_result, start, end = self.layout.get(name, _ABSENT)
        return (self.results if is_result else self.operands)[start] if start < end else None

    def __getitem__(self, name: str) -> V:
        is_result, start, end = self.layout.get(name, _ABSENT)
        if start == end:
            raise KeyError(f"{self.spec.name} has no {name}")
        return (self.results if is_result else self.operands)[start]

    def has(self, name: str) -> bool:
        """Whether an operand, result or attribute of that name is there."""
        _, start, end = self.layout.get(name, _ABSENT)
        return start < end or name in self.attributes

    def attr(self, name: str) -> Any:
        """An attribute's plain Python value, else its declared default, else None."""
        found = self.attributes.get(name)
        if found is None and name in self.spec.attributes:
            found = self.spec.attributes[name].default
        return None if found is None else found.plain

    def number(self, name: str) -> int:
        """An integer attribute that is there, or has a default."""
        found = self.attr(name)
        assert isinstance(found, int), f"{name} of {self.spec.name} is no integer"
        return found

    def string(self, name: str) -> str:
        """A string, a symbol or the case of an enum that is there, or has a default."""
        found = self.attr(name)
        assert isinstance(found, str), f"{name} of {self.spec.name} is no string"
        return found

    def attribute(self, name: str, cls: type[A]) -> A:
        """An attribute as it is stored, of the class that the declaration promises."""
        return narrowed(self.attributes[name], cls)

    def constants(self, name: str) -> list[int | None]:
        """For each operand of that name, its value if it comes straight from a constant."""
        raise NotImplementedError

    def type_of(self, name: str, cls: type[A]) -> A:
        """The type of an operand or result, of the class that the declaration promises."""
        return narrowed(self[name].type, cls)

    def shape(self, name: str) -> Shape:
        return shape_of(self[name].type)

    def lanes(self, name: str) -> int:
        return lane_count(self[name].type)

    def maker(self, name: str) -> "Fields[V] | None":
        """The op that defines an operand, where that is known."""
        raise NotImplementedError

    def tile(self, name: str) -> TileType:
        found = self[name].type
        assert isinstance(found, TileType), f"{name} of {self.spec.name} is no tile"
        return found

    def valid_shapes(self, name: str) -> Sequence[Shape]:
        """Each valid shape that a tile may have, with None for an extent that is not known."""
        return [self.tile(name).valid]

    def valid_shape(self, name: str) -> Shape:
        """A tile's valid extents, with None for one that is known only at run time."""
        axes = zip(*self.valid_shapes(name), strict=True)
        return tuple(extents[0] if len(set(extents)) == 1 else None for extents in axes)

    def element(self, name: str) -> Scalar:
        return element_of(self[name].type)

    def pipe(self, arch: Arch) -> Pipe | None:
        return resolve(self.spec.pipe, self, arch)

    def routine(self, arch: Arch) -> Routine:
        return resolve(self.spec.routine, self, arch)

    def pipes(self, arch: Arch) -> tuple[Pipe, Pipe] | None:
        """The pipes on which the op starts and ends, as the library runs it."""
        routine, own = self.routine(arch), self.pipe(arch)
        first, last = routine.first_pipe or own, routine.last_pipe or own
        return (first, last) if first and last else None

    def scratch(self, arch: Arch) -> Scratch | None:
        return resolve(self.spec.scratch, self, arch)

    def in_place(self, arch: Arch) -> InPlace:
        return resolve(self.spec.in_place, self, arch)

    def fills_result(self, arch: Arch) -> bool:
        return resolve(self.spec.fills_result, self, arch)

    def indexing(self, arch: Arch) -> Indexing | None:
        return resolve(self.spec.indexing, self, arch)

    def integer(self) -> IntegerSemantics | None:
        declared = self.spec.integer
        return declared(self) if callable(declared) else declared

    @property
    def is_integer_cast(self) -> bool:
        semantics = self.integer()
        return semantics is not None and semantics.is_cast

    def reaches(self) -> Mapping[str, Reach]:
        declared = self.spec.reaches
        return declared(self) if callable(declared) else declared

    @property
    def is_scalar_access(self) -> bool:
        """Whether the scalar unit reads or writes one element behind its operand `ptr`."""
        return self.spec.pipe is Pipe.S and isinstance(self.reaches().get("ptr"), Element)

    @property
    def is_plain_load(self) -> bool:
        """Whether the op does nothing but read memory into its results."""
        # A tile op that only reads, such as a test of a signal, may wait or talk to other cores.
        is_plain = self.spec.level != "tile" or self.is_scalar_access
        if not is_plain or not self.results:
            return False
        return {effect for _, _, effect in self.effects()} == {Effect.READ}

    @property
    def is_mergeable(self) -> bool:
        """Whether the op is pure, and takes or gives no tile: a later op may resize or move one."""
        spec = self.spec
        if not spec.is_pure or spec.regions or spec.is_terminator or Trait.PINNED in spec.traits:
            return False
        return not any(isinstance(value.type, _TILES) for value in (*self.operands, *self.results))

    @property
    def is_atomic(self) -> bool:
        declared = self.spec.atomic
        return declared(self) if callable(declared) else declared

    def counterpart(self) -> Counterpart | None:
        declared = self.spec.counterpart
        return declared(self) if callable(declared) else declared

    def effects(self, arch: Arch | None = None) -> Sequence[tuple[str, V, Effect]]:
        """Each operand whose memory the op touches, with its name and what is done to it.

        With an `arch`, this is what the library does there; without, what the op means.
        """
        spec = self.spec
        by_role = spec.operand_effects
        if spec.effects:
            by_role = {**by_role, **spec.effects(self)}
        if arch and spec.routine is not PLAIN:
            by_role = {**by_role, **self.routine(arch).effects}
        if not by_role:
            return ()
        if arch and self.has("tmp") and not self._touches_scratch(arch):
            by_role = by_role | {"tmp": Effect.NONE}
        found = []
        for name in spec.operands:
            if (effect := by_role.get(name, _UNTOUCHED)) is not _UNTOUCHED:
                for value in self.all(name):
                    found.append((name, value, effect))
        return found

    def _touches_scratch(self, arch: Arch) -> bool:
        scratch = self.scratch(arch)
        return scratch is not None and scratch.use is not ScratchUse.PLACEHOLDER


# An op of the IR, or a checked statement, where only the types of its values matter.
OpLike = Fields[Typed]
