"""A notation for the library call that an op becomes, as in `TEXP<$precisionType>?(dst, src)`.

    x     the operand(s) x; nothing if the op has none
    &x    the address of the operand x
    +x    the operand x as a `uint64_t`, for an overload that takes no other integer
    -x    likewise, as a `uint16_t`
    !x    the C++ type(s) of the operand(s) x
    $x    the attribute x, or its default; nothing if it has neither
    $x?   the attribute x, unless it has its default
    <>?   template arguments that are left out when all their attributes have their defaults

Any other word stands for itself.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from compiler.dialect.ir import Op
from compiler.emit.cpp.spelling import attribute_text
from compiler.emit.cpp.writer import Emit, Writer

_FORM = re.compile(r"([\w:]+)(?:<(.*)>(\?)?)?\((.*)\)")


class _Form(NamedTuple):
    callee: str
    parameters: Sequence[str]
    parameters_are_optional: bool
    arguments: Sequence[str]


@cache
def _parsed(form: str) -> _Form:
    found = _FORM.fullmatch(form)
    assert found, form
    parameters, arguments = (text.split(", ") if text else [] for text in (found[2], found[4]))
    return _Form(found[1], parameters, bool(found[3]), arguments)


def _is_given(op: Op, name: str) -> bool:
    """Whether the op has that operand, or that attribute with other than its default."""
    if name in op.attributes:
        return bool(op.attributes[name] != op.spec.attributes[name].default)
    return op.get(name) is not None


def _texts(w: Writer, op: Op, word: str) -> list[str]:
    if word in op.layout:
        return [w[value] for value in op.all(word)]
    name = word[1:].rstrip("?")
    match word[0]:
        case "&":
            return [f"&{w[value]}" for value in op.all(name)]
        case "+":
            return [f"(uint64_t){w[value]}" for value in op.all(name)]
        case "-":
            return [f"(uint16_t){w[value]}" for value in op.all(name)]
        case "!":
            return [w.type_of(value) for value in op.all(name)]
        case "$":
            attribute = op.attributes.get(name) or op.spec.attributes[name].default
            is_shown = not word.endswith("?") or _is_given(op, name)
            return [attribute_text(attribute)] if attribute and is_shown else []
    return [word]


def _expanded(w: Writer, op: Op, words: Iterable[str]) -> str:
    return ", ".join([text for word in words for text in _texts(w, op, word)])


def _expression(w: Writer, op: Op, form: str) -> str:
    callee, parameters, are_optional, arguments = _parsed(form)
    attributes = (word.strip("$?") for word in parameters if word.startswith("$"))
    if are_optional and not any(_is_given(op, name) for name in attributes):
        parameters = ()
    template = _expanded(w, op, parameters)
    return f"{callee}{f'<{template}>' if template else ''}({_expanded(w, op, arguments)})"


def write_call(w: Writer, op: Op, form: str) -> None:
    w.line(f"{_expression(w, op, form)};")
    if op.results:  # the older spelling, in which an op also returns its destination
        w.bind(op.result, w[op["dst"]], w.type_of(op["dst"]))


def call(forms: str | Mapping[str, str]) -> Emit:
    """Emits a call. Of several forms, it takes the first whose key names only what the op has."""
    if isinstance(forms, str):
        return lambda w, op: write_call(w, op, forms)

    def emit(w: Writer, op: Op) -> None:
        key = next(key for key in forms if all(_is_given(op, name) for name in key.split()))
        write_call(w, op, forms[key])

    return emit


def value_of(form: str) -> Emit:
    """Emits a call whose value is the op's result."""
    return lambda w, op: w.define(op.result, _expression(w, op, form))


def calls(table: Mapping[str, str | Mapping[str, str]]) -> dict[str, Emit]:
    return {f"pto.{name}": call(forms) for name, forms in table.items()}


def alike(names: str, signature: str) -> dict[str, str]:
    """Ops whose instruction is their name in capitals."""
    return {name: name.upper().replace(".", "_") + signature for name in names.split()}
