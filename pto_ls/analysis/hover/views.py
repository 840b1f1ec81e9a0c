"""Hover on a view: its real shape, the window that it covers, and the ops that made it."""

from collections.abc import Iterator, Sequence
from math import prod

from compiler.dialect.types import ViewType, element_of
from compiler.frontend.tree import Definition
from compiler.wording import in_bytes
from pto_ls.analysis.hover.words import (
    Row,
    element_in_words,
    extents,
    number_in_words,
    range_in_words,
)
from pto_ls.analysis.text.glossary import LAYOUTS
from pto_ls.analysis.text.markdown import code
from pto_ls.analysis.text.numbers import (
    Number,
    Numbers,
    cuts_window,
    fixed,
    made_by,
    makes_tensor,
    origin_chain,
)

_LONGEST_CHAIN = 8


def rows(type: ViewType, value: Definition | None) -> Iterator[Row]:
    numbers = Numbers()
    shape = numbers.view_shape(value) if value else list(map(fixed, type.shape))
    tensor = made_by(value, makes_tensor) if value else None
    strides = numbers.operands(tensor, "strides")
    yield "Shape", f"{extents(shape)} (rank {type.rank})"
    yield "Strides", f"{extents(strides, ', ')} (in elements)" if strides else ""
    yield "Layout", _layout(tensor.op.attr("layout") if tensor else None, strides)
    yield "Element", element_in_words(type)
    known = [number.constant for number in shape if number.constant is not None]
    yield "Size", in_bytes(prod(known) * element_of(type).bytes) if len(known) == type.rank else ""
    if value:
        yield "Window", _window(value, numbers)
        links = [_link(link) for link in origin_chain(value)]
        if len(links) > _LONGEST_CHAIN:
            links[_LONGEST_CHAIN:] = ["…"]
        yield "Made by", " → ".join(reversed(links))


def _layout(written: str | None, strides: Sequence[Number]) -> str:
    if written:
        name = written.upper()
        return f"{name}, {LAYOUTS[name]}" if name in LAYOUTS else name
    for name, stride in zip(("ND", "DN"), reversed(strides), strict=False):
        if stride.constant == 1:
            return f"{name}, {LAYOUTS[name]} (by its strides)"
    return ""


def _window(value: Definition, numbers: Numbers) -> str:
    cut = made_by(value, cuts_window)
    parent = cut.definitions("source")[0] if cut else None
    if parent is None or not isinstance(parent.fact.type, ViewType):
        return ""
    offsets, sizes = numbers.operands(cut, "offsets"), numbers.operands(cut, "sizes")
    covered = code(f"{parent.name}[{', '.join(map(_slice, offsets, sizes))}]")
    window = f"{covered} of {extents(numbers.view_shape(parent))}"
    moving = (start for start in offsets if start.constant is None and range_in_words(start.range))
    bounds = ", ".join(map(number_in_words, moving))
    return f"{window}, with {bounds}" if bounds else window


def _slice(start: Number, size: Number) -> str:
    if start.constant is None or size.constant is None:
        return f"{start}:+{size}"
    return f"{start}:{start.constant + size.constant}"


def _link(value: Definition) -> str:
    maker = "argument" if value.is_argument else code(value.node.name)
    return f"{maker} {code(value.name)}"
