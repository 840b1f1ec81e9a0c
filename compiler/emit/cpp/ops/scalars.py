"""What the scalar unit does besides arithmetic: pointers, its stack, core numbers and printing."""

import re

from compiler.dialect.ir import Op
from compiler.dialect.standard.emitc import comment_of
from compiler.dialect.types import EventIdArrayType, item_type_of, narrowed, shape_of
from compiler.emit.cpp.calls import call, value_of
from compiler.emit.cpp.spelling import cpp_type, string_literal
from compiler.emit.cpp.writer import Emit, Writer

_NUMBER_CONVERSION = r"%[-+ #0]*(?:[1-9][0-9]*)?(?:\.[0-9]*)?[hlz]{0,2}[diouxXeEfFgGaAc]"
_PERCENT = re.compile(f"%%|({_NUMBER_CONVERSION})|%")


def _add_to_pointer(w: Writer, op: Op) -> None:
    w.define(op.result, f"{w[op['ptr']]} + {w[op['offset']]}")


def _cast(w: Writer, op: Op) -> None:
    if len(op.operands) != 1 or len(op.results) != 1:
        raise op.unsupported("with several values in C++")
    source = op.operands[0]
    if source.type == op.result.type and source not in w.tensors:
        w.bind(op.result, w[source])
        return
    w.define(op.result, f"({cpp_type(op.result.type)}){w.pointer(source)}")


def _place(w: Writer, op: Op) -> str:
    """The element or field that an access names."""
    if op.has("path"):
        return w[op["s"]] + "".join(f".f{index}" for index in op.attr("path"))
    indices = (*op.all("offset"), *op.all("index"), *op.all("indices"))
    return w[op.operands[0]] + "".join(f"[{w[index]}]" for index in indices)


def _load(w: Writer, op: Op) -> None:
    w.define(op.result, _place(w, op))


def _store(w: Writer, op: Op) -> None:
    w.line(f"{_place(w, op)} = {w[op['value']]};")


def _declare_array(w: Writer, op: Op) -> None:
    array = op.result.type
    extents = "".join(f"[{size}]" for size in shape_of(array))
    w.line(f"{cpp_type(item_type_of(array))} {w.name(op.result)}{extents};")


def _declare_event_ids(w: Writer, op: Op) -> None:
    w.line(
        f"int32_t {w.name(op.result)}[{narrowed(op.result.type, EventIdArrayType).size}] = {{}};"
    )


def _declare_struct(w: Writer, op: Op) -> None:
    w.line(f"{cpp_type(op.result.type)} {w.name(op.result)};")


def _format_for_one_number(format: str) -> str:
    """Any `%` but the first conversion of a number would read arguments that are not there."""
    first = next((found.start() for found in _PERCENT.finditer(format) if found[1]), None)

    def defused(found: re.Match[str]) -> str:
        return found[0] if found[0] == "%%" or found.start() == first else f"%{found[0]}"

    return _PERCENT.sub(defused, format)


def _print(w: Writer, op: Op) -> None:
    format = _format_for_one_number(op.attr("format") or "%f")
    w.line(f"cce::printf({string_literal(format)}, {w[op['scalar']]});")


def _assert(w: Writer, op: Op) -> None:
    """The library's macro prints the message and traps."""
    message = string_literal(op.attr("message") or "the assertion fails")
    w.line(f"DEBUG_CHECK({w[op['condition']]}, {message});")


EMITTERS: dict[str, Emit] = {
    "pto.addptr": _add_to_pointer,
    **dict.fromkeys(["pto.castptr", "pto.ptrtoint", "pto.inttoptr"], _cast),
    "builtin.unrealized_conversion_cast": _cast,
    **dict.fromkeys(["pto.load", "pto.load_scalar"], _load),
    **dict.fromkeys(["pto.store", "pto.store_scalar"], _store),
    "pto.declare_local_array": _declare_array,
    "pto.local_array_get": _load,
    "pto.local_array_set": _store,
    "pto.declare_eventid_array": _declare_event_ids,
    "pto.eventid_array_get": _load,
    "pto.eventid_array_set": _store,
    "pto.declare_struct": _declare_struct,
    "pto.struct_get": _load,
    "pto.struct_set": _store,
    "pto.get_block_idx": value_of("get_block_idx()"),
    "pto.get_block_num": value_of("get_block_num()"),
    "pto.get_subblock_idx": value_of("get_subblockid()"),
    "pto.get_subblock_num": value_of("get_subblockdim()"),
    "pto.get_l2_cache_offset": value_of("get_l2_cache_offset()"),
    "pto.print": _print,
    "pto.assert": _assert,
    "emitc.verbatim": lambda w, op: w.line(comment_of(op)),
    "pto.trap": call("trap()"),
}
