"""Routines for `high_precision`. The plain instructions flush subnormals, and may be 1 ulp off."""

from collections.abc import Callable
from math import inf, nan

from compiler.dialect.enums import is_refined
from compiler.dialect.floats import FORMATS
from compiler.dialect.types import F16, F32, I32, Scalar
from compiler.rounding import ceil_div
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.registers import Mask, Register

_FRACTION_BITS, _BIAS = FORMATS["f32"].fraction_bits, FORMATS["f32"].bias
_EXPONENT = 0xFF << _FRACTION_BITS
_SIGN = -(1 << 31)
_WIDEST_GAP = 2 * _BIAS + _FRACTION_BITS  # between the exponents of two finite values
_PLACES_PER_STEP = 20  # a quotient with so few is off by less than a quarter
_MOST_SCALING = 250  # beyond this a quotient is 0 or infinite, and half of it is a normal exponent


def is_precise(t: Emitter) -> bool:
    return is_refined(t.op.attr("precisionType"))


def smallest_normal(element: Scalar) -> float:
    return 2.0 ** (1 - FORMATS[element.text].bias)


def lift(element: Scalar) -> int:
    """An even power of two that makes every subnormal normal."""
    return FORMATS[element.text].fraction_bits // 2 * 2 + 2


def lifted(x: Register) -> tuple[Register, Mask]:
    """`x` with its subnormals multiplied by 2 ** `lift`, and which lanes those are."""
    tiny = abs(x) < smallest_normal(x.element)
    return tiny.choose(x * 2.0 ** lift(x.element), x), tiny


def in_single_precision(
    compute: Callable[..., Register], *halves: Register, rnd: str = "R", sat: str = "NOSAT"
) -> Register:
    """For f16 registers: the even and the odd lanes are computed as f32, and rounded once."""
    every = Mask.pattern(halves[0].t, 32)
    even, odd = (
        compute(*(x.convert(F32, part=part).under(every) for x in halves)).convert(
            F16, rnd, sat, part
        )
        for part in (0, 1)
    )
    return even.under(halves[0].mask) | odd


def precise_quotient(lhs: Register, rhs: Register) -> Register:
    if lhs.element == F16:
        return in_single_precision(Register.__truediv__, lhs, rhs)
    (lhs, lhs_tiny), (rhs, rhs_tiny) = lifted(lhs), lifted(rhs)
    (a, a_exponent), (b, b_exponent) = _split(lhs, lhs_tiny), _split(rhs, rhs_tiny)
    quotient = a / b
    quotient += a.add_product(quotient, -b) / b  # the fused residual is exact
    exponent = (a_exponent - b_exponent).combine("vmax", -_MOST_SCALING)
    exponent = exponent.combine("vmin", _MOST_SCALING)
    half = exponent >> 1
    quotient = quotient * _power_of_two(half) * _power_of_two(exponent - half)
    return (_is_regular(lhs) & _is_regular(rhs)).choose(quotient, lhs / rhs)


def precise_remainder(lhs: Register, rhs: Register) -> Register:
    """The exact remainder of f32 values, with the sign of `lhs`, by long division."""
    (dividend, dividend_tiny), (divisor, divisor_tiny) = lifted(abs(lhs)), lifted(abs(rhs))
    (rest, high), (unit, low) = _split(dividend, dividend_tiny), _split(divisor, divisor_tiny)
    places = (high - low).combine("vmax", 0)
    for _ in lhs.t.range(ceil_div(_WIDEST_GAP, _PLACES_PER_STEP), carry=[rest, places]):
        step = places.combine("vmin", _PLACES_PER_STEP)
        shifted = rest * _power_of_two(step)
        # The nearest quotient leaves less than `unit` either way, so the fused residual is exact.
        rest.set(shifted.add_product((shifted / unit).apply("vtrc", round_mode="R"), -unit))
        places.set(places - step)
    exponent = low - _BIAS
    half = exponent >> 1
    magnitude = (rest < 0).choose(rest + unit, rest)
    magnitude = magnitude * _power_of_two(half) * _power_of_two(exponent - half)
    signed = (magnitude.bitcast(I32) | lhs.bitcast(I32) & _SIGN).bitcast(F32)
    found = (_is_regular(dividend) & _is_regular(divisor)).choose(signed, nan)
    return (abs(lhs) < abs(rhs)).choose(lhs, found)


def _split(x: Register, was_lifted: Mask) -> tuple[Register, Register]:
    """The signed significand, from 1 up to 2, and the biased exponent."""
    bits = x.bitcast(I32)
    exponent = (bits & _EXPONENT) >> _FRACTION_BITS
    significand = bits & ~_EXPONENT | _BIAS << _FRACTION_BITS
    return significand.bitcast(F32), was_lifted.choose(exponent - lift(F32), exponent)


def _power_of_two(exponent: Register) -> Register:
    return (exponent + _BIAS << _FRACTION_BITS).bitcast(F32)


def _is_regular(x: Register) -> Mask:
    magnitude = abs(x)
    return magnitude.under(magnitude > 0) < inf
