"""Bit patterns of MLIR's float types, and the digits that MLIR prints for them."""

import math
from typing import NamedTuple


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: str = "ieee"  # "fn": no infinity, NaN is all ones; "fnuz": NaN is minus zero

    @property
    def sign(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def infinity(self) -> int:
        """The pattern that overflow gives: the first one that is not finite."""
        if self.specials == "ieee":
            return self.sign - (1 << self.fraction_bits)
        return self.sign - (self.specials == "fn")

    def decode(self, bits: int) -> float:
        magnitude = bits if self.specials == "fnuz" and bits == self.sign else bits % self.sign
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        if magnitude >= self.infinity:
            value = math.inf if self.specials == "ieee" and not fraction else math.nan
        else:
            significand = fraction + (bool(exponent) << self.fraction_bits)
            value = math.ldexp(significand, max(exponent, 1) - self.bias - self.fraction_bits)
        return -value if bits & self.sign else value

    def encode(self, value: float) -> int:
        """The nearest pattern, ties to even."""
        if math.isnan(value):
            return self.infinity | (self.specials == "ieee") << (self.fraction_bits - 1)
        magnitude = self.infinity
        if math.isfinite(value):
            exponent = max(math.frexp(value)[1] - 1 + self.bias, 1) if value else 1
            significand = round(math.ldexp(abs(value), self.fraction_bits + self.bias - exponent))
            magnitude = min(((exponent - 1) << self.fraction_bits) + significand, magnitude)
        negative = math.copysign(1, value) < 0 and (magnitude > 0 or self.specials != "fnuz")
        return magnitude | self.sign * negative

    def spell(self, bits: int) -> str:
        """Six digits where they read back exactly, else all digits, else hexadecimal."""
        value = self.decode(bits)
        if math.isfinite(value):
            sign = "-" if bits & self.sign else ""
            digits, power = _decimal(abs(value), 6)
            short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power + len(digits) - 1:+03}"
            if self.encode(float(short)) == bits:
                return short
            full = _spell_full(abs(value), 2 + (self.fraction_bits + 1) * 59 // 196)
            if "." in full:
                return sign + full
        return f"0x{bits:X}"


FORMATS = {
    "f16": FloatFormat(5, 10, 15),
    "bf16": FloatFormat(8, 7, 127),
    "tf32": FloatFormat(8, 10, 127),
    "f32": FloatFormat(8, 23, 127),
    "f64": FloatFormat(11, 52, 1023),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E4M3FN": FloatFormat(4, 3, 7, "fn"),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "fnuz"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "fnuz"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "fnuz"),
}


def _decimal(value: float, precision: int) -> tuple[str, int]:
    """Digits and power of ten. LLVM truncates before it rounds, so `%e` would differ."""
    if not value:
        return "0", 0
    numerator, denominator = value.as_integer_ratio()
    power = 1 - denominator.bit_length()
    whole = numerator * 5**-power
    # 196/59 is just above log2(10).
    cut = max(whole.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    whole //= 10**cut
    rounded_away = max(len(str(whole)) - precision, 0)
    text = str((whole + 10**rounded_away // 2) // 10**rounded_away)
    digits = text.rstrip("0")
    return digits, power + cut + rounded_away + len(text) - len(digits)


def _spell_full(value: float, precision: int) -> str:
    digits, power = _decimal(value, precision)
    before_point = len(digits) + power
    if power > 3 or before_point > precision or before_point < -2:
        return f"{digits[0]}.{digits[1:] or '0'}E{before_point - 1:+}"
    if power >= 0:
        return digits + "0" * power
    if before_point > 0:
        return f"{digits[:before_point]}.{digits[before_point:]}"
    return f"0.{'0' * -before_point}{digits}"
