"""Synchronisation. A core's pipes run in program order here, so only other cores make it wait."""

from collections.abc import Iterable
from typing import NamedTuple

from compiler.chip import Pipe
from compiler.dialect.ir import Op
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import CUBE, Core, Task
from compiler.simulator.machine.decoding import Action, action, executes

_ALL_BLOCKS, _VECTOR_CORES, _OTHER_KIND = range(3)  # the values of `ffts_mode`


def _pipe(op: Op, *names: str) -> Pipe | None:
    """The pipe that the first present attribute names, itself or by a class of op."""
    name = next(op.attr(name) for name in names if op.has(name))
    return PIPE_OF_OP_CLASS.get(name) or (Pipe(name) if name in list(Pipe) else None)


@executes("pto.set_flag", "pto.set_flag_dyn", "pto.record_event")
@executes("pto.wait_flag", "pto.wait_flag_dyn", "pto.wait_event")
def _flag(op: Op) -> Action:
    source, target = _pipe(op, "src_pipe", "src_op"), _pipe(op, "dst_pipe", "dst_op")
    fixed, waits = int((op.attr("event_id") or "0").removeprefix("EVENT_ID")), "wait" in op.name

    def announce(core: Core, event_id: int | None = None) -> None:
        if event_id is not None and not 0 <= event_id < core.arch.event_ids:
            known = f"{core.arch.label} has 0 to {core.arch.event_ids - 1}"
            raise Fault("invalid-value", f"the event id is {event_id}, but {known}")
        if source and target:
            tell = core.observer.wait_flag if waits else core.observer.set_flag
            tell(core, source, target, fixed if event_id is None else event_id)

    return announce


@executes("pto.barrier", "pto.barrier_sync")
def _barrier(op: Op) -> Action:
    pipe = _pipe(op, "pipe", "op_type")
    return lambda core: pipe and core.observer.barrier(core, pipe)


@action("pto.tsync", "pto.fence.barrier_all")
def _fence(core: Core) -> None:
    core.observer.barrier(core, Pipe.ALL)


@action("pto.set_ffts", "pto.cmo.cacheinvalid")
def _no_effect() -> None:
    """The simulated chip has no caches, and keeps its flags itself."""


@executes("pto.get_buf", "pto.get_buf_dyn", "pto.rls_buf", "pto.rls_buf_dyn")
def _buffer_lock(op: Op) -> Action:
    pipe, fixed, acquires = _pipe(op, "op_type"), op.attr("buf_id"), "get" in op.name

    def announce(core: Core, buf_id: int | None = None) -> None:
        if pipe:
            tell = core.observer.acquire if acquires else core.observer.release
            tell(core, pipe, fixed if buf_id is None else buf_id)

    return announce


class _Member(NamedTuple):
    block: int
    kind: str
    subblock: int


class _Modes(dict[str, int]):
    """The mode in which a core last set each flag: a wait need not repeat it."""


def _member(core: Core) -> _Member:
    return _Member(core.block.index, core.kind, core.subblock)


def _members(core: Core, blocks: Iterable[int]) -> list[_Member]:
    kinds = core.launch.kinds
    cores = [(kind, kinds[:position].count(kind)) for position, kind in enumerate(kinds)]
    return [_Member(block, kind, subblock) for block in blocks for kind, subblock in cores]


def _partners(core: Core, mode: int) -> list[_Member]:
    """The cores that a signal of this mode goes to, and comes from."""
    blocks = range(core.launch.settings.blocks) if mode == _ALL_BLOCKS else [core.block.index]
    if mode == _OTHER_KIND:
        return [member for member in _members(core, blocks) if member.kind != core.kind]
    return [member for member in _members(core, blocks) if member.kind == core.kind]


def _send(core: Core, flag: str, receivers: list[_Member], pipe: Pipe | None) -> None:
    for receiver in receivers:
        core.signal((flag, _member(core), receiver), pipe)


def _collect(core: Core, flag: str, senders: list[_Member]) -> Task:
    for sender in senders:
        yield from core.receive(
            (flag, sender, _member(core)), f"{flag} from the {sender.kind} core"
        )


@executes("pto.sync.set", "pto.set_cross_block", "pto.set_intra_block")
@executes("pto.sync.wait", "pto.wait_cross_block", "pto.wait_intra_block")
def _core_flag(op: Op) -> Action:
    pipe, stated = _pipe(op, "pipe"), op.attr("ffts_mode")
    mode = _OTHER_KIND if stated is None else stated
    if "cross" in op.name:
        mode = _ALL_BLOCKS

    def route(core: Core, dynamic: int | None) -> tuple[str, list[_Member]]:
        number = op.attr("event_id") if dynamic is None else dynamic
        partners, flags = _partners(core, mode), core.arch.cross_core_flags
        if "intra" in op.name and core.arch.has_intra_block_flags and core.kind == CUBE:
            # The cube core has a set of flags for each vector core.
            partners = [m for m in partners if m.subblock == number // flags]
        return f"flag {number % flags}", partners

    def send(core: Core, event_id_dyn: int | None) -> None:
        flag, partners = route(core, event_id_dyn)
        core.state(_Modes)[flag] = mode
        _send(core, flag, partners, pipe)

    def collect(core: Core, event_id_dyn: int | None) -> Task:
        flag, partners = route(core, event_id_dyn)
        if op.name == "pto.sync.wait" and stated is None:
            partners = _partners(core, core.state(_Modes).get(flag, mode))
        yield from _collect(core, flag, partners)

    return collect if "wait" in op.name else send


@executes("pto.syncall")
def _syncall(op: Op) -> Action:
    is_mixed = op.attr("core_type") == "mix"

    def meet(core: Core, used_cores: int | None) -> Task:
        everyone = _members(core, range(core.launch.settings.blocks))
        group = [m for m in everyone if is_mixed or m.kind == core.kind][: used_cores or None]
        if _member(core) in group:
            _send(core, "the barrier", group, Pipe.ALL)
            yield from _collect(core, "the barrier", group)

    return meet


def flags_sent_to(core: Core) -> dict[str, int]:
    """How often each flag from another core has been set for this one, and not yet waited for."""
    pending, own = {}, _member(core)
    for key, count in core.launch.signals.items():
        match key:
            case (flag, _Member(block, kind, subblock), receiver) if count and receiver == own:
                sender = "the cube core" if kind == CUBE else f"vector core {subblock}"
                pending[f"{flag} from {sender} of block {block}"] = count
    return pending
