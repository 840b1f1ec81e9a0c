"""Quotients and remainders. A later pass turns `pto.vdiv` of integers into a routine."""

from collections.abc import Callable
from functools import partial

from compiler.dialect.tile.vector.remainders import remainder_is_corrected, remainder_is_exact
from compiler.dialect.types import F16, I16, I32, TileType
from compiler.dialect.vpto.instructions import signless
from compiler.dialect.vpto.vector.rules import resized
from compiler.targets import VPTO_ARCH
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, NUMBERS, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.ops.vector.elementwise import broadcast, map_elements
from compiler.templates.ops.vector.precision import (
    in_single_precision,
    is_precise,
    precise_quotient,
    precise_remainder,
)


def quotient(lhs: Register, rhs: Register) -> Register:
    """Divides as precisely as the op asks. `pto.vdiv` takes no bytes and no unsigned integers."""
    if lhs.element.is_float:
        return precise_quotient(lhs, rhs) if is_precise(lhs.t) else lhs / rhs
    if lhs.element.bits == 8:
        return _byte_quotient(lhs, rhs)
    return _unsigned_quotient(lhs, rhs) if lhs.element.is_unsigned else lhs / rhs


def _byte_quotient(lhs: Register, rhs: Register) -> Register:
    """The low and the high byte of each 16-bit lane are extended, and divided by themselves."""
    every, wide = Mask.pattern(lhs.t, 16), resized(lhs.element, 16)

    def extended(x: Register, is_low: bool) -> Register:
        pairs = x.bitcast(wide).under(every)
        return ((pairs << 8 if is_low else pairs) >> 8).bitcast(I16)

    low, high = (extended(lhs, is_low) / extended(rhs, is_low) for is_low in (True, False))
    return (low & 0xFF | high << 8).bitcast(lhs.element).under(lhs.mask)


def _unsigned_quotient(lhs: Register, rhs: Register) -> Register:
    """Half the dividend has no sign bit, and twice its quotient is at most one too small."""
    with_sign = signless(lhs.element.bits)
    divisor = rhs.bitcast(with_sign).under(lhs.mask)
    half = (lhs >> 1).bitcast(with_sign) / divisor
    estimate = (divisor.compare("ge", 0).choose(half, 0) << 1).bitcast(lhs.element)
    return (lhs - estimate * rhs).compare("ge", rhs).choose(estimate + 1, estimate)


def _map_pairs(t: Emitter, compute: Callable[[Register, Register], Register]) -> None:
    """Applies `compute` to the elements of two tiles, or of a tile and a scalar on either side."""
    if t.op.has("src1"):
        map_elements(t, compute)
    elif isinstance(t.op["src"].type, TileType):
        divisor = broadcast(t, "scalar")
        map_elements(t, lambda src: compute(src, divisor))
    else:
        dividend = broadcast(t, "src")
        map_elements(t, lambda src: compute(dividend.under(src.mask), src), "scalar")


@vector_template("tdiv tdivs", "divide", ALIKE, NUMBERS)
def divide(t: Emitter) -> None:
    """One division for each register, refined if `high_precision` is asked for."""
    _map_pairs(t, quotient)


@vector_template("trecip", "reciprocal", ALIKE, NUMBERS)
def reciprocal(t: Emitter) -> None:
    """One divided by each register, refined if `high_precision` is asked for."""
    map_elements(t, lambda src: quotient(src.mask.full(1, src.element), src))


def _integer_remainder(lhs: Register, rhs: Register, is_floored: bool) -> Register:
    rest = lhs - quotient(lhs, rhs) * rhs
    if lhs.element.is_unsigned or not is_floored:
        return rest
    has_other_sign = rest.under((rest ^ rhs) < 0).compare("ne", rest.mask.full(0, lhs.element))
    return has_other_sign.choose(rest + rhs, rest)


def _exact_remainder(lhs: Register, rhs: Register, is_floored: bool) -> Register:
    rest = precise_remainder(lhs, rhs)
    if not is_floored:
        return rest
    has_other_sign = (rest.bitcast(I32) ^ rhs.bitcast(I32)) < 0
    return rest.under(has_other_sign).compare("ne", 0).choose(rest + rhs, rest)


def _stepwise_remainder(lhs: Register, rhs: Register, is_floored: bool) -> Register:
    def steps(a: Register, b: Register) -> Register:
        return a - (a / b).apply("vtrc", round_mode="F" if is_floored else "Z") * b

    if lhs.element == F16:
        rest = in_single_precision(steps, lhs, rhs, rnd="Z", sat="SAT")
    else:
        rest = steps(lhs, rhs)
    if not remainder_is_corrected(lhs.t.op, VPTO_ARCH):
        return rest
    return (rest * rhs < 0).choose(rest + rhs, rest)


@vector_template("tfmod tfmods trem trems", "remainder", ALIKE, NUMBERS)
def remainder(t: Emitter) -> None:
    """The dividend less the whole quotient times the divisor; exact with `high_precision`."""
    if t.op.element("dst").is_integer:
        compute = _integer_remainder
    else:
        compute = _exact_remainder if remainder_is_exact(t.op) else _stepwise_remainder
    _map_pairs(t, partial(compute, is_floored=t.name.startswith("trem")))
