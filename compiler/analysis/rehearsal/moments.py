"""A point in a run of a function: the trips that its loops are on, and what had to be assumed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from compiler.dialect.ir import Op, Value, owner, producer
from compiler.wording import one_of


class Trip(NamedTuple):
    loop: Op
    number: int  # from 0
    total: int | None  # None where the bounds are known only at run time
    counter: int | None

    def describe(self) -> str:
        is_last = self.number + 1 == self.total and self.number
        words = {0: "the first trip", 1: "the second trip"}
        which = "the last trip" if is_last else words.get(self.number, f"trip {self.number + 1}")
        if self.counter is None:
            return f"on {which}"
        return f"on {which}, %{self.loop.body.args[0].name_hint or 'counter'} = {self.counter}"


@dataclass(frozen=True, eq=False)
class Guess:
    """That control came this way, although these values, which decide it, are not known."""

    deciders: tuple[Value, ...]


class Moment(NamedTuple):
    trips: tuple[Trip, ...] = ()  # the outermost first
    guesses: tuple[Guess, ...] = ()

    def guessing(self, *deciders: Value) -> "Moment":
        return self._replace(guesses=(*self.guesses, Guess(deciders)))

    def shares_a_run_with(self, other: "Moment") -> bool:
        """Whether whatever reaches the less certain of the two also reaches the other."""
        return all(a is b for a, b in zip(self.guesses, other.guesses, strict=False))

    def doubtful_loops(self) -> set[Op]:
        """A guess may be right on some of their trips only, and we cannot tell on which."""
        return loops_behind(value for guess in self.guesses for value in guess.deciders)

    def witness(self, *values: Value) -> str | None:
        """The trips that give `values` what they hold now, as " (on the last trip, %i = 4)".

        Empty if they hold it on every trip; None if no real run is sure to be here with it.
        """
        loops = loops_behind(values) if self.trips else set()
        if loops & self.doubtful_loops():
            return None
        trips = [trip.describe() for trip in self.trips if trip.loop in loops]
        return f" ({one_of(trips, 'and')})" if trips else ""


def loops_behind(values: Iterable[Value]) -> set[Op]:
    """The loops from whose counters or carried values these are computed."""
    waiting = list(values)
    seen, loops = set(waiting), set()
    while waiting:
        op = owner(value := waiting.pop())
        if op.spec.is_isolated:
            continue
        sources = list(op.operands)
        if not producer(value):
            loops.add(op)
        elif op.regions:
            sources += handed_on_in(op)
        waiting += set(sources) - seen
        seen.update(sources)
    return loops


def handed_on_in(op: Op) -> list[Value]:
    """The operands of the terminators inside it."""
    return [value for end in op.nested() if end.spec.is_terminator for value in end.operands]
