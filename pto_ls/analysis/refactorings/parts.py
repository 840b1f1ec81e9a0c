"""The parts that are copied out of a swept tile, as for the cube unit. They keep their share of it.

Their offsets are constants, or come from inner loops that do nothing else with their counters. So
every constant behind them is scaled, and the inner loops run as often as before.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import cast

from compiler.analysis.dominance import post_order
from compiler.analysis.value_flow import loop_counted_by
from compiler.dialect.interfaces import integers
from compiler.dialect.interfaces.flow import CountedLoop, IfElse
from compiler.dialect.ir import Op, Value, users
from compiler.integers.affine import Affine
from pto_ls.analysis.refactorings.axes import Cut
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.sweeps import offset_forms

Counters = Mapping[Value, int]
_MOST_PARTS = 256


class Parts:
    def __init__(self, draft: Draft, cuts: Sequence[Cut]) -> None:
        self._draft, self._form = draft, offset_forms().affine
        self.cuts = {cut.op: cut for cut in cuts}
        self.loops: dict[Op, range] = {}
        self.tests: set[Op] = set()  # the comparisons of their counters
        self._offsets = {(cut.op, cut.position) for cut in cuts}
        self._scaled = [(cut.op, cut.position) for cut in cuts]
        for cut in cuts:
            for atom in self.offset(cut).terms:
                if not (loop := loop_counted_by(atom)):
                    raise draft.refusal(cut.op, "takes a part at an offset that cannot be derived")
                if loop not in self.loops:
                    self._add_loop(loop)

    def offset(self, cut: Cut) -> Affine[Value]:
        return self._form(cut.offset)

    def _add_loop(self, loop: Op) -> None:
        bounds = [self._form(bound) for bound in CountedLoop.bounds(loop)]
        if any(bound.terms for bound in bounds) or bounds[-1].constant <= 0 or loop.results:
            raise self._draft.refusal(loop, "steps over a tile in a way that cannot be derived")
        self.loops[loop] = range(*(bound.constant for bound in bounds))
        self._scaled += ((loop, position) for position in range(len(bounds)))
        counter = CountedLoop.counter(loop)
        for value in post_order(counter, lambda v: [op.result for op in users(v) if _adds(op)]):
            for use in value.uses:
                op = cast(Op, use.operation)
                if (op, use.index) in self._offsets:
                    continue
                others = (self._form(other) for other in op.operands if other is not value)
                if not (_adds(op) or _tests(op)) or any(other.terms for other in others):
                    reason = f"depends on {self._draft.name(counter)}, whose values would change"
                    raise self._draft.refusal(op, reason)
                self._scaled += ((op, position) for position in range(len(op.operands)))
                if _tests(op):
                    self.tests.add(op)

    def trips_around(self, op: Op) -> Iterator[Counters]:
        """The values that the counters of the inner loops around an op take."""
        loops = [loop for loop in op.ancestors() if loop in self.loops]
        if prod(len(self.loops[loop]) for loop in loops) > _MOST_PARTS:
            raise self._draft.refusal(loops[0], f"cuts a tile into more than {_MOST_PARTS} parts")
        for numbers in product(*(self.loops[loop] for loop in loops)):
            yield dict(zip(map(CountedLoop.counter, loops), numbers, strict=True))

    def holds(self, test: Op, counters: Counters) -> bool:
        return not evaluated(self._form(test.operands[0]) - self._form(test.operands[1]), counters)

    def rescale(self, ratio: Fraction) -> None:
        for op, position in dict.fromkeys(self._scaled):
            form = self._form(op.operands[position])
            if form.constant and not form.terms:
                if (number := form.constant * ratio).denominator != 1:
                    raise self._draft.refusal(op, "would cut the tile between two elements")
                self._draft.set_number(op, position, int(number))


def evaluated(form: Affine[Value], counters: Counters) -> Affine[Value]:
    """The form with numbers for these counters."""
    known = sum(factor * counters[atom] for atom, factor in form.terms.items() if atom in counters)
    rest = {atom: factor for atom, factor in form.terms.items() if atom not in counters}
    return Affine(form.constant + known, rest)


def _adds(op: Op) -> bool:
    return op.integer() in (integers.ADD, integers.SUBTRACT, integers.MAXIMUM)


def _tests(op: Op) -> bool:
    is_equality = op.integer() is integers.comparison("eq")
    return is_equality and all(isinstance(user.spec.flow, IfElse) for user in users(op.result))
