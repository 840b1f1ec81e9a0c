"""Exponentials, logarithms and roots."""

from collections.abc import Callable
from math import log

from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, vector_template
from compiler.templates.builder.registers import Register
from compiler.templates.constraints import holding, with_attribute
from compiler.templates.ops.vector.division import quotient
from compiler.templates.ops.vector.elementwise import map_elements
from compiler.templates.ops.vector.precision import lift, lifted, smallest_normal

_OPS = "texp tlog tsqrt trsqrt"
_FLOATS = holding("dst", "f16 f32")


def _inverse(x: Register) -> Register:
    return quotient(x.mask.full(1, x.element), x)


def _precise_exp(x: Register) -> Register:
    root = (x * 0.5).apply("vexp")
    return (x < log(smallest_normal(x.element))).choose(root * root, x.apply("vexp"))


def _precise_log(x: Register) -> Register:
    x, tiny = lifted(x)
    result = x.apply("vln")
    return tiny.choose(result - lift(x.element) * log(2), result)


def _precise_sqrt(x: Register) -> Register:
    x, tiny = lifted(x)
    result = x.apply("vsqrt")
    return tiny.choose(result * 2.0 ** (-lift(x.element) // 2), result)


_PLAIN: dict[str, Callable[[Register], Register]] = {
    "texp": lambda x: x.apply("vexp"),
    "tlog": lambda x: x.apply("vln"),
    "tsqrt": lambda x: x.apply("vsqrt"),
    "trsqrt": lambda x: _inverse(x.apply("vsqrt")),
}
_PRECISE: dict[str, Callable[[Register], Register]] = {
    "texp": _precise_exp,
    "tlog": _precise_log,
    "tsqrt": _precise_sqrt,
    "trsqrt": lambda x: _inverse(_precise_sqrt(x)),
}


@vector_template(_OPS, "function", ALIKE, _FLOATS)
def function(t: Emitter) -> None:
    """The vector unit's own instruction, which flushes subnormals to zero."""
    map_elements(t, _PLAIN[t.name])


@vector_template(
    _OPS,
    "precise-function",
    with_attribute("precisionType", "high_precision"),
    ALIKE,
    _FLOATS,
    priority=1,
)
def precise_function(t: Emitter) -> None:
    """Subnormals are scaled into the instruction's range, and the result is scaled back."""
    map_elements(t, _PRECISE[t.name])
