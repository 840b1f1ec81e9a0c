"""Unrolls the loops of SIMT code that ask for it with `pto.unroll = "full"`."""

from compiler.analysis.cores import runs_in_threads
from compiler.analysis.value_flow import counted_loops_in
from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.ir import Op, Value, constant_of, ops_in
from compiler.pipeline.cleanup.canonicalize import canonicalize
from compiler.pipeline.manager import Compilation

_MOST_OPS = 100_000


def run(module: Op, compilation: Compilation) -> None:
    budget = _MOST_OPS
    # Outer loops go first, because their counters can make the bounds of inner ones constant.
    while loops := _loops_to_unroll(module):
        outermost = [loop for loop in loops if loops.keys().isdisjoint(loop.ancestors())]
        for loop in outermost:
            budget -= len(loops[loop][: _MOST_OPS + 1]) * len(loop.nested())
            if budget < 0:
                raise loop.error("limit-exceeded", f"unrolling makes more than {_MOST_OPS} ops")
            _unroll(loop, loops[loop])
        canonicalize(module)


def _loops_to_unroll(module: Op) -> dict[Op, range]:
    return {loop: counts for loop in counted_loops_in(module) if (counts := _counts(loop))}


def _counts(loop: Op) -> range | None:
    """The values of the counter, if the loop is to be unrolled and they are known."""
    if loop.attr("pto.unroll") != "full":
        return None
    is_simt = any(map(runs_in_threads, loop.ancestors()))
    lower, upper, step = map(constant_of, CountedLoop.bounds(loop))
    if not is_simt or lower is None or upper is None or step is None or step <= 0:
        return None
    return range(lower, upper, step)


def _unroll(loop: Op, counts: range) -> None:
    builder, carried = Builder.before(loop), CountedLoop.inits(loop)
    *body, ending = ops_in(loop.body)
    for count in counts:
        counter = builder.constant(count, scalar_type(loop.operands[0]))
        values: dict[Value, Value] = dict(zip(loop.body.args, (counter, *carried), strict=True))
        for op in body:
            builder.insert(op.clone(values))
        carried = [values.get(value, value) for value in ending.operands]
    loop.replace_with(*carried)
