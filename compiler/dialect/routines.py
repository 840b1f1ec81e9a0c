"""What the pto-isa library does for a tile op, which is not always what the op's name suggests.

Our C++ calls these routines, so synchronisation, the memory planner, the lints, the simulator and
hover all ask the op's declaration. Each part may differ by form, as a function of the op, and by
instruction set, with `by_isa`:

    FAMILY.op(
        "tdivs",
        ...
        # On A5, integers are divided in a scalar loop, which waits for the vector unit first.
        routine=by_isa(a2a3=PLAIN, a5=lambda op: _SCALAR_LOOP if _of_integers(op) else PLAIN),
    )
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from compiler.chip import Arch, ByIsa, Flag, Pipe
from compiler.dialect.kinds import Effect
from compiler.dialect.types import TileType

if TYPE_CHECKING:
    from compiler.dialect.fields import OpLike
    from compiler.dialect.site import Rule

T = TypeVar("T")
ByForm: TypeAlias = T | Callable[["OpLike"], T]
Varying: TypeAlias = ByForm[T] | ByIsa[ByForm[T]]


def by_isa(**choices: ByForm[T]) -> Varying[T]:
    """The op is refused on a chip whose instruction set has no entry."""
    return ByIsa(choices)


def resolve(declared: Varying[T], op: "OpLike", arch: Arch) -> T:
    """What holds for this op on this chip."""
    for_chip = declared[arch.isa] if isinstance(declared, ByIsa) else declared
    return for_chip(op) if callable(for_chip) else for_chip


@dataclass(frozen=True)
class Routine:
    """How a routine differs from one instruction on the op's `pipe` that keeps to its operands.

    Whatever it must not overtake has to be done when `first_pipe` reaches it. All its own work is
    done once `last_pipe` has passed it; `Pipe.ALL` there means that only a full barrier tells.
    """

    first_pipe: Pipe | None = None
    last_pipe: Pipe | None = None
    flags: Sequence[Flag] = ()  # it sets and waits for these, so no one else may hold them
    effects: Mapping[str, Effect] = field(default_factory=dict)  # that differ from the declared
    hidden: Sequence[range] = ()  # bytes of UB outside every operand, which it uses as scratch
    publishes: bool = False  # it tells another core that all earlier accesses to GM are done
    only_waits: bool = False  # another core does the writing, and the pipe just waits for that


PLAIN = Routine()


def flags(pairs: str) -> tuple[Flag, ...]:
    """Flags written as `"V>S MTE2>V:1"`; the event id is 0 unless it is given."""
    found = []
    for pair in pairs.split():
        pipes, _, event = pair.partition(":")
        source, target = (Pipe[name] for name in pipes.split(">"))
        found.append(Flag(source, target, int(event or 0)))
    return tuple(found)


class ScratchUse(Enum):
    NEEDED = auto()
    OPTIONAL = auto()  # the library has another routine for when there is none
    PLACEHOLDER = auto()  # the routine's signature asks for it, and nothing touches it


class Room(NamedTuple):
    """What a routine writes to its scratch, in elements of the operand that sizes it."""

    rows: int
    cols: int
    is_packed: bool = False  # its rows follow each other, whatever the shape of the scratch


class Scratch(NamedTuple):
    """The `tmp` that a routine takes. Where it takes none, a `tmp` that is given is not touched."""

    tile: Callable[["OpLike"], TileType]  # what the compiler adds where the source has none
    use: ScratchUse = ScratchUse.NEEDED
    is_asked_for: bool = True  # where the compiler plans no memory, some releases of ptoas want it
    # Where the language accepts too small a `tmp`: the room for the valid shape of `sized_by`.
    room: Callable[["OpLike", int, int], Room | None] | None = None
    sized_by: str = "src"


class InPlace(NamedTuple):
    """Whether the op's result may share bytes with one of its sources."""

    is_safe: bool = False  # with a source of the same type and address, so the planner may do it
    harm: str = ""  # why it never works; completes "`op` cannot work in place: ..."
    is_refused: bool = False  # no two of its operands may share bytes
    widens: bool = False  # its results may take more bytes than the elements that they come from
    broadcasts: bool = False  # it reads its smaller source again for each row


UNTRIED = InPlace()
ELEMENTWISE = InPlace(is_safe=True)
REORDERS = InPlace(harm="it moves elements to other places")
READS_AGAIN = InPlace(harm="it takes several steps, and reads its source again after the first")


class ReadsInPart:
    """For `facts`: the op reads only where an index tells it to."""


class TakesAddress:
    """For `facts`: the op works on the addresses of its operands, and touches no data."""


class IgnoresExtents(NamedTuple):
    """For `facts`: the operands whose valid shape the routine never asks for."""

    roles: Varying[str]  # separated by spaces


class Copies:
    """For `facts`: the op moves elements from `src` to `dst`; onto itself that is no change."""


class Transfers(NamedTuple):
    """For `facts`: the op moves the valid part of one tile from or to a window of global memory."""

    tile: str  # the operand that is this tile


class Limit(NamedTuple):
    """Rules that the library adds to the language's. They bind the C++ back end only."""

    rules: Sequence["Rule"]
    outcome: str  # of breaking one, where the C++ still compiles


def compiles_only(*rules: "Rule") -> Limit:
    """The library checks these itself, so the C++ compiler refuses what breaks one."""
    return Limit(rules, "")


def works_only(*rules: "Rule", otherwise: str) -> Limit:
    """The library does not check these. `otherwise` says what it then does: "does nothing"."""
    return Limit(rules, otherwise)
