"""Synchronisation. A core's pipes run in program order here, so only other cores make it wait."""

from collections.abc import Hashable
from typing import Any

from compiler.chip import CROSS_CORE_FLAGS, Arch, Pipe
from compiler.dialect.ir import Op
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS
from compiler.simulator.machine.cores import CUBE, Core, Task
from compiler.simulator.machine.decoding import Action, action, executes

Member = tuple[int, str, int]  # block, kind of core, number within the block
_ALL_BLOCKS, _VECTOR_CORES, _OTHER_KIND = range(3)  # the values of `ffts_mode`


def _pipe(op: Op, *names: str) -> Pipe | None:
    """The pipe that the first present attribute names, itself or by a class of op."""
    name = next(op.attr(name) for name in names if op.has(name))
    return PIPE_OF_OP_CLASS.get(name) or (Pipe(name) if name in list(Pipe) else None)


@executes("pto.set_flag", "pto.set_flag_dyn", "pto.record_event")
@executes("pto.wait_flag", "pto.wait_flag_dyn", "pto.wait_event")
def _flag(op: Op) -> Action:
    source, target = _pipe(op, "src_pipe", "src_op"), _pipe(op, "dst_pipe", "dst_op")
    verb, pipe = ("wait", target) if "wait" in op.name else ("set", source)
    fixed = int((op.attr("event_id") or "0").removeprefix("EVENT_ID"))
    return lambda core, event_id=None: core.sync(
        verb, (core, source, target, fixed if event_id is None else event_id), pipe
    )


@executes("pto.barrier", "pto.barrier_sync")
def _barrier(op: Op) -> Action:
    pipe = _pipe(op, "pipe", "op_type")
    return lambda core: core.sync("barrier", None, pipe)


@action("pto.tsync", "pto.fence.barrier_all")
def _fence(core: Core) -> None:
    core.sync("barrier", None, Pipe.ALL)


@action("pto.set_ffts", "pto.cmo.cacheinvalid")
def _no_effect() -> None:
    """The simulated chip has no caches, and keeps its flags itself."""


@executes("pto.get_buf", "pto.get_buf_dyn", "pto.rls_buf", "pto.rls_buf_dyn")
def _buffer_lock(op: Op) -> Action:
    verb, pipe = "acquire" if "get" in op.name else "release", _pipe(op, "op_type")
    fixed = op.attr("buf_id")
    return lambda core, buf_id=None: core.sync(
        verb, (core, fixed if buf_id is None else buf_id), pipe
    )


def _member(core: Core) -> Member:
    return core.block.index, core.kind, core.subblock


def _members(core: Core, blocks: range | list[int]) -> list[Member]:
    kinds = core.launch.kinds
    return [(b, kind, kinds[:i].count(kind)) for b in blocks for i, kind in enumerate(kinds)]


def _partners(core: Core, mode: int) -> list[Member]:
    """The cores that a signal of this mode goes to, and comes from."""
    blocks = range(core.launch.settings.blocks) if mode == _ALL_BLOCKS else [core.block.index]
    return [m for m in _members(core, blocks) if (m[1] == core.kind) != (mode == _OTHER_KIND)]


def _send(core: Core, flag: Hashable, receivers: list[Member], pipe: Pipe | None) -> None:
    for receiver in receivers:
        core.signal((flag, _member(core), receiver), pipe)


def _collect(core: Core, flag: Hashable, senders: list[Member], pipe: Pipe | None) -> Task:
    for sender in senders:
        reason = f"{flag} from the {sender[1]} core"
        yield from core.receive((flag, sender, _member(core)), reason, pipe)


@executes("pto.sync.set", "pto.set_cross_block", "pto.set_intra_block")
@executes("pto.sync.wait", "pto.wait_cross_block", "pto.wait_intra_block")
def _core_flag(op: Op) -> Action:
    pipe, stated = _pipe(op, "pipe"), op.attr("ffts_mode")
    mode = _ALL_BLOCKS if "cross" in op.name else _OTHER_KIND if stated is None else stated

    def route(core: Core, given: int | None) -> tuple[str, list[Member]]:
        number = op.attr("event_id") if given is None else given
        partners = _partners(core, mode)
        if "intra" in op.name and core.arch is Arch.A5 and core.kind == CUBE:
            # The cube core has a set of flags for each vector core.
            partners = [m for m in partners if m[2] == number // CROSS_CORE_FLAGS]
        return f"flag {number % CROSS_CORE_FLAGS}", partners

    def send(core: Core, event_id_dyn: int | None) -> None:
        flag, partners = route(core, event_id_dyn)
        core.state(_Modes)[flag] = mode
        _send(core, flag, partners, pipe)

    def collect(core: Core, event_id_dyn: int | None) -> Task:
        flag, partners = route(core, event_id_dyn)
        if op.name == "pto.sync.wait" and stated is None:
            partners = _partners(core, core.state(_Modes).get(flag, mode))
        yield from _collect(core, flag, partners, pipe)

    return collect if "wait" in op.name else send


class _Modes(dict[str, int]):
    """The mode in which a core last set each flag: a wait need not repeat it."""


@executes("pto.syncall")
def _syncall(op: Op) -> Action:
    is_mixed = op.attr("core_type") == "mix"

    def meet(core: Core, used_cores: Any) -> Task:
        everyone = _members(core, range(core.launch.settings.blocks))
        group = [m for m in everyone if is_mixed or m[1] == core.kind][: used_cores or None]
        if _member(core) in group:
            _send(core, "the barrier", group, Pipe.ALL)
            yield from _collect(core, "the barrier", group, Pipe.ALL)

    return meet
