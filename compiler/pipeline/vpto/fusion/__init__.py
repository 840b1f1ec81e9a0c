"""Expands tile ops, and fuses their templates: `--enable-op-fusion`.

    sweeps      reads a template's loops and instructions
    groups      finds the sweeps that can share a loop, the loads that this saves, and dead stores
    crossing    moves flags and copies out of a group's way
    emission    writes a group's loop
    scopes      puts neighbouring loops in one vector scope
    memory      says what each op touches in UB, and what is read later

Each instruction still computes what it did, so the results are the same bit for bit.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from xdsl.ir import Block

from compiler.analysis.calls import CallGraph
from compiler.analysis.integers import integers_of_ir
from compiler.chip import Arch, Space
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Origin, functions, ops_in, owner
from compiler.dialect.types import space_of
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.cleanup.scopes import may_run_early
from compiler.pipeline.manager import Compilation, Observer
from compiler.pipeline.vpto.fusion import scopes
from compiler.pipeline.vpto.fusion.crossing import Crossing
from compiler.pipeline.vpto.fusion.emission import NestWriter
from compiler.pipeline.vpto.fusion.groups import Group, on_one_grid
from compiler.pipeline.vpto.fusion.memory import EVERYWHERE, Memory, Traffic, live_blocks, union
from compiler.pipeline.vpto.fusion.outcomes import Outcome
from compiler.pipeline.vpto.fusion.sweeps import Sweep, SweepReader, UnfusableError
from compiler.templates.selection import Template

_MOST_MEMBERS = 24  # of a group, and
_MOST_PASSED = 256  # the ops that it spans: these keep the cost linear


class _TileOps(Observer):
    def __init__(self) -> None:
        self.names: dict[Origin, str] = {}

    def selected(self, op: Op, template: Template) -> None:
        self.names[op.origin] = op.name


def run(module: Op, compilation: Compilation) -> None:
    """Only before tiles are folded is it known how far a pointer reaches, so that is done here."""
    tile_ops, arch = _TileOps(), compilation.arch
    watched = replace(compilation, observers=[*compilation.observers, tile_ops])
    watched.run(["pto-expand-tile-op"], module)
    memories = {each: Memory(each, arch, tile_ops.names) for each in functions(module)}
    compilation.run(["pto-fold-tile-buf-intrinsics", "canonicalize", "cse"], module)
    called = CallGraph(module).called
    for function, memory in memories.items():
        signature = function.attr("function_type")
        spaces = map(space_of, (*signature.inputs, *signature.outputs))
        shares_ub = function in called or Space.VEC in spaces
        fuser = _Fuser(function, memory, tile_ops.names, arch, shares_ub)
        for origin, outcome in fuser.run().items():
            for observer in compilation.observers:
                observer.fused(origin, outcome)


def _hoist_scalars(scope: Op) -> None:
    """Takes the pointers and extents that a template computes out of its scope."""
    inside = set(ops := scope.nested())
    for op in ops:
        is_scalar = op.spec.level != "vpto" or any(space_of(each.type) for each in op.results)
        if is_scalar and may_run_early(op) and inside.isdisjoint(map(owner, op.operands)):
            Builder.before(scope).move(op)
            inside.remove(op)


class _Candidate(NamedTuple):
    sweep: Sweep
    crossing: Crossing  # if it is the group's last member


class _Fuser:
    def __init__(
        self, function: Op, memory: Memory, names: Mapping[Origin, str], arch: Arch, shares_ub: bool
    ) -> None:
        """With `shares_ub`, a caller may read what the function leaves in UB."""
        self._memory, self._names, self._arch = memory, names, arch
        self._outcomes: dict[Origin, Outcome] = defaultdict(Outcome)
        made = [op for op in function.nested("pto.vecscope") if op.origin in names]
        for scope in made:
            _hoist_scalars(scope)
        integers = integers_of_ir()
        memory.note_copies(integers)
        self._sweeps: dict[Op, Sweep] = {}
        for scope in made:
            outcome = self._outcomes[scope.origin]
            try:
                self._sweeps[scope] = SweepReader(scope, integers, memory).read()
                memory.known[scope] = self._sweeps[scope].traffic
            except UnfusableError as reason:
                outcome.obstacle = str(reason)
        self._live = live_blocks(function, memory, EVERYWHERE if shares_ub else 0)
        self._traffic = {scope: memory.of(scope) for scope in made}
        self._held = {scope: [scope.origin] for scope in made}  # the tile ops in each scope

    def run(self) -> Mapping[Origin, Outcome]:
        for block in dict.fromkeys(scope.parent for scope in list(self._held)):
            assert block
            for group, crossing in list(self._groups(block)):
                self._rewrite(group, crossing)
            for run in list(scopes.neighbours(block, self._traffic, self._memory)):
                self._merge(run)
        return self._outcomes

    def _groups(self, block: Block) -> Iterator[tuple[Group, Crossing]]:
        """From each sweep that is left, the longest group that starts there."""
        ops, taken = ops_in(block), set[Op]()
        for position, op in enumerate(ops):
            if op not in self._sweeps or op in taken:
                continue
            candidates = self._candidates(ops[position : position + _MOST_PASSED])
            while candidates:
                last, crossing = candidates[-1]
                live = self._live.get(last.scope, EVERYWHERE) | crossing.behind.reads
                try:
                    group = Group([each.sweep for each in candidates], live)
                except UnfusableError as reason:
                    candidates.pop()
                    if candidates:
                        self._note_obstacle(last.scope, candidates[-1].sweep.scope, str(reason))
                else:
                    taken.update(sweep.scope for sweep in group.sweeps)
                    yield group, crossing
                    break

    def _candidates(self, ops: Sequence[Op]) -> list[_Candidate]:
        """The sweeps from the first op on that can be brought together, and have one grid."""
        first = self._sweeps[ops[0]]
        found = [_Candidate(first, crossing := Crossing(first.traffic))]
        for position, op in enumerate(ops[1:], 1):
            try:
                if not (sweep := self._sweeps.get(op)):
                    crossing = crossing.past(op, self._memory, self._arch)
                    continue
                if len(found) == _MOST_MEMBERS:
                    raise UnfusableError("the loop is long enough")
                on_one_grid([*(each.sweep for each in found), sweep])
                crossing = crossing.with_member(op, sweep.traffic)
                found.append(_Candidate(sweep, crossing))
            except UnfusableError as error:
                is_tile_op = not (sweep or op.spec.sync) and op.origin in self._names
                reason = f"`{self._names[op.origin]}` stands between them" if is_tile_op else error
                if following := next(filter(self._sweeps.__contains__, ops[position:]), None):
                    self._note_obstacle(following, found[-1].sweep.scope, str(reason))
                break
        return found

    def _note_obstacle(self, scope: Op, earlier: Op, reason: str) -> None:
        obstacle = f"it does not join the `{self._names[earlier.origin]}` before it: {reason}"
        self._outcomes[scope.origin].obstacle = obstacle

    def _rewrite(self, group: Group, crossing: Crossing) -> None:
        members = [sweep.scope for sweep in group.sweeps]
        origins = [member.origin for member in members]
        for position, sweep in enumerate(group.sweeps):
            outcome = self._outcomes[origins[position]]
            outcome.loop_mates = self._named([*origins[:position], *origins[position + 1 :]])
            outcome.is_stored = sweep in group.stored
            outcome.obstacle = "" if position else outcome.obstacle
        if len(members) == 1 and group.stored:
            return
        if group.stored:
            fused = NestWriter(group).write()
            remove_dead_code(fused)
            behind = Builder.after(fused)
            for op in crossing.deferred:
                behind.move(op)
            reads = union(load.touches for load in group.loads)
            writes = union(sweep.store.touches for sweep in group.stored)
            self._traffic[fused], self._held[fused] = Traffic(reads, writes), origins
        for member in members:
            member.remove()

    def _merge(self, run: Sequence[Op]) -> None:
        if len(run) == 1:
            return
        for scope in run:
            others = (each for other in run if other is not scope for each in self._held[other])
            names = self._named(list(others))
            for origin in self._held[scope]:
                self._outcomes[origin].scope_mates = names
        scopes.merge(run, self._traffic)

    def _named(self, origins: Sequence[Origin]) -> tuple[str, ...]:
        return tuple(self._names[origin] for origin in origins)
