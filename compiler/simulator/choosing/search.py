"""Finds integers with which a launch stays in bounds and runs as much of its kernel as it can.

Every integer starts as 1. A survey suggests moves; one is kept if the score rises, after the sizes
of the tensors have grown to suit it. Then tables get distinct indices, and a second block is tried.
"""

from collections.abc import Iterator, Sequence

from xdsl.ir import SSAValue

from compiler.analysis.launches import queries_of
from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.dialect.types import element_of, space_of
from compiler.simulator.choosing.survey import (
    BLOCKS,
    IN_TILES,
    MOST_BLOCKS,
    Knob,
    Plan,
    Problem,
    Survey,
    only,
)
from compiler.simulator.patterns import SMALL_INDEX

_MOST_STEPS, _STEPS_PER_SURVEY = 60_000, 200  # of the executor, in one search
_MOST_GROWTHS = 5
_LARGEST, _ROOM = 1 << 24, 1024
_TABLE_LENGTHS = (16, 4, 2)


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._steps = problem, 0
        self._surveys: dict[tuple[range, ...], Survey] = {}
        knobs = [p for p in problem.kernel.parameters if is_integer(element_of(p.type))]
        start: dict[Knob, range] = dict.fromkeys([*knobs, BLOCKS], only(1))
        self.adopted = [self._settled({**start, IN_TILES: only(SMALL_INDEX), **problem.fixed})]

    @property
    def best(self) -> Survey:
        return self.adopted[-1]

    def climb(self) -> None:
        while self._steps < _MOST_STEPS:
            if not any(self._adopts(knobs, only(number)) for knobs, number in self.best.moves()):
                return

    def spread_tables(self) -> None:
        """A table of equal indices would send every row to one place."""
        for knob, numbers in self.best.plan.items():
            is_table = isinstance(knob, SSAValue) and space_of(knob.type)
            if is_table and knob in self.best.addressing:
                first = numbers[0]
                spreads = (range(n, n + size) for size in _TABLE_LENGTHS for n in _starts(first))
                any(self._adopts([knob], spread, if_equal=True) for spread in spreads)

    def add_block(self) -> None:
        kernel, calls = self._problem.kernel, self._problem.executor.calls
        asks = any(LaunchQuery.BLOCK_INDEX in queries_of(f, calls) for f in kernel.functions)
        if asks and self._problem.is_free(BLOCKS) and self.best.plan[BLOCKS] == only(1):
            self._adopts([BLOCKS], only(2), if_equal=True)

    def _adopts(self, knobs: Sequence[Knob], numbers: range, if_equal: bool = False) -> bool:
        """Whether giving these knobs these numbers is an improvement, and was kept."""
        plan = self.best.plan
        if self._steps >= _MOST_STEPS or not all(k in plan and _fits(k, numbers) for k in knobs):
            return False
        trial = self._settled({**plan, **dict.fromkeys(knobs, numbers)})
        is_better = trial.score > self.best.score or (if_equal and trial.score == self.best.score)
        self.adopted += [trial] * is_better
        return is_better

    def _settled(self, plan: Plan) -> Survey:
        """The best survey on the way to sizes that hold all windows."""
        surveys = [self._survey(plan)]
        while len(surveys) <= _MOST_GROWTHS and self._steps < _MOST_STEPS:
            growth = {k: only(n) for k, n in surveys[-1].growth.items() if _fits(k, only(n))}
            if not growth:
                break
            surveys.append(self._survey({**surveys[-1].plan, **growth}))
        return max(surveys, key=lambda survey: survey.score)

    def _survey(self, plan: Plan) -> Survey:
        if (key := tuple(plan.values())) not in self._surveys:
            self._surveys[key] = Survey(self._problem, plan)
            self._steps += self._surveys[key].steps + _STEPS_PER_SURVEY
        return self._surveys[key]


def _starts(number: int) -> list[int]:
    return [0, number] if number == 1 else [number]


def _fits(knob: Knob, numbers: range) -> bool:
    if not isinstance(knob, SSAValue):
        return 1 <= numbers[0] <= MOST_BLOCKS if knob is BLOCKS else numbers[0] <= SMALL_INDEX
    element = element_of(knob.type)
    is_signed = not element.is_unsigned and element.bits > 1
    return -is_signed <= numbers[0] and numbers[-1] < min(1 << element.bits - is_signed, _LARGEST)


def best_surveys(problem: Problem) -> Iterator[Survey]:
    """The best; then the same with room to spare, and those on the way that write something."""
    search = _Search(problem)
    search.climb()
    search.spread_tables()
    search.add_block()
    yield (best := search.best)
    roomy = {knob: only(best.plan[knob][-1] + _ROOM) for knob in best.sizing}
    if roomy and all(_fits(knob, numbers) for knob, numbers in roomy.items()):
        yield Survey(problem, {**best.plan, **roomy})
    yield from (each for each in search.adopted[-2::-1] if each.score.writes)
