"""Shows that a loop computes the same when the axis that it sweeps is cut into other tiles.

That holds if each element along the axis is treated alike, whichever trip it falls into. So all
that leaves a trip must be a window that is stored, or a term that joins a running sum, maximum or
minimum. A sum of floats is then added up in another order, and may round differently.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from itertools import combinations
from operator import add
from typing import NamedTuple, cast

from xdsl.ir import Block

from compiler.analysis.dominance import post_order
from compiler.analysis.value_flow import window_of
from compiler.dialect.interfaces.flow import IfElse
from compiler.dialect.interfaces.indexing import Combines
from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.interfaces.views import Slices
from compiler.dialect.ir import Op, Value, owner, position_of, producer, resized_by, users
from compiler.dialect.kinds import Effect
from compiler.dialect.routines import Copies
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.integers.affine import Affine
from pto_ls.analysis.refactorings.axes import Axes, Axis, Cut
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.parts import Counters, Parts, evaluated
from pto_ls.analysis.refactorings.sweeps import Sweep
from pto_ls.analysis.refactorings.tile_flow import Handover, TileFlow, is_tile, roots_of
from pto_ls.analysis.views.flags import is_flag_or_barrier

_MOST_DEPTH = 5  # of the arithmetic that is compared


def written_roles(op: Op) -> set[str]:
    return {role for role, _, effect in op.effects() if effect.writes}


def swept_roles(op: Op, axes: Axes, swept: Set[Axis]) -> set[str]:
    """The operands of an op that have one of the swept axes."""
    operands = (pair for pairs in axes.indices.get(op, {}).values() for pair in pairs)
    return {role for role, axis in operands if axis in swept}


class _Input(NamedTuple):
    """A window that a result is computed from, and how far into it the elements are taken."""

    cut: Cut
    inside: Affine[Value]


class _Work(NamedTuple):
    """What is done to a stretch of the axis. Equal ones do the same."""

    recipe: int
    distances: tuple[int, ...]  # of its inputs from the first
    total: frozenset[Op]  # that it adds to
    regions: tuple[Block | None, ...]  # that decide how often it runs
    extent: int


class _Run(NamedTuple):
    """One execution of an op in a trip."""

    start: int  # of its stretch of the axis
    op: Op
    insides: list[int]  # how far into the window of each input that is


class Regrouping:
    def __init__(
        self, draft: Draft, flow: TileFlow, axes: Axes, swept: Set[Axis], sweep: Sweep, parts: Parts
    ) -> None:
        self._draft, self._flow, self._axes, self._sweep = draft, flow, axes, sweep
        self._swept, self._parts = swept, parts
        self._ops = dict.fromkeys(op for op in sweep.loop.nested() if op in flow.reached)
        self._roles = {op: swept_roles(op, axes, swept) for op in self._ops}
        self._cuts: dict[Op, Cut] = {cut.op: cut for cut in sweep.cuts}
        self._reductions = [
            op for op, roles in self._roles.items() if roles and not roles & written_roles(op)
        ]
        self._running: dict[Op, str] = {}  # each op that accumulates, and its operand for the total
        self._accumulator: dict[Op, Op] = {}  # of each reduction
        self._starts: list[Op] = []  # the reductions that start a total in the first trip
        self._recipes: dict[Op, tuple[int, tuple[_Input, ...]]] = {}
        self._numbers: dict[Hashable, int] = {}

    def places(self) -> dict[Cut, int]:
        """Which tile of a trip each cut belongs to. Refuses a loop that cannot be regrouped."""
        stores = self._stores()
        for reduction in self._reductions:
            self._find_accumulator(reduction)
        self._check_totals()
        places = self._places_among([*stores, *self._reductions])
        self._check_global_memory(places)
        return places

    def _stores(self) -> list[Op]:
        """The ops that write global memory. Refuses any other effect that outlasts a trip."""
        stores = []
        for op in self._ops:
            outer = {role for role, value, _ in op.effects() if not is_tile(value)}
            if outer & written_roles(op) & self._roles[op]:
                stores.append(op)
            elif outer & written_roles(op) or not _is_repeatable(op):
                raise self._draft.refusal(op, "would run another number of times")
        return stores

    def _readers(self, op: Op) -> list[Handover]:
        """Where an op's result goes, through any copies in the loop."""
        passing = post_order(op, self._copies_of)
        reads = (each for writer in passing for each in self._flow.out_of[writer])
        return [each for each in reads if each.reader not in passing[:-1]]

    def _copies_of(self, op: Op) -> list[Op]:
        readers = (each.reader for each in self._flow.out_of[op])
        return [r for r in readers if r in self._ops and self._is_plain_copy(r)]

    def _is_plain_copy(self, op: Op) -> bool:
        return op.spec.has_fact(Copies) and op["src"].type == op["dst"].type

    def _addend(self, op: Op) -> str | None:
        indexing = op.indexing(self._draft.arch)
        return next(iter(indexing.addends), None) if indexing else None

    def _find_accumulator(self, reduction: Op) -> None:
        if addend := self._addend(reduction):
            self._running[reduction], self._accumulator[reduction] = addend, reduction
            return
        if not self._runs(reduction, is_first=False):
            self._starts.append(reduction)
            return
        combines, reads = reduction.spec.fact(Combines), self._readers(reduction)
        if combines and len(reads) == 1 and not reads[0].write.carried_by:
            _, joiner, role, _ = reads[0]
            others = {each.role for each in self._flow.into[joiner]} - {role}
            is_alike = joiner.spec.fact(Combines) == combines and joiner.parent is reduction.parent
            if is_alike and len(others) == 1 and joiner not in self._running:
                self._running[joiner], self._accumulator[reduction] = others.pop(), joiner
                return
        reason = "reduces along the axis, and its result does not just join a running total"
        raise self._draft.refusal(reduction, reason)

    def _total_of(self, op: Op) -> frozenset[Op]:
        """The ops that go on adding to a result in later trips."""
        found = post_order(op, self._next_accumulators)
        return frozenset(a for a in found if a in self._running and self._runs(a, is_first=False))

    def _next_accumulators(self, op: Op) -> list[Op]:
        return [each.reader for each in self._readers(op) if each.reader in self._running]

    def _check_totals(self) -> None:
        """Only totals pass between trips or leave the loop, and nothing else in it sees one."""
        refusal, loop = self._draft.refusal, self._sweep.loop
        makers = [*self._running, *self._starts]
        totals = {op for maker in makers for op in post_order(maker, self._copies_of)}
        for maker in makers:
            inside = [each for each in self._readers(maker) if each.reader in self._ops]
            for _, reader, role, _ in inside:
                is_alike = maker in self._starts or reader.spec is maker.spec
                if self._running.get(reader) != role or not is_alike:
                    raise refusal(reader, "reads a total before the loop has finished it")
            if not inside:
                raise refusal(maker, "does not add to the result of the trip before")
        for op in self._ops:
            for write, reader, _, _ in self._flow.out_of[op] if op not in totals else ():
                if write.carried_by is loop or reader not in self._ops:
                    raise refusal(reader, "reads what one trip of the loop has left")
            guarded = next((inner for inner, test in self._branches_around(op) if test), None)
            for each in self._flow.out_of[op] if guarded and op not in totals else ():
                if guarded and guarded.parent and not guarded.parent.is_ancestor(each.reader):
                    raise refusal(op, "runs only in some trips")
            for write, _, role, _ in self._flow.into[op]:
                if self._running.get(op) == role and write.op in self._ops.keys() - totals:
                    raise refusal(write.op, "starts a total anew inside the loop")

    def _recipe(self, op: Op) -> tuple[int, tuple[_Input, ...]]:
        """A number that is equal for ops which compute the same from their inputs, and those."""
        if op not in self._recipes:
            self._recipes[op] = -len(self._recipes) - 1, ()  # it stays unique if it is in a cycle
            inputs = [_Input(self._cuts[op], Affine())] if op in self._cuts else []
            unread = {r for r, value, e in op.effects() if is_tile(value) and not e.reads}
            ingredients = [
                self._ingredient(op, role, position, inputs)
                for role in op.spec.operands
                if role not in unread and role != self._running.get(op)
                for position in range(*op.layout[role][1:])
            ]
            if part := self._parts.cuts.get(op):
                inputs = [_Input(cut, inside + self._parts.offset(part)) for cut, inside in inputs]
            if op in self._starts or self._addend(op):
                action: Hashable = op.spec.family  # starting a total counts as adding to it
            else:
                touched = ((v.type, self._valid_extents(v)) for _, v, _ in op.effects())
                action = op.name, *op.result_types, *touched
            recipe = action, frozenset(op.attributes.items()), *ingredients
            number = self._numbers.setdefault(recipe, len(self._numbers))
            self._recipes[op] = number, tuple(dict.fromkeys(inputs))
        return self._recipes[op]

    def _ingredient(self, op: Op, role: str, position: int, inputs: list[_Input]) -> Hashable:
        def recipe_of(maker: Op) -> Hashable:
            if maker not in self._ops:
                return maker
            number, own = self._recipe(maker)
            inputs.extend(own)
            return number

        value = op.operands[position]
        if is_integer(value.type):
            cut = self._cuts.get(op) or self._parts.cuts.get(op)
            form = self._sweep.form(value)
            if cut and position == cut.position:
                return self._spelled(Affine(0, form.terms)) if op in self._cuts else None
            return self._spelled(form)
        maker = owner(value)
        is_made_here = maker in self._ops and not maker.regions and not maker.spec.allocates_tile
        made = recipe_of(maker) if is_made_here else None
        if not is_tile(value):
            return (made, position_of(value)) if is_made_here else value
        writers = dict.fromkeys(e.write.op for e in self._flow.into[op] if e.role == role)
        in_order = sorted(writers, key=lambda writer: writer.origin.span)
        return value.type, made, tuple(map(recipe_of, in_order)) or value

    def _spelled(self, form: Affine[Value], depth: int = _MOST_DEPTH) -> Hashable:
        """A key that is equal for integers which are computed alike, as in the copies of a body."""

        def key(atom: Value) -> Hashable:
            if not (op := producer(atom)) or not op.is_mergeable or not depth:
                return atom
            operands = (self._spelled(self._sweep.form(each), depth - 1) for each in op.operands)
            return (
                op.name,
                position_of(atom),
                atom.type,
                frozenset(op.attributes.items()),
                *operands,
            )

        return form.constant, frozenset(Counter((key(a), n) for a, n in form.terms.items()).items())

    def _valid_extents(self, tile: Value) -> Hashable:
        sizers = (owner(tile), *filter(resized_by, users(tile)))
        given = (value for op in sizers for role in VALID_OPERANDS for value in op.all(role))
        return tuple(self._spelled(self._sweep.form(value)) for value in given)

    def _branches_around(self, op: Op) -> Iterator[tuple[Op, Op | None]]:
        """The op and those around it in the loop, each with any counter's test that guards it."""
        for inner in (op, *op.ancestors()):
            if (outer := cast(Op, inner.parent_op())) not in self._ops:
                return
            test = producer(outer.operands[0]) if isinstance(outer.spec.flow, IfElse) else None
            if outer not in self._parts.loops:
                yield (
                    inner,
                    test if test in self._sweep.tests or test in self._parts.tests else None,
                )

    def _runs(self, op: Op, *, is_first: bool) -> list[Counters]:
        """The inner counters with which the op runs, in the first trip or in a later one."""

        def holds(test: Op, counters: Counters) -> bool:
            if test in self._parts.tests:
                return self._parts.holds(test, counters)
            return is_first and self._sweep.tests[test]

        guards = [
            (test, inner.parent is next(inner.ancestors()).body)
            for inner, test in self._branches_around(op)
            if test
        ]
        trips = self._parts.trips_around(op)
        return [each for each in trips if all(holds(test, each) == way for test, way in guards)]

    def _places_among(self, sinks: list[Op]) -> dict[Cut, int]:
        """Every trip must do each piece of work once on each stretch of the axis that it covers."""
        sweep, places = self._sweep, dict[Cut, int]()
        first_trip, later = (self._work_of(sinks, is_first) for is_first in (True, False))
        for work, runs in (*later.items(), *first_trip.items()):
            starts = sorted(start for start, _, _ in runs)
            wanted = range(starts[0], starts[0] + sweep.tiles_per_trip * sweep.extent, work.extent)
            others = (
                sorted(start for start, _, _ in trip.get(work, ())) for trip in (first_trip, later)
            )
            if any(each != list(wanted) for each in others):
                raise self._draft.refusal(runs[0][1], "does not treat the whole axis alike")
            for start, sink, insides in runs:
                if sink in self._starts and (start != starts[0] or sink is not runs[0][1]):
                    raise self._draft.refusal(sink, "starts a total in the middle of a trip")
                for (cut, _), inside in zip(self._recipe(sink)[1], insides, strict=True):
                    place, rest = divmod(start - starts[0] - inside, sweep.extent)
                    if rest or places.setdefault(cut, place) != place:
                        raise self._draft.refusal(cut.op, "serves two stretches of the axis")
        return places

    def _work_of(self, sinks: list[Op], is_first: bool) -> dict[_Work, list[_Run]]:
        found: dict[_Work, list[_Run]] = defaultdict(list)
        for sink in sinks:
            recipe, inputs = self._recipe(sink)
            total = self._total_of(self._accumulator.get(sink, sink))
            regions = tuple(op.parent for op, test in self._branches_around(sink) if not test)
            axes = (axis for pairs in self._axes.indices[sink].values() for _, axis in pairs)
            extent = self._axes.extent(next(axis for axis in axes if axis in self._swept))
            for counters in self._runs(sink, is_first=is_first):
                forms = [evaluated(inside, counters) for _, inside in inputs]
                if not extent or not forms or any(form.terms for form in forms):
                    raise self._draft.refusal(sink, "works on no known stretch of the axis")
                insides = [form.constant for form in forms]
                windows = (self._sweep.form(cut.offset).constant for cut, _ in inputs)
                starts = list(map(add, windows, insides))
                distances = tuple(start - starts[0] for start in starts)
                work = _Work(recipe, distances, total, regions, extent)
                found[work].append(_Run(starts[0], sink, insides))
        return found

    def _check_global_memory(self, places: Mapping[Cut, int]) -> None:
        """No trip may touch what another one stores."""
        accesses: dict[Value, list[tuple[Op, Value, Effect]]] = defaultdict(list)
        for op in self._ops:
            for _, value, effect in op.effects():
                for root in () if is_tile(value) else roots_of(value):
                    accesses[root].append((op, value, effect))
        for found in accesses.values():
            for (_, first, one), (op, second, other) in combinations(found, 2):
                if (one | other).writes and not self._keep_their_order(first, second, places):
                    raise self._draft.refusal(
                        op, "may touch global memory that another trip writes"
                    )

    def _keep_their_order(self, first: Value, second: Value, places: Mapping[Cut, int]) -> bool:
        """Whether two windows of a tensor meet only at the same place along the axis, if ever."""
        a, b, sweep = window_of(first), window_of(second), self._sweep
        if a not in self._cuts or b not in self._cuts or a.operands[0] is not b.operands[0]:
            return False
        axis = self._cuts[a].axis.number
        if axis != self._cuts[b].axis.number:
            return False
        gaps = [
            sweep.form(x) - sweep.form(y) for x, y in zip(_offsets(a), _offsets(b), strict=True)
        ]
        for number, gap in enumerate(gaps):
            extents = [self._axes.extent(Axis(window, number)) for window in (first, second)]
            reach = sweep.length if number == axis else extents[gap.constant > 0]
            if not gap.terms and reach is not None and abs(gap.constant) >= reach:
                return True
        shift = places.get(self._cuts[a], 0) - places.get(self._cuts[b], 0)
        return gaps[axis] == Affine(shift * sweep.extent)


def _offsets(window: Op) -> Sequence[Value]:
    view = window.spec.view
    assert isinstance(view, Slices)
    return window.all(view.offsets)


def _is_repeatable(op: Op) -> bool:
    """Whether the op does nothing but compute, read, write its operands and order the pipes."""
    spec = op.spec
    if spec.is_call or spec.sync:
        return is_flag_or_barrier(op)
    is_structure = bool(spec.flow or spec.view) or spec.is_terminator
    return spec.is_pure or is_structure or op.is_plain_load or bool(written_roles(op))
