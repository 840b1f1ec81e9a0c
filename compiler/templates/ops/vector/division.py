"""Quotients and remainders. A later pass turns `pto.vdiv` of integers into a routine."""

from collections.abc import Callable
from functools import partial

from compiler.dialect.types import F16, I16, TileType
from compiler.dialect.vpto.vector.rules import resized
from compiler.pipeline.vpto.instructions import signless
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, NUMBERS, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.ops.vector.elementwise import broadcast, map_elements
from compiler.templates.ops.vector.precision import (
    in_single_precision,
    is_precise,
    precise_quotient,
)


def quotient(lhs: Register, rhs: Register) -> Register:
    """As precise as the op asks for. `pto.vdiv` takes neither bytes nor unsigned integers."""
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
    """Of two tiles, or of a tile and a scalar on either side."""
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


def _remainder(lhs: Register, rhs: Register, *, is_floored: bool) -> Register:
    element = lhs.element
    if element == F16:
        return in_single_precision(partial(_remainder, is_floored=is_floored), lhs, rhs)
    if element.is_integer:
        rest = lhs - quotient(lhs, rhs) * rhs
        if element.is_unsigned or not is_floored:
            return rest
    else:
        times = (lhs / rhs).apply("vtrc", round_mode="F" if is_floored else "Z")
        rest = lhs.add_product(times, -rhs)
    # Where the quotient was one too large, the remainder has the wrong sign.
    bits = signless(element.bits)
    signs = rest.bitcast(bits) ^ (rhs if is_floored else lhs).bitcast(bits)
    step = rhs if is_floored else (lhs < 0).choose(-abs(rhs), abs(rhs))
    is_wrong = rest.under(signs < 0).compare("ne", rest.mask.full(0, element))
    return is_wrong.choose(rest + step, rest)


@vector_template("tfmod tfmods trem trems", "remainder", ALIKE, NUMBERS)
def remainder(t: Emitter) -> None:
    """The dividend less the whole quotient times the divisor; f16 is computed as f32."""
    _map_pairs(t, partial(_remainder, is_floored=t.name.startswith("trem")))
