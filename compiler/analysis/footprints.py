"""What each op does to memory: on which pipe, through which operand, and to which bytes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from compiler.analysis.calls import CallGraph
from compiler.analysis.regions import Region, Regions
from compiler.chip import FREEING_PIPES, Arch, Pipe, Space
from compiler.dialect.ir import Op, Value, owner
from compiler.dialect.kinds import Effect
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.dialect.tile.signatures import IdleScratch
from compiler.dialect.types import space_of

S, V, MTE2, MTE3 = Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3
# These may read and write all that they are given. Waiting on the scalar pipe holds up whichever
# pipes an unknown function uses.
_OPAQUE_CALLS = {"func.call": S, "pto.simt_launch": V}
_SCALAR_OPS = {"memref.load": S, "memref.store": S}


class Access(NamedTuple):
    op: Op
    pipe: Pipe
    role: str  # the operand's name
    value: Value
    effect: Effect
    regions: tuple[Region, ...]  # it touches one of these
    is_release: bool = False  # the pipe only lets another core write, once it has done its own work

    @property
    def writes(self) -> bool:
        return Effect.WRITE in self.effect


class Routine(NamedTuple):
    """An op that the library runs on several pipes, which it orders with flags of its own."""

    pipes: Mapping[str, tuple[Pipe, ...]]  # for each operand
    event_ids: int = 1  # it takes the first so many

    @property
    def all_pipes(self) -> set[Pipe]:
        return {pipe for used in self.pipes.values() for pipe in used}


_STAGED = {"src": (MTE2,), "dst": (MTE3,), "ping": (MTE2, MTE3), "pong": (MTE2, MTE3)}
_RECEIVED = dict.fromkeys(["recv_ping", "recv_pong"], (MTE2, V))
_COLLECTIVES = {
    "pto.comm.tput": Routine(_STAGED, 2),
    "pto.comm.tget": Routine(_STAGED, 2),
    "pto.comm.tgather": Routine(_STAGED | {"group": (MTE2,)}, 2),
    "pto.comm.tscatter": Routine(_STAGED | {"group": (MTE3,)}, 2),
    "pto.comm.tbroadcast": Routine(_STAGED | {"group": (MTE3,)}, 2),
    "pto.comm.treduce": Routine(
        _RECEIVED | {"group": (MTE2,), "acc": (MTE2, V, MTE3), "dst": (MTE3,)}, 3
    ),
}
_GATHER_BY_DMA = Routine({"idx": (S,), "scratch": (S, MTE2), "mem": (MTE2,), "dst": (MTE2,)})


def routine(op: Op, arch: Arch) -> Routine | None:
    if op.name == "pto.mgather":
        by_row = op.attr("coalesce") == "row"
        if space_of(op["dst"].type) is Space.MAT or (arch is Arch.A3 and by_row):
            return _GATHER_BY_DMA
        if arch is Arch.A3:
            return Routine(dict.fromkeys(["idx", "mem", "dst"], (S,)))
        if not by_row and op.tile("dst").valid == (1, 1):
            return Routine({"idx": (V,), "mem": (S,), "dst": (S,)})
    elif op.name == "pto.tscatter" and arch is Arch.A3 and op.has("indexes"):
        return Routine({"dst": (V, S), "src": (S,), "indexes": (S,)})
    elif op.name == "pto.tgather" and arch is Arch.A3 and op.has("cdst"):
        return Routine({"src": (V,), "tmp": (V, S), "dst": (V,), "cdst": (S,)})
    return _COLLECTIVES.get(op.name)


def live_effects(op: Op, arch: Arch) -> list[tuple[str, Value, Effect]]:
    """The op's declared effects, without the scratch that this arch leaves untouched."""
    is_idle = op.has("tmp") and IdleScratch(arch) in op.spec.facts
    return [effect for effect in op.effects() if not (is_idle and effect[0] == "tmp")]


