"""Variables that take values from several places: parameters, and what control flow carries."""

import re
from collections.abc import Sequence

from compiler.dialect.ir import Value, owner, producer, terminator
from compiler.dialect.types import ViewType
from compiler.emit.cpp.spelling import cpp_type
from compiler.emit.cpp.tensors import Tensor, portable_type
from compiler.emit.cpp.writer import Writer

_IDENTIFIER = re.compile(r"\w+")


def _first_source(value: Value) -> Value | None:
    """One of the values that `value` is a copy or a part of."""
    op, index = owner(value), getattr(value, "index", 0)
    is_result = producer(value) is not None
    if op.name == "scf.for":
        sources, index = op.all("inits"), index if is_result else index - 1
    elif op.name == "scf.while":
        sources = op.all("inits") if value.owner is op.body else terminator(op.body).all("operands")
    elif not is_result:
        return None
    elif op.regions and terminator(op.body).name == "scf.yield":
        sources = terminator(op.body).all("operands")
    else:
        return op.get("true_value") or op.get("source")
    return sources[index]


def layout_of(view: Value) -> str:
    """The layout on the op that makes a view, or else on those that it is made from."""
    value: Value | None = view
    while value:
        if (op := producer(value)) and op.has("layout"):
            return str(op.attr("layout"))
        value = _first_source(value)
    return "nd"


def variable_type(value: Value) -> str:
    if isinstance(value.type, ViewType):
        return portable_type(value.type, layout_of(value))
    return cpp_type(value.type)


def share(w: Writer, value: Value, variable: str) -> None:
    """Let a variable that exists stand for `value`."""
    w.bind(value, variable, variable_type(value))
    if isinstance(value.type, ViewType):
        w.tensors[value] = Tensor.held_in(variable, value.type, layout_of(value))


def declaration(w: Writer, value: Value) -> str:
    """The type and name of a new variable for `value`."""
    type = variable_type(value)
    share(w, value, w.name(value))
    return f"{type} {w[value]}"


def passed(w: Writer, value: Value, layout: str = "nd") -> str:
    """`value` in the type of a variable; one for views has a layout."""
    if not isinstance(value.type, ViewType):
        return w[value]
    tensor = w.tensors[value]
    if tensor.layout != layout:
        layouts = f"{tensor.layout.upper()} view where the layout is {layout.upper()}"
        raise w.op.unsupported(f"passing a {layouts}")
    return w[value] if w.type_of(value) == portable_type(value.type, layout) else tensor.portable()


def passed_to(w: Writer, value: Value, target: Value) -> str:
    return passed(w, value, layout_of(target)) if isinstance(value.type, ViewType) else w[value]


def declare(w: Writer, targets: Sequence[Value], initial: Sequence[Value] = ()) -> None:
    for index, target in enumerate(targets):
        start = f" = {passed_to(w, initial[index], target)}" if initial else ""
        w.line(f"{declaration(w, target)}{start};")


def assign(w: Writer, targets: Sequence[Value], values: Sequence[Value]) -> None:
    """All at once: a value that reads an earlier target is saved before that is overwritten."""
    changes: dict[str, str] = {}
    for target, value in zip(targets, values, strict=True):
        text = passed_to(w, value, target)
        if any(word in changes for word in _IDENTIFIER.findall(text)):
            text = w.temporary(f"next_{w[target]}", "auto", text)
        if text != w[target]:
            changes[w[target]] = text
    for variable, text in changes.items():
        w.line(f"{variable} = {text};")
