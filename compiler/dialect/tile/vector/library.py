"""What many vector routines of the pto-isa library have in common."""

from collections.abc import Callable, Iterator

from compiler.chip import BLOCK_BYTES, MOST_REPEATS, REGISTER_BYTES
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import Encodes, Given, Misfit, overflow
from compiler.dialect.routines import PLAIN, Limit, Routine, Varying, by_isa, compiles_only, flags
from compiler.dialect.rules import element_types, on_a2a3, on_a5
from compiler.dialect.tile.signatures import WIDE_NUMBERS
from compiler.dialect.types import TileType

SIGNED_NUMBERS = "f16 f32 sint16 sint32"


def library_elements(names: str, *, a2a3: str = "", a5: str = "") -> Limit:
    """The element types that a routine has, on the chips where the language allows more."""
    limits = ((on_a2a3, a2a3), (on_a5, a5))
    return compiles_only(*(on(element_types(names, held)) for on, held in limits if held))


SIGNED_ON_A3 = library_elements("dst", a2a3=SIGNED_NUMBERS)
PRODUCT_ELEMENTS = library_elements("dst", a2a3=SIGNED_NUMBERS, a5=f"bf16 {WIDE_NUMBERS} int64")

# The scalar unit does a part of the work, between two flags that keep it in step with the rest.
WITH_SCALAR_UNIT = Routine(flags=flags("V>S S>V"))


def scalar_unit_on_a3(
    condition: Callable[[OpLike], object] = lambda _: True,
) -> Varying[Routine]:
    return by_isa(a2a3=lambda op: WITH_SCALAR_UNIT if condition(op) else PLAIN, a5=PLAIN)


def lanes_of(op: OpLike, name: str) -> int:
    """How many elements of an operand one vector step takes."""
    return REGISTER_BYTES // op.element(name).bytes


def block_of(op: OpLike, name: str) -> int:
    """How many elements of an operand fill a block."""
    return BLOCK_BYTES // op.element(name).bytes


def covers(written: int | None, extent: int | None) -> bool:
    """Whether so many elements are sure to fill a valid extent."""
    return written is not None and extent is not None and written >= extent


def _repeats_for_each_row(op: OpLike, given: Given) -> Iterator[Misfit]:
    """Only a type that fixes all its columns as valid is sent this way; others get a loop."""
    dst, (rows, *_) = op["dst"].type, given.extents("dst") or (None,)
    if not isinstance(dst, TileType) or dst.valid[1] != dst.cols or not rows or rows == 1:
        return
    yield from overflow("dst", "the number of rows, each of which is a repeat,", rows, MOST_REPEATS)
    pitch = dst.cols // block_of(op, "dst")
    yield from overflow("dst", "the stride between rows", pitch, MOST_REPEATS, "blocks")


ONE_REPEAT_PER_ROW = Encodes(
    _repeats_for_each_row, only_on=lambda arch: not arch.has_vector_registers, by_library=True
)
