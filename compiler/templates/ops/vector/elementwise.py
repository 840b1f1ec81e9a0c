"""Ops that compute each element from the same element of their sources, or from a scalar."""

from collections.abc import Callable

from compiler.dialect.types import I16
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, NUMBERS, sweep, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Held
from compiler.templates.constraints import Constraint

_OF_ONE_TYPE = Constraint(
    "`src` and `dst` of one element type", lambda op: op.element("src") == op.element("dst")
)


def map_elements(
    t: Emitter, compute: Callable[..., Register], names: str = "src src0 src1"
) -> None:
    """`dst = compute(sources...)`, a register at a time, for the sources of these names."""
    dst, *sources = t.tiles(f"dst {names}")
    for lanes in sweep(t, dst, *sources):
        lanes.store(dst, compute(*map(lanes.load, sources)))


def broadcast(t: Emitter, name: str) -> Register:
    """A scalar operand in every lane."""
    element = t.op.element("dst")
    return Mask.pattern(t, element.bits).full(t.scalar(name, element), element)


@vector_template("tabs tneg tnot trelu", "unary", ALIKE, NUMBERS)
def unary(t: Emitter) -> None:
    """One instruction for each register."""
    is_idle = t.name == "trelu" and t.op.element("dst").is_unsigned
    map_elements(t, lambda src: src if is_idle else src.apply(t.instruction))


@vector_template("tadd tsub tmul tmax tmin tand tor txor tprelu", "binary", ALIKE, NUMBERS)
def binary(t: Emitter) -> None:
    """One instruction for each pair of registers."""
    map_elements(t, lambda lhs, rhs: lhs.apply(t.instruction, rhs))


@vector_template("tadds tmuls tmaxs tmins tlrelu", "with-scalar", ALIKE, NUMBERS)
def with_scalar(t: Emitter) -> None:
    """One instruction for each register, which takes the scalar as it is."""
    scalar = t.scalar("slope" if t.name == "tlrelu" else "scalar", t.op.element("dst"))
    map_elements(t, lambda src: src.apply(t.instruction, scalar))


@vector_template("tsubs tands tors txors", "with-broadcast", ALIKE, NUMBERS)
def with_broadcast(t: Emitter) -> None:
    """The scalar is put in a register once, as no instruction takes it."""
    scalar = broadcast(t, "scalar")
    map_elements(t, lambda src: src.apply(t.instruction.removesuffix("s"), scalar))


@vector_template("taddc tsubc taddsc tsubsc", "three-terms", ALIKE, NUMBERS)
def three_terms(t: Emitter) -> None:
    """Two instructions for each register; a scalar term is put in a register once."""
    name = "vadd" if t.name.startswith("tadd") else "vsub"
    if t.op.has("scalar"):
        scalar = broadcast(t, "scalar")
        map_elements(t, lambda first, last: first.apply(name, scalar) + last)
    else:
        map_elements(t, lambda a, b, c: a.apply(name, b) + c, "src0 src1 src2")


@vector_template("taxpy", "scale-and-add", ALIKE, NUMBERS, _OF_ONE_TYPE)
def scale_and_add(t: Emitter) -> None:
    """One fused multiply-add for each register."""
    factor = broadcast(t, "scalar")
    map_elements(t, lambda src, total: total.add_product(src, factor), "src dst")


def _shift(t: Emitter, src: Register, count: Held) -> Register:
    return src << count if t.name.startswith("tshl") else src >> count


@vector_template("tshl tshr", "shift", ALIKE, NUMBERS)
def shift(t: Emitter) -> None:
    """Each lane is shifted by its own count."""
    map_elements(t, lambda src, count: _shift(t, src, count))


@vector_template("tshls tshrs", "shift-by-scalar", ALIKE, NUMBERS)
def shift_by_scalar(t: Emitter) -> None:
    """All lanes are shifted by one 16-bit count."""
    count = t.scalar("scalar", I16)
    map_elements(t, lambda src: _shift(t, src, count))


@vector_template("texpands", "fill", ALIKE, NUMBERS)
def fill(t: Emitter) -> None:
    """One register of the scalar is stored all over the valid part."""
    scalar = broadcast(t, "scalar")
    map_elements(t, lambda: scalar)
