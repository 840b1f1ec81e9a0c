"""Views of global memory as the emitter knows them, and the `GlobalTensor` that each becomes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from compiler.chip import FRACTAL_ROWS
from compiler.dialect.attributes import wrapped
from compiler.dialect.types import INDEX, Dim, ShapedType
from compiler.emit.cpp.spelling import NoSpellingError, cpp_type, integer_literal
from compiler.emit.text import listed
from compiler.rounding import round_up

RANK = 5  # of every `GlobalTensor`
Number = int | str  # known now, or a C++ product that gives it
# The multiples of rows and columns in which microscaling exponents are stored.
_SCALE_BOXES = {"mx_a_zz": (FRACTAL_ROWS, 2), "mx_b_nn": (2, FRACTAL_ROWS)}


def times(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int):
        return wrapped(a * b, INDEX)
    if 0 in (a, b):
        return 0
    if 1 in (a, b):
        return b if a == 1 else a
    return f"{a} * {b}"


def displaced(base: str, terms: Iterable[Number]) -> str:
    """`base` plus the sum of the terms."""
    terms = list(terms)
    parts = [term for term in terms if isinstance(term, str)]
    if known := sum(term for term in terms if isinstance(term, int)):
        parts.append(integer_literal(wrapped(known, INDEX)))
    if len(parts) > 1:
        return f"{base} + ({' + '.join(parts)})"
    return " + ".join([base, *parts])


def dense_strides(sizes: Sequence[Number]) -> list[Number]:
    strides: list[Number] = [1]
    for size in reversed(sizes[1:]):
        strides.append(times(size, strides[-1]))
    return strides[::-1] if sizes else []


def _known(numbers: Iterable[Number]) -> list[Dim]:
    return [number if isinstance(number, int) else None for number in numbers]


def _parameters(template: str, dims: Sequence[Dim]) -> str:
    padded = [1] * (RANK - len(dims)) + [-1 if dim is None else dim for dim in dims]
    return f"pto::{template}<{listed(padded)}>"


def _tensor_type(type: ShapedType, shape: str, stride: str, layout: str) -> str:
    if type.rank > RANK:
        raise NoSpellingError(type)
    element = cpp_type(type.element)
    return f"GlobalTensor<{element}, {shape}, {stride}, pto::Layout::{layout.upper()}>"


def _portable_parts(type: ShapedType) -> tuple[str, str]:
    return _parameters("Shape", type.shape), _parameters("Stride", [None] * RANK)


def portable_type(type: ShapedType, layout: str) -> str:
    """The type that holds any view of this shape, for parameters and variables."""
    return _tensor_type(type, *_portable_parts(type), layout)


class Tensor(NamedTuple):
    """A view. Its `exact` C++ type states all that is known, and its `portable` one no stride."""

    type: ShapedType
    pointer: str
    sizes: Sequence[Number]
    strides: Sequence[Number]
    layout: str = "nd"

    @classmethod
    def held_in(cls, variable: str, type: ShapedType, layout: str = "nd") -> "Tensor":
        """A view that is known only by asking the `GlobalTensor` in a variable."""
        axes = range(RANK - type.rank, RANK)
        sizes: list[Number] = [
            f"{variable}.GetShape({axis})" if size is None else size
            for axis, size in zip(axes, type.shape, strict=True)
        ]
        strides = [f"{variable}.GetStride({axis})" for axis in axes]
        return cls(type, f"{variable}.data()", sizes, strides, layout)

    def _padded(self) -> tuple[list[Number], list[Number]]:
        """Sizes and strides with leading axes of one element."""
        missing = RANK - len(self.sizes)
        whole = times(self.sizes[0], self.strides[0]) if self.sizes else 1
        return [*[1] * missing, *self.sizes], [*[whole] * missing, *self.strides]

    def _scale_parameters(self) -> str | None:
        """A tensor of microscaling exponents leaves its shape and strides to the library."""
        box, shape = _SCALE_BOXES.get(self.layout), self.type.shape
        if not box or self.type.element.text != "!pto.f8E8M0" or len(shape) != 2 or None in shape:
            return None
        rows, cols = (round_up(size or 0, unit) for size, unit in zip(shape, box, strict=True))
        return f"{cpp_type(self.type.element)}, {rows}, {cols}, pto::Layout::{self.layout.upper()}"

    def _exact_parts(self) -> tuple[str, str]:
        if scales := self._scale_parameters():
            return f"TileShape2D<{scales}>", f"BaseShape2D<{scales}>"
        strides = _known(self._padded()[1])
        return _parameters("Shape", self.type.shape), _parameters("Stride", strides)

    def _constructed(self, shape: str, stride: str) -> str:
        sizes, strides = self._padded()
        arguments = f"{self.pointer}, {shape}({listed(sizes)}), {stride}({listed(strides)})"
        return f"{_tensor_type(self.type, shape, stride, self.layout)}({arguments})"

    def exact_type(self) -> str:
        return _tensor_type(self.type, *self._exact_parts(), self.layout)

    def exact(self) -> str:
        is_static = None not in (*self.type.shape, *_known(self._padded()[1]))
        if is_static or self._scale_parameters():
            return f"{self.exact_type()}({self.pointer})"
        return self._constructed(*self._exact_parts())

    def portable(self) -> str:
        return self._constructed(*_portable_parts(self.type))
