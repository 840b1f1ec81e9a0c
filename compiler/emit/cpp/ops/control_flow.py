"""Structured control flow, calls and returns, and the sections of one core."""

from typing import cast

from compiler.analysis.cores import section_core
from compiler.dialect.ir import Op, arguments_of
from compiler.emit.cpp.cores import only_on
from compiler.emit.cpp.ops.branches import write_region
from compiler.emit.cpp.spelling import cpp_type, integer_literal
from compiler.emit.cpp.variables import assign, declaration, declare, passed, share
from compiler.emit.cpp.writer import Emit, Writer
from compiler.emit.functions import symbol_of
from compiler.emit.text import listed


def _for(w: Writer, op: Op) -> None:
    counter, *carried = op.body.args
    declare(w, carried, op.all("inits"))
    lower, upper, step = (w[op[name]] for name in ("lower", "upper", "step"))
    type, i = cpp_type(counter.type), w.name(counter)
    with w.braces(f"for ({type} {i} = {lower}; {i} < {upper}; {i} += {step})"):
        w.block(op.body)
    for result, variable in zip(op.results, carried, strict=True):
        if result.name_hint and result.first_use:  # a copy, only to keep the user's name
            declare(w, [result], [variable])
        else:
            share(w, result, w[variable])


def _if(w: Writer, op: Op) -> None:
    declare(w, op.results)
    with w.braces(f"if ({w[op['condition']]})"):
        w.block(op.body)
    otherwise = op.regions[1].first_block
    if otherwise and (op.results or otherwise.first_op is not otherwise.last_op):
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
    declare(w, arguments_of(before), op.all("inits"))
    declare(w, op.results)
    for argument, result in zip(arguments_of(after), op.results, strict=True):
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
    if parent.spec.repeats:  # a counted loop's first argument is its counter
        arguments = parent.body.args
        assign(w, arguments[len(arguments) - len(op.operands) :], op.operands)
    else:
        assign(w, parent.results, op.operands)
    if parent in w.labels:
        w.line(f"goto {w.labels[parent]};")


def _section(w: Writer, op: Op) -> None:
    core = section_core(op)
    assert core
    with only_on(w, core, op):
        w.block(op.body)
        w.flush_data_cache(op)


def _call(w: Writer, op: Op) -> None:
    arguments = listed(passed(w, operand) for operand in op.operands)
    target = f"{declaration(w, op.result)} = " if op.results else ""
    callee = w.unit.function_names[symbol_of(op, "callee")]
    w.line(f"{target}{callee}({arguments});")


def _return(w: Writer, op: Op) -> None:
    w.flush_data_cache(w.function)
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
    "pto.section.cube": _section,
    "pto.section.vector": _section,
}
