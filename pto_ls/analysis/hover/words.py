"""Hardware terms, spelt out."""

from collections.abc import Iterable

from compiler.analysis.ranges import Range
from compiler.chip import Space
from compiler.dialect.types import Type, element_of
from compiler.wording import counted
from pto_ls.analysis.text.markdown import code
from pto_ls.analysis.text.numbers import Number

Row = tuple[str, str]

MEMORIES = {
    Space.ZERO: "no particular memory",
    Space.GM: "global memory",
    Space.VEC: "UB, the vector core's buffer",
    Space.MAT: "L1, the cube core's buffer",
    Space.LEFT: "L0A, the matrix unit's left operand",
    Space.RIGHT: "L0B, the matrix unit's right operand",
    Space.ACC: "L0C, the accumulator",
    Space.BIAS: "the bias table",
    Space.SCALING: "the buffer of scale factors",
}
PIPES = {
    "PIPE_S": "the scalar unit",
    "PIPE_V": "the vector unit",
    "PIPE_M": "the matrix unit",
    "PIPE_MTE1": "moves from L1 to L0",
    "PIPE_MTE2": "loads from global memory",
    "PIPE_MTE3": "stores from UB",
    "PIPE_FIX": "moves out of the accumulator",
    "PIPE_ALL": "every pipe",
}
LAYOUTS = {
    "ND": "row after row",
    "DN": "column after column",
    "NZ": "boxes column after column, each row-major inside",
    "ZN": "boxes row after row, each column-major inside",
    "ZZ": "boxes row after row, each row-major inside",
    "NN": "boxes column after column, each column-major inside",
}
_UNBOUNDED = 2**31 - 2


def element_in_words(type: Type) -> str:
    element = element_of(type)
    size = counted(element.bytes, "byte") if element.bytes else counted(element.bits, "bit")
    return f"{code(element)} ({size})"


def range_in_words(known: Range) -> str:
    if known.constant is not None:
        return str(known.constant)
    if known.high >= _UNBOUNDED:
        return f"{known.low} or more"
    return f"at most {known.high}" if known.low <= -_UNBOUNDED else f"{known.low} to {known.high}"


def number_in_words(number: Number) -> str:
    if number.constant is not None:
        return str(number.constant)
    return code(number.name) + (f" ({range_in_words(number.range)})" if number.range else "")


def extents(numbers: Iterable[Number], separator: str = " × ") -> str:
    return separator.join(map(number_in_words, numbers))
