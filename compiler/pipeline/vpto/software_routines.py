"""Writes out the ops that A5 has no instruction for: integer division, sine and cosine."""

from math import factorial, pi
from typing import Any

from compiler.chip import REGISTER_BYTES, Arch
from compiler.dialect.attributes import number_attr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import F32, I16, I32, MaskType, RegisterType, Scalar, scalar
from compiler.pipeline.manager import Compilation

_UI32 = scalar("ui32")
# Low enough that rounding never lifts an estimate above the quotient.
_ALMOST_ONE = 1 - 2**-20
_SINE_SERIES = [(-1) ** n / factorial(2 * n + 1) for n in range(7)]


def run(module: Op, compilation: Compilation) -> None:
    if compilation.arch is not Arch.A5:
        return
    for op in module.nested("pto.vdiv", "pto.sin", "pto.cos"):
        if op.name != "pto.vdiv":
            op.replace_with(_sine(op))
        elif op.element("result").is_integer:
            op.replace_with(_divide(op))


class _Lanes:
    """Builds register ops under one mask. A Python number is a scalar operand."""

    def __init__(self, builder: Builder, mask: Value) -> None:
        self.builder, self.mask = builder, mask

    def __call__(self, name: str, first: Value, *rest: Value | float, **parts: Any) -> Value:
        element = first.type.element
        if element.is_integer:
            element = I16 if name in ("vshls", "vshrs") else scalar(f"i{element.bits}")
        others = (
            self.builder.constant(x, element) if isinstance(x, int | float) else x for x in rest
        )
        result = self.mask.type if "cmp_mode" in parts else parts.pop("result", first.type)
        return self.builder.value(f"pto.{name}", first, *others, self.mask, result=result, **parts)

    def filled(self, number: float, element: Scalar) -> Value:
        value = self.builder.constant(number, element if element.is_float else _signless(element))
        return self.builder.value("pto.vbr", value, result=_register(element))

    def viewed(self, register: Value, element: Scalar) -> Value:
        if register.type.element == element:
            return register
        return self.builder.value("pto.vbitcast", register, result=_register(element))

    def select(self, mask: Value, if_set: Value, otherwise: Value) -> Value:
        return self.builder.value("pto.vsel", if_set, otherwise, mask, result=if_set.type)


def _register(element: Scalar) -> RegisterType:
    return RegisterType(REGISTER_BYTES // element.bytes, element)


def _signless(element: Scalar) -> Scalar:
    return scalar(f"i{element.bits}")


def _divide(op: Op) -> Value:
    """Rounds towards zero. Dividing by zero gives -1."""
    element, builder = op.element("result"), Builder.before(op)
    if element.is_unsigned or element.bits not in (16, 32) or op["mask"].type.bits != element.bits:
        message = (
            f"A5 divides signed integers of 16 or 32 bits, under a mask as wide, not {element}"
        )
        raise op.error("element-type", f"{message} under {op['mask'].type}")
    lanes = _Lanes(builder, op["mask"])
    words = _Lanes(builder, builder.value("pto.pset_b32", result=MaskType(32), pattern="PAT_ALL"))
    magnitudes = [words.viewed(lanes("vabs", op[name]), _UI32) for name in ("lhs", "rhs")]
    if element.bits == 32:
        unsigned = _divide_magnitudes(words, *magnitudes, rounds=2)
    else:  # each word holds two lanes
        odd = [words("vshrs", word, 16) for word in magnitudes]
        even = [words("vshrs", words("vshls", word, 16), 16) for word in magnitudes]
        low, high = (_divide_magnitudes(words, a, b, rounds=1) for a, b in (even, odd))
        unsigned = words("vor", low, words("vshls", high, 16))
    quotient = lanes.viewed(unsigned, element)
    signs_differ = lanes("vcmps", lanes("vxor", op["lhs"], op["rhs"]), 0, cmp_mode="lt")
    quotient = lanes.select(signs_differ, lanes("vneg", quotient), quotient)
    by_zero = lanes("vcmps", op["rhs"], 0, cmp_mode="eq")
    return lanes.select(by_zero, lanes.filled(-1, element), quotient)


def _divide_magnitudes(words: _Lanes, rest: Value, divisor: Value, *, rounds: int) -> Value:
    """Each estimate in f32 finds 18 more bits of the quotient; the last is at most 1 short."""

    def as_float(magnitude: Value) -> Value:  # 2**31 reads as negative
        converted = words("vcvt", words.viewed(magnitude, I32), result=_register(F32), rnd="R")
        return words("vabs", converted)

    nonzero = words("vmaxs", as_float(divisor), 1.0)
    reciprocal = words("vdiv", words.filled(_ALMOST_ONE, F32), nonzero)
    quotient = None
    for _ in range(rounds):
        estimate = words("vmul", as_float(rest), reciprocal)
        whole = words("vcvt", estimate, result=_register(I32), rnd="Z", sat="SAT")
        part = words.viewed(whole, _UI32)
        quotient = words("vadd", quotient, part) if quotient else part
        rest = words("vsub", rest, words("vmul", part, divisor))
    assert quotient
    is_short = words("vcmp", rest, divisor, cmp_mode="ge")
    return words.select(is_short, words("vadds", quotient, 1), quotient)


def _sine(op: Op) -> Value:
    """sin(r + k pi) is (-1)**k sin(r), and the cosine is the sine a quarter turn later."""
    if op.result.type != F32:
        raise op.error("element-type", f"A5 computes `{op.name}` for f32, not {op.result.type}")
    builder = Builder.before(op)

    def compute(name: str, *operands: Value | float) -> Value:
        values = (builder.constant(x, F32) if isinstance(x, int | float) else x for x in operands)
        return builder.value(name, *values, result=F32)

    def fma(*operands: Value | float) -> Value:
        return compute("pto.fma", *operands)

    shift = 0.5 if op.name == "pto.cos" else 0.0
    turns = compute("pto.rint", fma(op["value"], 1 / pi, shift))
    taken = compute("arith.subf", turns, shift)
    rounded_pi = number_attr(pi, F32).value
    angle = fma(taken, rounded_pi - pi, fma(taken, -rounded_pi, op["value"]))
    square = compute("arith.mulf", angle, angle)
    series = builder.constant(_SINE_SERIES[-1], F32)
    for coefficient in reversed(_SINE_SERIES[:-1]):
        series = fma(series, square, coefficient)
    parity = fma(compute("pto.rint", compute("arith.mulf", turns, 0.5)), -2, turns)  # -1, 0 or 1
    sign = fma(compute("arith.mulf", parity, parity), -2, 1)
    return compute("arith.mulf", compute("arith.mulf", angle, sign), series)
