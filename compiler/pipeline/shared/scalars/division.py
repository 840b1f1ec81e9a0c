"""The correctly rounded quotient of two f32, subnormals included.

It is computed on integers, since the chip's own division may be 1 ulp off, and flush subnormals.
"""

from typing import NamedTuple

from compiler.dialect.floats import FORMATS
from compiler.dialect.ir import Value
from compiler.dialect.types import F32, I32, I64
from compiler.pipeline.shared.scalars.formulas import Formulas

_FRACTION_BITS, _BIAS = FORMATS["f32"].fraction_bits, FORMATS["f32"].bias
_HIDDEN_BIT = 1 << _FRACTION_BITS
_TOP_EXPONENT = 2 * _BIAS + 1
_INFINITY, _MAGNITUDE = _TOP_EXPONENT << _FRACTION_BITS, 2**31 - 1
_GUARD_BITS = 2
_QUOTIENT_BITS = 1 + _FRACTION_BITS + _GUARD_BITS


class _Magnitude(NamedTuple):
    normal: Value  # its bits, after a subnormal is scaled up
    significand: Value
    exponent: Value  # biased, and below 1 for a subnormal
    is_regular: Value  # neither zero, infinite nor NaN


def _magnitude(f: Formulas, bits: Value) -> _Magnitude:
    bits = f.arith("andi", bits, _MAGNITUDE)
    is_tiny = f.compare(bits, "ult", _HIDDEN_BIT)
    normal = f.choose(is_tiny, f.cast("bitcast", f.cast("sitofp", bits, F32), I32), bits)
    exponent = f.arith("shrui", normal, _FRACTION_BITS)
    return _Magnitude(
        normal,
        f.arith("ori", f.arith("andi", normal, _HIDDEN_BIT - 1), _HIDDEN_BIT),
        f.choose(is_tiny, f.arith("subi", exponent, _BIAS + _FRACTION_BITS - 1), exponent),
        f.compare(f.arith("subi", bits, 1), "ult", _INFINITY - 1),
    )


def _divide(f: Formulas, a: _Magnitude, b: _Magnitude) -> tuple[Value, Value]:
    """The quotient's leading bits, the last of which is set if any more follow; its exponent."""
    is_less = f.cast("extui", f.compare(a.significand, "ult", b.significand), I32)
    dividend = f.cast("extui", f.arith("shli", a.significand, is_less), I64)
    dividend = f.arith("shli", dividend, _QUOTIENT_BITS - 1)
    divisor = f.cast("extui", b.significand, I64)
    quotient = f.arith("divui", dividend, divisor)
    is_inexact = f.compare(f.arith("muli", quotient, divisor), "ne", dividend)
    leading = f.arith("ori", f.cast("trunci", quotient, I32), f.cast("extui", is_inexact, I32))
    exponent = f.arith("addi", f.arith("subi", a.exponent, b.exponent), _BIAS)
    return leading, f.arith("subi", exponent, is_less)


def _rounded(f: Formulas, leading: Value, exponent: Value) -> Value:
    """The bits of the nearest float. A carry out of the fraction rightly raises the exponent."""
    stored = f.arith("maxsi", exponent, 1)
    lost = f.arith("minsi", f.arith("subi", stored, exponent), _QUOTIENT_BITS)
    shift = f.arith("addi", lost, _GUARD_BITS)
    below_half = f.arith("subi", f.arith("shli", 1 << _GUARD_BITS - 1, lost), 1)
    is_odd = f.arith("andi", f.arith("shrui", leading, shift), 1)
    kept = f.arith("shrui", f.arith("addi", leading, f.arith("addi", below_half, is_odd)), shift)
    # The hidden bit of `kept` adds the last one to the exponent.
    field = f.arith("subi", f.arith("minsi", stored, _TOP_EXPONENT), 1)
    bits = f.arith("addi", f.arith("shli", field, _FRACTION_BITS), kept)
    return f.arith("minui", bits, _INFINITY)


def precise_quotient(f: Formulas, lhs: Value, rhs: Value) -> Value:
    lhs, rhs = (f.cast("bitcast", side, I32) for side in (lhs, rhs))
    a, b = _magnitude(f, lhs), _magnitude(f, rhs)
    special = f.arith("divf", *(f.cast("bitcast", side.normal, F32) for side in (a, b)))
    magnitude = f.choose(
        f.arith("andi", a.is_regular, b.is_regular),
        _rounded(f, *_divide(f, a, b)),
        f.cast("bitcast", special, I32),
    )
    sign = f.arith("andi", f.arith("xori", lhs, rhs), ~_MAGNITUDE)
    return f.cast("bitcast", f.arith("ori", magnitude, sign), F32)
