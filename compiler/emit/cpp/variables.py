"""Variables that take values from several places: parameters, and what control flow carries."""

import re
from collections.abc import Mapping, Sequence

from compiler.analysis.value_flow import merged_in
from compiler.dialect.ir import Value, block_of, producer
from compiler.dialect.types import ViewType
from compiler.emit.cpp.subviews import in_own_shape
from compiler.emit.cpp.tensors import Tensor, portable_type
from compiler.emit.cpp.writer import Writer

_IDENTIFIER = re.compile(r"\w+")


def _first_source(value: Value) -> Value | None:
    """One of the values that `value` is a copy or a part of."""
    op, block = producer(value), block_of(value)
    if not op and block and block.prev_block:
        return None  # jumps may lead in a circle
    if sources := merged_in(value):
        return sources[0]
    return op.get("source") if op else None


def layout_of(view: Value, known: Mapping[Value, Tensor] | None = None) -> str:
    """The layout on the op that makes a view, or else on those that it is made from."""
    value: Value | None = view
    while value:
        if known and value in known:
            return known[value].layout
        if (op := producer(value)) and op.has("layout"):
            return str(op.attr("layout"))
        value = _first_source(value)
    return "nd"


def share(w: Writer, value: Value, variable: str) -> None:
    """Let a variable that exists stand for `value`."""
    w.bind(value, variable)
    if isinstance(value.type, ViewType):
        layout = layout_of(value, w.tensors)
        w.bind(value, variable, portable_type(value.type, layout))
        w.tensors[value] = Tensor.held_in(variable, value.type, layout)


def declaration(w: Writer, value: Value) -> str:
    """The type and name of a new variable for `value`."""
    share(w, value, w.name(value))
    return f"{w.type_of(value)} {w[value]}"


def passed(w: Writer, value: Value, layout: str = "nd") -> str:
    """`value` as a variable or parameter takes it. One that holds views has a fixed layout."""
    if not isinstance(value.type, ViewType):
        with in_own_shape(w, value):
            return w[value]
    tensor = w.tensors[value]
    if tensor.layout != layout:
        layouts = f"{tensor.layout.upper()} view where the layout is {layout.upper()}"
        raise w.op.unsupported(f"passing a {layouts}")
    return w[value] if w.type_of(value) == portable_type(value.type, layout) else tensor.portable()


def passed_to(w: Writer, value: Value, target: Value) -> str:
    is_view = isinstance(value.type, ViewType)
    return passed(w, value, layout_of(target, w.tensors)) if is_view else passed(w, value)


def declare(w: Writer, targets: Sequence[Value], initial: Sequence[Value] = ()) -> None:
    for index, target in enumerate(targets):
        start = f" = {passed_to(w, initial[index], target)}" if initial else ""
        w.line(f"{declaration(w, target)}{start};")


def assign(w: Writer, targets: Sequence[Value], values: Sequence[Value]) -> None:
    """Assigns all targets at once: a value that reads an earlier one is saved beforehand."""
    changes: dict[str, str] = {}
    for target, value in zip(targets, values, strict=True):
        text = passed_to(w, value, target)
        if any(word in changes for word in _IDENTIFIER.findall(text)):
            text = w.temporary(f"next_{w[target]}", "auto", text)
        if text != w[target]:
            changes[w[target]] = text
    for variable, text in changes.items():
        w.line(f"{variable} = {text};")
