"""Calls and returns, and the launch of SIMT threads."""

from collections.abc import Sequence

from compiler.dialect.ir import Op
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.emit.llvm.intrinsics import intrinsic, word
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.values import Value, pointer, returning, undefined

_set_thread_counts = intrinsic("store.vfsimt.info", word({0: "dim_x", 16: "dim_y", 32: "dim_z"}))


def convention_of(function: Op) -> str:
    return "simt_entry " if function.has(SIMT_ENTRY) else ""


def _call(at: Lowering, arguments: Sequence[Value]) -> list[Value]:
    callee = at.unit.linked.callee(at.op)
    name = at.unit.linked.names[callee]
    return at.code.call(name, arguments, at.result_types, convention_of(callee))


def _address_of_function(at: Lowering) -> Value:
    linked = at.unit.linked
    return Value(pointer(0), linked.names[linked.callee(at.op, "value")])


def _call_indirectly(at: Lowering) -> list[Value]:
    return at.code.call(at.operand("callee").text, at.all("operands"), at.result_types)


def _launch(at: Lowering) -> None:
    _set_thread_counts(at)
    _call(at, at.all("args"))


def _return(at: Lowering) -> None:
    values = at.operands
    if len(values) < 2:
        at.code.do(f"ret {values[0] if values else 'void'}")
        return
    result = undefined(returning(*(value.type for value in values)))
    for position, value in enumerate(values):
        result = at.code.compute(result.type, f"insertvalue {result}, {value}, {position}")
    at.code.do(f"ret {result}")


LOWERINGS: dict[str, Lower] = {
    "func.call": lambda at: _call(at, at.operands),
    "func.constant": _address_of_function,
    "func.call_indirect": _call_indirectly,
    "func.return": _return,
    "pto.store_vfsimt_info": _set_thread_counts,
    "pto.simt_launch": _launch,
}
