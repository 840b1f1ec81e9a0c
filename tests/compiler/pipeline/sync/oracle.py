"""Runs the kernels of `kernels.py` with vector clocks, and shares no analysis with the pass.

A tile or window is a list of rows, and a row a list of the 32-byte blocks in it.
"""

import operator
from collections import defaultdict

from compiler.dialect.ir import ops_in

PIPES = ("PIPE_S", "PIPE_V", "PIPE_MTE2", "PIPE_MTE3")
ACCESSES = {  # the pipe, the operands that are read, and the one that is written
    "pto.tload": ("PIPE_MTE2", ["src"], "dst"),
    "pto.tstore": ("PIPE_MTE3", ["src"], "dst"),
    "pto.tneg": ("PIPE_V", ["src"], "dst"),
    "pto.tsetval": ("PIPE_S", [], "dst"),
}
COMPARISONS = {"eq": operator.eq, "ne": operator.ne, "ult": operator.lt}


def _rows(memory, first_block):
    return [[(memory, first_block + 8 * row + block) for block in range(8)] for row in range(8)]


class Run:
    """Fails an assertion on a race, a wait with no set, a second set, or a flag left set."""

    def __init__(self, module, arch, n=0, m=0, p=False, q=False):
        self.in_order = ("PIPE_S", "PIPE_V") if arch == "a5" else ("PIPE_S",)
        self.issued = dict.fromkeys(PIPES, 0)
        self.finished = {pipe: dict.fromkeys(PIPES, 0) for pipe in PIPES}  # as each pipe knows
        self.flags = {}
        self.reads, self.writes = defaultdict(dict), defaultdict(dict)
        self.history = []  # each access's pipe, and what it knew to be finished
        (function,) = module.nested("func.func")
        self.values = {}
        self.block(function.body, ["x", "y", n, m, p, q])
        assert not self.flags, f"left set: {list(self.flags)}"

    def block(self, block, arguments=()):
        self.values.update(zip(block.args, arguments, strict=True))
        inputs = []
        for op in ops_in(block):
            inputs = [self.values[operand] for operand in op.operands]
            if op.name in ACCESSES:
                self.access(op)
            elif op.regions:
                self.values.update(zip(op.results, self.control(op, inputs), strict=True))
            elif op.results:
                self.values[op.result] = self.value(op, *inputs)
            elif not op.spec.is_terminator:
                self.synchronise(op)
        return inputs

    def control(self, op, inputs):
        if op.name == "scf.for":
            carried = inputs[3:]
            for counter in range(*inputs[:3]):
                carried = self.block(op.body, [counter, *carried])
            return carried
        if op.name == "scf.while":
            goes_on, *inputs = self.block(op.body, inputs)
            while goes_on:
                goes_on, *inputs = self.block(op.body, self.block(op.regions[1].block, inputs))
            return inputs
        arm = op.regions[0 if inputs[0] else 1].first_block
        return self.block(arm) if arm else []

    def value(self, op, first=None, second=None, third=None, *_):
        return {
            "arith.constant": lambda: op.attr("value"),
            "arith.addi": lambda: first + second,
            "arith.remui": lambda: first % second,
            "arith.cmpi": lambda: COMPARISONS[op.attr("predicate")](first, second),
            "pto.make_tensor_view": lambda: first,
            "pto.partition_view": lambda: _rows(first, 8 * second),
            "pto.alloc_tile": lambda: _rows("ub", first // 32),
            "pto.alloc_multi_tile": lambda: first // 32,
            "pto.multi_tile_get": lambda: _rows("ub", first + 64 * second),
            "pto.subview": lambda: [row[third // 8 :][:4] for row in first],
        }[op.name]()

    def access(self, op):
        pipe, sources, target = ACCESSES[op.name]
        known = self.finished[pipe]
        if pipe in self.in_order:
            known[pipe] = self.issued[pipe]
        read = {block for role in sources for row in self.values[op[role]] for block in row}
        written = {block for row in self.values[op[target]] for block in row}
        earlier = [self.writes[block] for block in read | written]
        earlier += [self.reads[block] for block in written]
        for other, time in {event for events in earlier for event in events.items()}:
            assert time <= known[other], f"{op} races with {other}"
        self.issued[pipe] += 1
        self.history.append((pipe, dict(known)))
        for blocks, log in (read, self.reads), (written, self.writes):
            for block in blocks:
                log[block][pipe] = self.issued[pipe]

    def synchronise(self, op):
        if op.name == "pto.barrier":
            drained = PIPES if op.attr("pipe") == "PIPE_ALL" else [op.attr("pipe")]
            for pipe in drained:
                self.finished[pipe].update((other, self.issued[other]) for other in drained)
            return
        source, target, _ = flag = tuple(map(op.attr, ("src_pipe", "dst_pipe", "event_id")))
        if op.name == "pto.set_flag":
            assert flag not in self.flags, f"set twice: {flag}"
            self.flags[flag] = self.finished[source] | {source: self.issued[source]}
        else:
            assert flag in self.flags, f"never set: {flag}"
            for pipe, time in self.flags.pop(flag).items():
                self.finished[target][pipe] = max(self.finished[target][pipe], time)
