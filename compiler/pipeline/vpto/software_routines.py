"""Writes out the ops that A5 has no instruction for: exact division, sine and cosine."""

from math import factorial, pi

from compiler.dialect.attributes import number_attr
from compiler.dialect.builder import Builder
from compiler.dialect.enums import is_refined
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import F16, F32, I32
from compiler.dialect.vpto.instructions import unsigned
from compiler.pipeline.manager import Compilation
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.ops.vector.precision import precise_quotient

_WORD = unsigned(32)
# Low enough that rounding never lifts an estimate above the quotient.
_ALMOST_ONE = 1 - 2**-20
_SINE_SERIES = [(-1) ** n / factorial(2 * n + 1) for n in range(7)]


def run(module: Op, compilation: Compilation) -> None:
    if not compilation.arch.has_vector_registers:
        return
    for op in module.nested("pto.vdiv", "pto.sin", "pto.cos"):
        if op.name != "pto.vdiv":
            op.replace_with(_sine(op))
        elif op.element("result").is_integer:
            op.replace_with(_divide(op).value)
        elif is_refined(op.attr("precisionType")):
            op.replace_with(_divide_precisely(op).value)


def _divide_precisely(op: Op) -> Register:
    if (element := op.element("result")) not in (F16, F32):
        raise op.unsupported(f"of {element} with the precision `{op.attr('precisionType')}`")
    mask = Mask(Emitter(op), op["mask"])
    return precise_quotient(Register(mask, op["lhs"]), Register(mask, op["rhs"]))


def _divide(op: Op) -> Register:
    """Rounds towards zero. Dividing by zero gives -1."""
    element, t = op.element("result"), Emitter(op)
    mask = Mask(t, op["mask"])
    if element.is_unsigned or element.bits not in (16, 32) or mask.bits != element.bits:
        message = (
            "A5 divides signed integers of 16 or 32 bits, under a mask as wide, "
            f"not {element} under {op['mask'].type}"
        )
        raise op.error("element-type", message)
    lhs, rhs, words = Register(mask, op["lhs"]), Register(mask, op["rhs"]), Mask.pattern(t, 32)
    dividend, divisor = (abs(x).bitcast(_WORD).under(words) for x in (lhs, rhs))
    if element.bits == 32:
        magnitude = _divide_magnitudes(dividend, divisor, estimates=2)
    else:  # each word holds two lanes
        low = _divide_magnitudes(dividend << 16 >> 16, divisor << 16 >> 16, estimates=1)
        high = _divide_magnitudes(dividend >> 16, divisor >> 16, estimates=1)
        magnitude = (low << 16 >> 16) + (high << 16)
    quotient = magnitude.under(mask).bitcast(element)
    quotient = ((lhs ^ rhs) < 0).choose(-quotient, quotient)
    return rhs.compare("eq", 0).choose(mask.full(-1, element), quotient)


def _divide_magnitudes(rest: Register, divisor: Register, *, estimates: int) -> Register:
    """Each estimate in f32 finds 18 more bits of the quotient; the last is at most 1 short."""

    def as_float(magnitude: Register) -> Register:
        return abs(magnitude.bitcast(I32).convert(F32))  # 2**31 reads as negative

    reciprocal = rest.mask.full(_ALMOST_ONE, F32) / as_float(divisor)
    parts = []
    for _ in range(estimates):
        parts.append((as_float(rest) * reciprocal).convert(I32, "Z", "SAT").bitcast(_WORD))
        rest -= parts[-1] * divisor
    quotient = sum(parts[1:], parts[0])
    return rest.compare("ge", divisor).choose(quotient + 1, quotient)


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
    turns = compute("pto.round", fma(op["value"], 1 / pi, shift))
    taken = compute("arith.subf", turns, shift)
    rounded_pi = number_attr(pi, F32).value
    angle = fma(taken, rounded_pi - pi, fma(taken, -rounded_pi, op["value"]))
    square = compute("arith.mulf", angle, angle)
    series = builder.constant(_SINE_SERIES[-1], F32)
    for coefficient in reversed(_SINE_SERIES[:-1]):
        series = fma(series, square, coefficient)
    parity = fma(compute("pto.round", compute("arith.mulf", turns, 0.5)), -2, turns)  # -1, 0 or 1
    sign = fma(compute("arith.mulf", parity, parity), -2, 1)
    return compute("arith.mulf", compute("arith.mulf", angle, sign), series)
