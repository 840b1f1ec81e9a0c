"""What each op does to memory: on which pipe, through which operand, and to which bytes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from compiler.analysis.regions import Region, Regions
from compiler.chip import Arch, Pipe, Space
from compiler.dialect.ir import Op, Value, owner, symbols
from compiler.dialect.kinds import Effect
from compiler.dialect.tile.vector_unit import IdleScratch
from compiler.dialect.types import space_of

S, V, MTE2, MTE3 = Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3


class Access(NamedTuple):
    op: Op
    pipe: Pipe
    role: str  # the operand's name
    value: Value
    effect: Effect
    regions: tuple[Region, ...]  # it touches one of these

    @property
    def writes(self) -> bool:
        return Effect.WRITE in self.effect

    def overlaps(self, other: "Access") -> bool:
        return any(mine.overlaps(theirs) for mine in self.regions for theirs in other.regions)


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


# What each function does, by its module and name. The footprints of a module can share one.
Callees = dict[tuple[Op | None, str], list[Access]]


class Footprints:
    """The accesses of the ops in one function. Make a new one after changing its values."""

    def __init__(self, function: Op, arch: Arch, callees: Callees | None = None) -> None:
        self.regions = Regions(function, arch)
        self._arch = arch
        self._callees = {} if callees is None else callees

    def of(self, op: Op) -> list[Access]:
        """Those of the op itself, not of the ops inside it. A call has those of its callee."""
        if op.name == "func.call":
            return list(self._called(op))
        if op.spec.pipe is None and op.name not in _COLLECTIVES:
            return []
        steps, own = routine(op, self._arch), op.pipe(self._arch)
        idle = op.spec.fact(IdleScratch)
        found = []
        for role, value, effect in op.effects():
            if role == "tmp" and idle and idle.arch is self._arch:
                continue
            if op.name in ("pto.load_scalar", "pto.store_scalar"):
                regions = self.regions.element(value, op["offset"])
            else:
                regions = self.regions.of(value)
            for pipe in steps.pipes.get(role, (own,)) if steps else (own,):
                if pipe and regions:
                    found.append(Access(op, pipe, role, value, effect, regions))
        return found

    def within(self, op: Op) -> list[Access]:
        """Those of the op and of all ops inside it."""
        return [access for inner in (op, *op.nested()) for access in self.of(inner)]

    def _called(self, call: Op) -> Iterator[Access]:
        for access in self._of_callee(call):
            for region in access.regions:
                if region.root is None:
                    yield access._replace(op=call, regions=(region._replace(slot=None),))
                elif owner(region.root).name == "func.func":
                    passed = call.operands[getattr(region.root, "index", 0)]
                    places = (place._replace(is_exact=False) for place in self.regions.of(passed))
                    yield Access(call, access.pipe, "operands", passed, access.effect, (*places,))

    def _of_callee(self, call: Op) -> list[Access]:
        module, name = call.enclosing("builtin.module"), call.attr("callee")
        if (module, name) not in self._callees:
            self._callees[module, name] = []  # ends a recursion
            if module and (callee := symbols(module).get(name)):
                inside = Footprints(callee, self._arch, self._callees).within(callee)
                distinct = {(found.pipe, found.effect, found.regions): found for found in inside}
                self._callees[module, name] = list(distinct.values())
        return self._callees[module, name]
