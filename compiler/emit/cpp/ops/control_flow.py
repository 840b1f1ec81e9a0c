"""Structured control flow, calls and returns, and the sections of one core."""

from typing import cast

from compiler.analysis.cores import SECTIONS
from compiler.dialect.ir import Op, ops_in
from compiler.emit.cpp.cores import flush_data_cache, only_on, stores_scalars
from compiler.emit.cpp.ops.branches import write_region
from compiler.emit.cpp.spelling import cpp_type, integer_literal, listed
from compiler.emit.cpp.variables import assign, declaration, declare, passed, share
from compiler.emit.cpp.writer import Emit, Writer, symbol_of


def _for(w: Writer, op: Op) -> None:
    counter, *carried = op.body.args
    declare(w, carried, op.all("inits"))
    lower, upper, step = (w[op[name]] for name in ("lower", "upper", "step"))
    i = w.name(counter)
    with w.braces(f"for ({cpp_type(counter.type)} {i} = {lower}; {i} < {upper}; {i} += {step})"):
        w.block(op.body)
    for result, variable in zip(op.results, carried, strict=True):
        if result.name_hint and result.first_use:
            declare(w, [result], [variable])
        else:
            share(w, result, w[variable])


def _if(w: Writer, op: Op) -> None:
    declare(w, op.results)
    with w.braces(f"if ({w[op['condition']]})"):
        w.block(op.body)
    otherwise = op.regions[1].first_block
    if otherwise and (op.results or len(ops_in(otherwise)) > 1):
        with w.braces("else"):
            w.block(otherwise)


def _switch(w: Writer, op: Op) -> None:
    declare(w, op.results)
    labels = ["default:", *(f"case {integer_literal(number)}:" for number in op.attr("cases"))]
    with w.braces(f"switch ({w[op['value']]})"):
        for label, region in zip(labels, op.regions, strict=True):
            with w.braces(label):
                w.block(region.block)
                w.line("break;")


def _while(w: Writer, op: Op) -> None:
    before, after = (region.block for region in op.regions)
    declare(w, before.args, op.all("inits"))
    declare(w, op.results)
    for argument, result in zip(after.args, op.results, strict=True):
        share(w, argument, w[result])
    with w.braces("while (true)"):
        w.block(before)
        w.block(after)


def _condition(w: Writer, op: Op) -> None:
    assign(w, cast(Op, op.parent_op()).results, op.all("operands"))
    w.line(f"if (!{w[op['condition']]}) break;")


def _execute_region(w: Writer, op: Op) -> None:
    declare(w, op.results)
    if len(op.regions[0].blocks) > 1:
        w.labels[op] = w.names.fresh("done")
    with w.braces():
        write_region(w, op.regions[0])
    if op in w.labels:
        w.line(f"{w.labels[op]}:;")


def _yield(w: Writer, op: Op) -> None:
    parent = cast(Op, op.parent_op())
    targets = {"scf.for": parent.body.args[1:], "scf.while": parent.body.args}
    assign(w, targets.get(parent.name, parent.results), op.operands)
    if parent in w.labels:
        w.line(f"goto {w.labels[parent]};")


def _section(w: Writer, op: Op) -> None:
    with only_on(w, SECTIONS[op.name], op):
        w.block(op.body)
        if stores_scalars(op):
            flush_data_cache(w)


def _call(w: Writer, op: Op) -> None:
    if len(op.results) > 1:
        raise op.unsupported("with more than one result in C++")
    arguments = listed(passed(w, operand) for operand in op.operands)
    target = f"{declaration(w, op.result)} = " if op.results else ""
    w.line(f"{target}{w.unit.function_names[symbol_of(op)]}({arguments});")


def _return(w: Writer, op: Op) -> None:
    if w.contains("pto.store_scalar") and stores_scalars(w.function):
        flush_data_cache(w)
    w.line(f"return {passed(w, op.operands[0])};" if op.operands else "return;")


EMITTERS: dict[str, Emit] = {
    "scf.for": _for,
    "scf.if": _if,
    "scf.index_switch": _switch,
    "scf.while": _while,
    "scf.condition": _condition,
    "scf.execute_region": _execute_region,
    "scf.yield": _yield,
    "func.call": _call,
    "func.return": _return,
    **dict.fromkeys(SECTIONS, _section),
}
