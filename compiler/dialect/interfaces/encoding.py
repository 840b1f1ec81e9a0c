"""What the fields of an instruction can hold, which only the numbers of a run decide.

An op lists `Encodes` among its `facts`. `--check` asks it with the numbers that the executor
knows, and the simulator with those of its run.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from compiler.chip import BLOCK_BYTES, Arch, ByIsa
from compiler.dialect.types import Shape

if TYPE_CHECKING:
    from compiler.dialect.fields import OpLike
    from compiler.dialect.spec import OpSpec


class Given(Protocol):
    """What an op's operands hold, by their names. None stands for what is not known."""

    def number(self, name: str, position: int = 0, /) -> int | None: ...

    def extents(self, name: str, /) -> Shape:
        """The sizes of a view, or the valid shape of a tile."""

    def strides(self, name: str, /) -> Shape:
        """Of a view, in elements."""

    def layout(self, name: str, /) -> str | None:
        """Of a view."""


class Misfit(NamedTuple):
    """A number that the instruction cannot take."""

    code: str
    role: str  # the operand that it follows from
    found: str  # "`n_burst` is 70000"
    wanted: str  # "its field holds 0 to 65535"

    def message(self, witness: str = "") -> str:
        return f"{self.found}{witness}, but {self.wanted}"


MisfitsOf = Callable[["OpLike", Given], Iterable[Misfit]]


ChipTest = Callable[[Arch], bool]


@dataclass(frozen=True)
class Encodes:
    misfits: MisfitsOf | ByIsa[MisfitsOf]
    only_on: ChipTest | None = None
    by_library: bool = False  # pto-isa fills the fields, so this binds the C++ back end only

    def check(self, op: "OpLike", given: Given, arch: Arch) -> Iterable[Misfit]:
        if self.only_on and not self.only_on(arch):
            return ()
        misfits = self.misfits[arch.isa] if isinstance(self.misfits, ByIsa) else self.misfits
        return misfits(op, given)


@cache
def encodings_of(spec: "OpSpec") -> Sequence[Encodes]:
    return [fact for fact in spec.facts if isinstance(fact, Encodes)]


def overflow(role: str, what: str, number: int | None, most: int, unit: str = "") -> list[Misfit]:
    """The misfit, if there is one, of a number in a field that holds 0 to `most`."""
    if number is None or 0 <= number <= most:
        return []
    found = f"{what} is {number}{unit and ' '}{unit}"
    return [Misfit("field-overflow", role, found, f"the instruction's field holds 0 to {most}")]


def unsigned_most(bits: int) -> int:
    return (1 << bits) - 1


def widths(only_on: ChipTest | None = None, **bits: int) -> Encodes:
    """Each of these operands goes into an unsigned field of so many bits."""

    def misfits(op: "OpLike", given: Given) -> Iterator[Misfit]:
        for name, width in bits.items():
            yield from overflow(name, f"`{name}`", given.number(name), unsigned_most(width))

    return Encodes(misfits, only_on)


def _repeating(op: "OpLike", given: Given, count: str) -> Iterator[int]:
    """The positions at which an operand counts more than one turn, so that its strides matter."""
    return (at for at in range(len(op.all(count))) if (given.number(count, at) or 0) > 1)


def stride_widths(count: str, only_on: ChipTest | None = None, **bits: int) -> Encodes:
    """As `widths`, for the strides or gaps between the turns that the operand `count` counts."""

    def misfits(op: "OpLike", given: Given) -> Iterator[Misfit]:
        for at in _repeating(op, given, count):
            for name, width in bits.items():
                yield from overflow(name, f"`{name}`", given.number(name, at), unsigned_most(width))

    return Encodes(misfits, only_on)


def steps_by_blocks(
    count: str, stride: str, packed: Callable[["OpLike", Given], int | None] | None = None
) -> Encodes:
    """A stride in on-chip memory is whole blocks, or else `packed`: that of rows with no gap."""

    def misfits(op: "OpLike", given: Given) -> Iterator[Misfit]:
        for at in _repeating(op, given, count):
            if not (pitch := given.number(stride, at)) or not pitch % BLOCK_BYTES:
                continue
            wanted = f"must be a multiple of {BLOCK_BYTES}"
            if packed:
                if (row := packed(op, given)) in (None, pitch):
                    continue
                wanted += f", or {row} for rows with no gap"
            yield Misfit("misaligned-access", stride, f"`{stride}` is {pitch} bytes", wanted)

    return Encodes(misfits)
