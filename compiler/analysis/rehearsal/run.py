"""Runs a function on what is known before it is launched: constants, and chosen trips of loops.

Ranges say what a value may be. This says what it is, on a trip and a path that really occur, so
that a warning can give a witness. No data is computed; only integers, tiles and views.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from xdsl.ir import Block

from compiler.analysis.integers import result_of, trip_count
from compiler.analysis.rehearsal.moments import Moment, Trip, handed_on_in
from compiler.analysis.rehearsal.tiles import MAKERS, Tile
from compiler.chip import Arch
from compiler.dialect.ir import Op, Value, block_of, ops_in, producer, terminator
from compiler.dialect.kinds import Effect
from compiler.dialect.types import TileType

# How often an op may be run: a small function gets about `_STEPS` steps, and the cost stays linear.
_LEAST_REPEATS, _MOST_REPEATS, _STEPS = 6, 64, 2000
_RUN_ONCE = ("pto.section.cube", "pto.section.vector", "pto.fusion_region", "pto.vecscope")
_CHANGED_OPERAND = {"pto.set_validshape": "source", "pto.tassign": "tile", "pto.tpop": "tile"}


class Touch(NamedTuple):
    """A tile that an op reads or writes."""

    role: str
    value: Value
    effect: Effect
    tile: Tile | None


class Step(NamedTuple):
    """One execution of an op. For an op with regions: some executions inside were left out."""

    op: Op
    moment: Moment
    known: dict[Value, Any]  # its operands, and the tile or view that it makes
    touches: Sequence[Touch] = ()

    def at(self, name: str) -> Any:
        """The int, `Tile` or `View` that the operand or result of that name is, or None."""
        value = self.op.get(name)
        return value and self.known.get(value)


class Rehearsal:
    def __init__(self, function: Op, arch: Arch) -> None:
        self.steps: list[Step] = []  # in the order of the run, but for arithmetic
        self.distinct: list[Step] = []  # without those that repeat their op's step before
        self._arch = arch
        self._known: dict[Any, Any] = {}
        self._blocks: dict[Block, list[tuple[Op, tuple[Value, ...]]]] = {}
        self._latest: dict[Op, tuple[list[Any], Step | None]] = {}
        ops = function.nested()
        self._changers_in: dict[Op, list[Op]] = defaultdict(list)
        for changer in (op for op in ops if op.name in _CHANGED_OPERAND):
            for around in changer.ancestors():
                self._changers_in[around].append(changer)
        if not any(op.name in MAKERS for op in ops):
            return
        repeats = min(max(_STEPS // len(ops), _LEAST_REPEATS), _MOST_REPEATS)
        if function.body.next_block:
            self._run_unknown(function, Moment(), repeats)
        else:
            self._run(function.body, Moment(), repeats)

    @cached_property
    def touches(self) -> list[tuple[Step, Touch, Tile]]:
        """Those of the distinct steps, where the tile is known."""
        return [(step, t, t.tile) for step in self.distinct for t in step.touches if t.tile]

    def _run(self, block: Block, moment: Moment, repeats: int) -> list[Any]:
        """Gives what the block hands on."""
        if block not in self._blocks:
            self._blocks[block] = [(op, tuple(op.operands)) for op in ops_in(block)]
        known = self._known
        inputs: list[Any] = []
        for op, operands in self._blocks[block]:
            inputs = [known.get(operand) for operand in operands]
            if op.regions:
                results = self._run_regions(op, inputs, moment, repeats)
                known.update({r: results[r.index] if results else None for r in op.results})
            elif op.name.startswith("arith."):
                if op not in self._latest or self._latest[op][0] != inputs:
                    known[op.results[0]] = result_of(op, inputs)
                    self._latest[op] = inputs, None
            elif not op.spec.is_terminator:
                self._run_op(op, operands, inputs, moment)
        return inputs

    def _run_op(self, op: Op, operands: Sequence[Value], inputs: list[Any], moment: Moment) -> None:
        before, step = self._latest.get(op, (None, None))
        if step is None or before != inputs:
            step = self._step(op, dict(zip(operands, inputs, strict=True)), moment)
            self._latest[op] = inputs, step
            self.distinct.append(step)
        self.steps.append(Step(op, moment, step.known, step.touches))
        if op.name in MAKERS:
            self._known[op.result] = step.known[op.result]
        if op.name in _CHANGED_OPERAND:
            self._change(op, step)

    def _step(self, op: Op, known: dict[Value, Any], moment: Moment) -> Step:
        if make := MAKERS.get(op.name):
            known[op.result] = make(op, known, self._arch)
        if make or op.name.endswith("_validshape"):
            return Step(op, moment, known)
        touches = [
            # `pto.tprint` is declared to write only so that it is ordered against readers.
            Touch(role, value, Effect.READ if op.name == "pto.tprint" else effect, known[value])
            for role, value, effect in op.effects(self._arch)
            if isinstance(value.type, TileType)
        ]
        return Step(op, moment, known, touches)

    def _change(self, op: Op, step: Step) -> None:
        value = op[_CHANGED_OPERAND[op.name]]
        tile = self._known.get(value)
        if op.name == "pto.set_validshape" and tile:
            valid = step.at("valid_row"), step.at("valid_col")
            self._known[value] = replace(tile, valid=valid, sized_by=op)
        else:
            self._known[value] = step.at("result")

    def _forget_changes(self, op: Op) -> None:
        """The ops inside may or may not have run."""
        for inner in self._changers_in.get(op, ()):
            value = inner[_CHANGED_OPERAND[inner.name]]
            tile = self._known.get(value)
            stays = tile and inner.name == "pto.set_validshape"
            self._known[value] = replace(tile, valid=(None, None)) if tile and stays else None

    def _leave_out(self, op: Op, moment: Moment) -> None:
        self.steps.append(Step(op, moment, {}))
        self._forget_changes(op)

    def _run_regions(self, op: Op, inputs: list[Any], moment: Moment, repeats: int) -> list[Any]:
        """Gives its results, or nothing if they are unknown."""
        if op.name == "scf.for":
            return self._run_loop(op, inputs, moment, repeats)
        if op.name == "scf.if":
            return self._run_branch(op, inputs[0], moment, repeats)
        if op.name in _RUN_ONCE and op.regions[0].first_block:
            return self._run(op.body, moment, repeats)
        self._run_unknown(op, moment, repeats)
        return []

    def _run_unknown(self, op: Op, moment: Moment, repeats: int) -> None:
        """Its blocks may run in any order, and any number of times."""
        deciders = (*op.operands, *handed_on_in(op))
        self._leave_out(op, moment)
        for region in op.regions:
            for block in region.blocks:
                self._run(block, moment.guessing(*deciders), repeats)
                self._forget_changes(op)

    def _run_branch(self, op: Op, holds: int | None, moment: Moment, repeats: int) -> list[Any]:
        arms = [region.first_block for region in op.regions]
        if holds is not None:
            taken = arms[not holds]
            return self._run(taken, moment, repeats) if taken else []
        for arm in filter(None, arms):
            self._run(arm, moment.guessing(*op.operands), repeats)
            self._forget_changes(op)
        return []

    def _run_loop(self, loop: Op, inputs: list[Any], moment: Moment, repeats: int) -> list[Any]:
        lower, upper, step, *carried = inputs
        is_counted = lower is not None and step is not None and step > 0
        total = trip_count(lower, upper, step) if is_counted and upper is not None else None
        chosen, done = _chosen_trips(total, repeats), 0
        inside = moment if total is not None else moment.guessing(*loop.operands[:3])
        for number in chosen:
            if number > done:
                self._leave_out(loop, moment)
                carried = list(self._advanced(loop, carried, number - done))
            if number and total is None:
                inside = inside.guessing(loop.body.args[0])
            counter = lower + number * step if is_counted else None
            self._known.update(zip(loop.body.args, (counter, *carried), strict=True))
            now = inside._replace(trips=(*moment.trips, Trip(loop, number, total, counter)))
            carried, done = self._run(loop.body, now, repeats // len(chosen)), number + 1
        if done == total:
            return carried
        self._leave_out(loop, moment)
        return []

    def _advanced(self, loop: Op, carried: list[Any], trips: int) -> Iterator[Any]:
        """The carried values so many trips later, where each trip adds the same amount or none."""
        ends = terminator(loop.body).operands
        for argument, end, now in zip(loop.body.args[1:], ends, carried, strict=True):
            change = producer(end, "arith.addi", "arith.subi")
            if not change or argument is not change["lhs"] or _varies_in(loop, change["rhs"]):
                yield now if end is argument else None
            elif now is None or (amount := self._known.get(change["rhs"])) is None:
                yield None
            else:
                yield result_of(change, [now, trips * amount])


def _varies_in(loop: Op, value: Value) -> bool:
    return block_of(value) is loop.body and not producer(value, "arith.constant")


def _chosen_trips(total: int | None, most: int) -> list[int]:
    """Extents go wrong at the ends of a loop, and what one trip leaves is seen on the next."""
    wanted = [0, 1] if total is None else [0, total - 1, 1][:total]
    return sorted(wanted[: max(most, 1)])
