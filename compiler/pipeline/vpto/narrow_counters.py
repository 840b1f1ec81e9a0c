"""Gives the loops of a vector scope 16-bit counters, as the vector unit's own loops have."""

from compiler.analysis.value_flow import counted_loops_in, vector_scopes_in
from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.integers import limits_of
from compiler.dialect.ir import Op, constant_of, retype
from compiler.dialect.types import I16, INDEX
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for scope in vector_scopes_in(module):
        for loop in counted_loops_in(scope):
            bounds = [n for n in map(constant_of, CountedLoop.bounds(loop)) if n is not None]
            if (
                len(bounds) == 3
                and scalar_type(loop.operands[0]).bits > I16.bits
                and _fits(*bounds)
            ):
                _narrow(loop, bounds)


def _fits(lower: int, upper: int, step: int) -> bool:
    """The counter also has to hold the value with which the loop is left."""
    if step <= 0:
        return False
    numbers = lower, upper, step, max(lower, upper + (lower - upper) % step)
    return limits_of(I16).low <= min(numbers) and max(numbers) <= limits_of(I16).high


def _narrow(loop: Op, bounds: list[int]) -> None:
    counter, before = CountedLoop.counter(loop), Builder.before(loop)
    loop.operands = [*(before.constant(bound, I16) for bound in bounds), *CountedLoop.inits(loop)]
    cast = "arith.index_cast" if counter.type == INDEX else "arith.extsi"
    wide = Builder.at_start(loop.body, loop.origin).op(cast, counter, result=counter.type)
    counter.replace_all_uses_with(wide.result)
    retype(counter, I16)
    wide.operands = [counter]
