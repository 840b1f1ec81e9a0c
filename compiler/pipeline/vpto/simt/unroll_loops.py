"""Unrolls the loops of SIMT code that ask for it with `pto.unroll = "full"`."""

from xdsl.ir import SSAValue

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, constant_of, ops_in
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.pipeline.cleanup.canonicalize import canonicalize
from compiler.pipeline.manager import Compilation

_MOST_OPS = 100_000


def run(module: Op, compilation: Compilation) -> None:
    budget = _MOST_OPS
    # Outer loops go first, because their counters can make the bounds of inner ones constant.
    while loops := [(loop, trips) for loop in module.nested("scf.for") if (trips := _trips(loop))]:
        chosen = {loop for loop, _ in loops}
        for loop, trips in [pair for pair in loops if chosen.isdisjoint(pair[0].ancestors())]:
            budget -= len(trips[: _MOST_OPS + 1]) * len(loop.nested())
            if budget < 0:
                raise loop.error("limit-exceeded", f"unrolling makes more than {_MOST_OPS} ops")
            _unroll(loop, trips)
        canonicalize(module)


def _trips(loop: Op) -> range | None:
    """The values of the counter, if the loop is to be unrolled and they are known."""
    if loop.attr("pto.unroll") != "full":
        return None
    is_simt = any(op.name == "pto.section.simt" or op.has(SIMT_ENTRY) for op in loop.ancestors())
    lower, upper, step = map(constant_of, loop.operands[:3])
    if not is_simt or lower is None or upper is None or step is None or step <= 0:
        return None
    return range(lower, upper, step)


def _unroll(loop: Op, trips: range) -> None:
    builder, carried = Builder.before(loop), loop.operands[3:]
    *body, ending = ops_in(loop.body)
    for trip in trips:
        counter = builder.constant(trip, loop.operands[0].type)
        values: dict[SSAValue, SSAValue] = dict(
            zip(loop.body.args, (counter, *carried), strict=True)
        )
        for op in body:
            builder.insert(op.clone(values))
        carried = [values.get(value, value) for value in ending.operands]
    loop.replace_with(*carried)
