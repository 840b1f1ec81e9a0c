"""Regions of several blocks, as labels and `goto`.

C++ forbids a jump past a declaration. So blocks are nested as they dominate each other: a block
sees the values of those around it, and no jump enters a scope from outside.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from xdsl.ir import Block, Region

from compiler.analysis.dominance import Dominance, post_order
from compiler.dialect.ir import Op, Value, terminator
from compiler.emit.cpp.spelling import integer_literal, string_literal
from compiler.emit.cpp.variables import assign, declare
from compiler.emit.cpp.writer import Emit, Writer


def _successors(block: Block) -> Sequence[Block]:
    return list(terminator(block).successors)[::-1]  # so that the first one is written first


def write_region(w: Writer, region: Region) -> None:
    entry = region.first_block
    assert entry
    if entry is region.last_block:
        w.block(entry)
        return
    dominance = Dominance(entry, _successors)
    dominated: dict[Block, list[Block]] = defaultdict(list)
    for block in post_order(entry, _successors)[-2::-1]:
        w.labels[block] = w.names.fresh("block")
        dominated[dominance.parent[block]].append(block)
        declare(w, block.args)
    _write_nested(w, entry, dominated)


def _write_nested(w: Writer, block: Block, dominated: Mapping[Block, list[Block]]) -> None:
    w.block(block)
    while dominated[block]:
        *earlier, block = dominated[block]
        for inner in earlier:
            with w.braces(f"{w.labels[inner]}:"):
                _write_nested(w, inner, dominated)
        w.line(f"{w.labels[block]}:;")  # no jump passes the last one, so it needs no scope
        w.block(block)


def _jump(w: Writer, target: Block, values: Sequence[Value]) -> None:
    assign(w, target.args, values)
    w.line(f"goto {w.labels[target]};")


def _branch(w: Writer, op: Op) -> None:
    _jump(w, op.successors[0], op.operands)


def _branch_if(w: Writer, op: Op) -> None:
    with w.braces(f"if ({w[op['condition']]})"):
        _jump(w, op.successors[0], op.all("true_operands"))
    with w.braces("else"):
        _jump(w, op.successors[1], op.all("false_operands"))


def _switch(w: Writer, op: Op) -> None:
    default, *targets = op.successors
    values, start = op.all("case_operands"), 0
    with w.braces(f"switch ({w[op['flag']]})"):
        for number, target in zip(op.attr("case_values") or (), targets, strict=False):
            with w.braces(f"case {integer_literal(number)}:"):
                _jump(w, target, values[start : start + len(target.args)])
            start += len(target.args)
        with w.braces("default:"):
            _jump(w, default, op.all("default_operands"))


def _assert(w: Writer, op: Op) -> None:
    with w.braces(f"if (!{w[op['condition']]})"):
        w.line(f'cce::printf("%s\\n", {string_literal(op.attr("msg"))});')
        w.line("trap();")


EMITTERS: dict[str, Emit] = {
    "cf.br": _branch,
    "cf.cond_br": _branch_if,
    "cf.switch": _switch,
    "cf.assert": _assert,
}
