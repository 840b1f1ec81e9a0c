"""The loop that moves windows along an axis, and its step or bounds for windows of a new extent.

The loop goes over the same stretch as before. It counts either elements, and gets a new step, or
tiles, and gets new bounds while the factors of its counter change. One that a generator has
unrolled takes several tiles in a trip, and the distances between these change too.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import lcm
from typing import cast

from compiler.analysis.dominance import post_order
from compiler.analysis.integers import Derivation, Integers, integers_of_ir, trace_ir
from compiler.analysis.value_flow import loop_counted_by
from compiler.dialect.interfaces import integers
from compiler.dialect.interfaces.flow import CountedLoop, IfElse
from compiler.dialect.ir import Op, Value, constant_of, producer, users
from compiler.integers.affine import Affine
from compiler.rounding import ceil_div
from pto_ls.analysis.refactorings.axes import Cut, size_operand
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.tile_flow import is_slot

_LOWER, _UPPER, _STEP = range(3)  # the positions of a counted loop's operands


def _trace_offset(value: Value) -> Derivation[Value]:
    """Leaves counters open, and sees through `max(offset, 0)`: a right offset is not negative."""
    if loop_counted_by(value):
        return Derivation(value.type)
    found = trace_ir(value)
    is_clamp = found.semantics is integers.MAXIMUM and 0 in map(constant_of, found.operands)
    return found._replace(semantics=integers.ADD) if is_clamp else found


def offset_forms() -> Integers[Value]:
    return Integers(_trace_offset)


def sweeping_loop(cut: Cut, forms: Integers[Value]) -> Op | None:
    """The innermost loop whose counter moves the cut."""
    loops = set(map(loop_counted_by, forms.affine(cut.offset).terms))
    return next((outer for outer in cut.op.ancestors() if outer in loops), None)


def _picks_slot(op: Op) -> bool:
    """Whether the op only takes turns among the slots of a buffer. Any slot serves a trip."""
    if op.integer() not in (integers.REMAINDER, integers.unsigned(integers.REMAINDER)):
        return False
    return all(user.results and is_slot(user.result) for user in users(op.result))


class Sweep:
    """A loop that moves these cuts, each `extent` long, on by a whole number of extents."""

    def __init__(self, draft: Draft, loop: Op, cuts: Sequence[Cut], extent: int) -> None:
        self._draft, self.loop, self.cuts, self.extent = draft, loop, cuts, extent
        self.counter, self.form = CountedLoop.counter(loop), offset_forms().affine
        self._lower, self._upper, step = map(self.form, CountedLoop.bounds(loop))
        self._factor = self.form(cuts[0].offset).terms[self.counter]
        self._step = step.constant
        if CountedLoop.inits(loop):
            raise draft.refusal(loop, "carries values from trip to trip")
        if step.terms or self._step <= 0:
            raise draft.refusal(loop, "has a step that is known only at run time")
        self.tiles_per_trip, gap = divmod(self._factor * self._step, extent)
        for cut in cuts:
            if gap or self._factor < 0 or self.form(cut.offset).terms[self.counter] != self._factor:
                raise draft.refusal(
                    cut.op, "moves by another distance than its extent in each trip"
                )
        self._arithmetic: list[Op] = []
        self.tests: dict[Op, bool] = {}  # whether each holds in the first trip, or never
        self.tails: list[Value] = []  # extents that the end of the loop cuts short
        self._sort_uses()

    @property
    def length(self) -> int | None:
        """How many elements it goes over, if that is a constant."""
        distance = self._upper - self._lower
        trips = ceil_div(distance.constant, self._step)
        return None if distance.terms else trips * self._step * self._factor

    def _sort_uses(self) -> None:
        """Refuses a counter that serves for more than offsets, tails and the first trip."""
        offsets = {(cut.op, cut.position) for cut in self.cuts}
        for value in post_order(self.counter, self._computed_from):
            for use in value.uses:
                op = cast(Op, use.operation)
                if self._is_linear(op):
                    self._arithmetic.append(op)
                elif self._is_tail(op):
                    self.tails.append(op.result)
                elif (holds := self._tests_first_trip(op)) is not None:
                    self.tests[op] = holds
                elif (op, use.index) not in offsets and not _picks_slot(op):
                    counter = self._draft.name(self.counter)
                    raise self._draft.refusal(
                        op, f"depends on {counter}, whose values would change"
                    )

    def _computed_from(self, value: Value) -> list[Value]:
        return [op.result for op in users(value) if self._is_linear(op)]

    def _is_linear(self, op: Op) -> bool:
        is_integer = len(op.results) == 1 and integers.is_integer(op.result.type)
        return is_integer and not op.regions and self.counter in self.form(op.result).terms

    def _is_tail(self, op: Op) -> bool:
        """Whether the op computes `min(upper - counter, extent)`."""
        if op.integer() not in (integers.MINIMUM, integers.unsigned(integers.MINIMUM)):
            return False
        wanted = {self._upper - Affine.atom(self.counter), Affine[Value](self.extent)}
        return self._step == self.extent and set(map(self.form, op.operands)) == wanted

    def _tests_first_trip(self, op: Op) -> bool | None:
        """True for an equality that holds in the first trip alone, False if it holds in none."""
        if op.integer() is not integers.comparison("eq"):
            return None
        if not all(isinstance(user.spec.flow, IfElse) for user in users(op.result)):
            return None
        difference = self.form(op.operands[0]) - self.form(op.operands[1])
        slope = difference.terms.get(self.counter, 0)
        lower = self.form(self.loop.operands[_LOWER])
        first = difference + (lower - Affine.atom(self.counter)) * slope
        return None if first.terms or not slope or first.constant * slope < 0 else not first

    def rescale(self, extent: int, places: Mapping[Cut, int]) -> None:
        """`places` says which of the tiles of a trip each cut belongs to, from 0."""
        ratio, counter = Fraction(extent, self.extent), Affine.atom(self.counter)
        factor = self._factor if self._factor == 1 else self._whole(self._factor * ratio, extent)
        wanted = {
            cut: self.form(cut.offset)
            + counter * (factor - self._factor)
            + places.get(cut, 0) * (extent - self.extent)
            for cut in places
        }
        changes = list(self._new_constants(ratio))
        if self._factor == 1:
            self._set_step(extent)
        else:
            self._set_bounds(extent)
        for op, position, number in changes:
            self._draft.set_number(op, position, number)
        self.form = offset_forms().affine
        wrong = [cut.op for cut, form in wanted.items() if self.form(cut.offset) != form]
        wrong += (op for op, holds in self.tests.items() if self._tests_first_trip(op) != holds)
        if wrong:
            raise self._draft.refusal(wrong[0], "has an operand whose new value cannot be derived")

    def _new_constants(self, ratio: Fraction) -> Iterator[tuple[Op, int, int]]:
        """The constants that count extents. `rescale` makes sure that these were the right ones."""
        distances = range(self.extent, self.tiles_per_trip * self.extent, self.extent)
        tails = [op for op in map(producer, self.tails) if op]
        for op in dict.fromkeys([*self._arithmetic, *tails]):
            slope = self.form(op.result).terms.get(self.counter)
            for position, form in enumerate(map(self.form, op.operands)):
                number = None if form.terms else form.constant
                if op.integer() is integers.MULTIPLY:
                    follows = slope == self._factor != 1 and number != 1
                else:
                    is_distance = slope == self._factor and number in distances
                    follows = op in tails or is_distance
                if number and follows:
                    yield op, position, int(number * ratio)

    def _whole(self, number: Fraction, extent: int) -> int:
        if number.denominator != 1:
            covered = "a stretch" if self.length is None else f"{self.length} elements"
            reason = f"goes over {covered}, which trips of {extent * self.tiles_per_trip}"
            raise self._draft.refusal(self.loop, f"{reason} would not cover exactly")
        return int(number)

    def _set_step(self, extent: int) -> None:
        step, distance = extent * self.tiles_per_trip, self._upper - self._lower
        if self.tails:
            for cut in self.cuts:
                size = size_operand(cut.axis)
                if size is None or cut.op.operands[size] not in self.tails:
                    raise self._draft.refusal(
                        cut.op, "is not cut short in the last trip, as others are"
                    )
        elif self.length is not None:
            self._whole(Fraction(self.length, step), extent)
            if self.length != distance.constant:
                raise self._draft.refusal(self.loop, "goes beyond its upper bound in its last trip")
        else:
            known, unit = integers_of_ir(), lcm(step, self._step)
            if not all(known.is_multiple(bound, unit) for bound in self.loop.operands[:_STEP]):
                reason = f"has bounds that are not known to be multiples of {unit}"
                raise self._draft.refusal(self.loop, reason)
        self._draft.set_number(self.loop, _STEP, step)

    def _set_bounds(self, extent: int) -> None:
        growth, loop = Fraction(self.extent, extent), self.loop
        if self._lower.terms or (self._upper.terms and self._step != 1):
            raise self._draft.refusal(loop, "has bounds that are known only at run time")
        lower = self._whole(self._lower.constant * growth, extent)
        self._draft.set_number(loop, _LOWER, lower)
        if self.length is None:
            self._draft.multiply(loop, _UPPER, self._whole(growth, extent))
        else:
            trips = self._whole(Fraction(self.length, extent * self.tiles_per_trip), extent)
            self._draft.set_number(loop, _UPPER, lower + trips * self._step)