class Footprints:
    """The accesses of the ops in one function. Make a new one after changing its values."""

    def __init__(self, function: Op, arch: Arch, called: Mapping[Op, list[Access]]) -> None:
        """`called` gives, for each call, the accesses of its callee where they are known."""
        self.regions = Regions(function, arch)
        self._arch = arch
        self._called = called
        holders = [function] if function.has(SIMT_ENTRY) else function.nested("pto.section.simt")
        self._on_threads = {op for holder in holders for op in holder.nested()}
        self._freed = _freed_tiles(function) if arch is Arch.A5 else {}

    def within(self, op: Op) -> list[Access]:
        """Those of the op and of all ops inside it. A call has those of its callee."""
        if not op.regions:
            return self._own(op)
        return [access for inner in (op, *op.nested()) for access in self._own(inner)]

    def _own(self, op: Op) -> list[Access]:
        if op in self._called:
            return list(self._of_call(op))
        if op.name in _OPAQUE_CALLS:
            return list(self._of_opaque_call(op))
        own = V if op in self._on_threads else op.pipe(self._arch) or _SCALAR_OPS.get(op.name)
        if own is None and op.name not in _COLLECTIVES:
            return []
        steps = routine(op, self._arch)
        found = []
        for role, value, effect in live_effects(op, self._arch):
            if op.name in ("pto.load_scalar", "pto.store_scalar"):
                regions = self.regions.element(value, op["offset"])
            else:
                regions = self.regions.of(value)
            for pipe in steps.pipes.get(role, (own,)) if steps else (own,):
                if pipe and regions:
                    found.append(Access(op, pipe, role, value, effect, regions))
        for tile in self._freed.get(op, ()):
            pipe, regions = FREEING_PIPES[tile.type.space], self.regions.of(tile)
            found.append(Access(op, pipe, "entry", tile, Effect.WRITE, regions, is_release=True))
        return found

    def _of_call(self, call: Op) -> Iterator[Access]:
        for access in self._called[call]:
            for region in access.regions:
                if region.root is None:
                    yield access._replace(op=call, regions=(region._replace(slot=None),))
                elif owner(region.root).name == "func.func":
                    passed = call.operands[getattr(region.root, "index", 0)]
                    yield self._through(call, passed, access.pipe, access.effect)

    def _of_opaque_call(self, call: Op) -> Iterator[Access]:
        pipe = V if call in self._on_threads else _OPAQUE_CALLS[call.name]
        for passed in call.operands:
            if space_of(passed.type):
                yield self._through(call, passed, pipe, Effect.READ | Effect.WRITE)

    def _through(self, call: Op, passed: Value, pipe: Pipe, effect: Effect) -> Access:
        places = tuple(place._replace(is_exact=False) for place in self.regions.of(passed))
        return Access(call, pipe, "operands", passed, effect, places)


def _freed_tiles(function: Op) -> dict[Op, list[Value]]:
    """What each `pto.tfree` may hand back: the last tiles popped, at most one for each slot."""
    popped: dict[Value, list[Value]] = defaultdict(list)
    freed = {}
    for op in function.nested("pto.tpop", "pto.tfree"):
        queue = op["pipe_handle"]
        if op.name == "pto.tfree":
            freed[op] = popped[queue][-(owner(queue).attr("slot_num") or 1) :]
        elif space_of(op["tile"].type) in FREEING_PIPES:
            popped[queue].append(op["tile"])
    return freed


def footprints_by_function(calls: CallGraph, arch: Arch) -> Iterator[tuple[Op, Footprints]]:
    """Callees come before their callers. What SIMT threads run has no pipes, and is left out."""
    distinct: dict[Op, list[Access]] = {}
    for function in calls.callees_first():
        known = (call for call in calls.calls[function] if calls.callee.get(call) in distinct)
        called = {call: distinct[calls.callee[call]] for call in known}
        footprints = Footprints(function, arch, called)
        if function in calls.called:
            accesses = footprints.within(function)
            distinct[function] = list({(a.pipe, a.effect, a.regions): a for a in accesses}.values())
        if not function.has(SIMT_ENTRY):
            yield function, footprints
