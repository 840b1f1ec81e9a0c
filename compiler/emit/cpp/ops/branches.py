"""Regions of several blocks, as labels and `goto`.

C++ forbids a jump past a declaration. So blocks are nested as they dominate each other: a block
sees the values of those around it, and no jump enters a scope from outside.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Block, Region

from compiler.analysis.dominance import Dominance, post_order
from compiler.dialect.ir import Op, Value, arguments_of, terminator
from compiler.emit.cpp.spelling import integer_literal, string_literal
from compiler.emit.cpp.variables import assign, declare
from compiler.emit.cpp.writer import Emit, Writer

_DEEP = 8  # from this many scopes on, nesting little matters more than the order of the source


class _Tree(NamedTuple):
    """The blocks that each block dominates."""

    children: dict[Block, list[Block]]
    sizes: Counter[Block]


def _successors(block: Block) -> Sequence[Block]:
    return list(terminator(block).successors)[::-1]  # so that the first one is written first


def write_region(w: Writer, region: Region) -> None:
    entry = region.blocks[0]
    if entry is region.last_block:
        w.block(entry)
        return
    parents = Dominance(entry, _successors).parent
    *blocks, _ = post_order(entry, _successors)
    tree = _Tree(defaultdict(list), Counter())
    for block in reversed(blocks):
        w.labels[block] = w.names.fresh("block")
        tree.children[parents[block]].append(block)
        declare(w, arguments_of(block))
    for block in blocks:
        tree.sizes[parents[block]] += tree.sizes[block] + 1
    _write_nested(w, entry, tree, depth=0)


def _write_nested(w: Writer, block: Block, tree: _Tree, depth: int) -> None:
    w.block(block)
    while children := tree.children[block]:
        # No jump passes the last child, so it needs no scope.
        block = children[-1] if depth < _DEEP else max(children, key=tree.sizes.__getitem__)
        for child in children:
            if child is not block:
                with w.braces(f"{w.labels[child]}:"):
                    _write_nested(w, child, tree, depth + 1)
        w.line(f"{w.labels[block]}:;")
        w.block(block)


def _jump(w: Writer, target: Block, values: Sequence[Value]) -> None:
    assign(w, arguments_of(target), values)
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
