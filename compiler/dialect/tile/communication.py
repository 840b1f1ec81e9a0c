"""Transfers and signals between devices, and asynchronous transfers."""

from compiler.chip import MOST_EVENT_IDS, Flag, Pipe, Space
from compiler.dialect import enums, types
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.signals import Polls
from compiler.dialect.kinds import I1, I32, PARTITION_VIEW, POINTER, TILE, VIEW, Effect, exactly
from compiler.dialect.properties import INT32, INT64, enum
from compiler.dialect.routines import Routine, by_isa, flags
from compiler.dialect.rules import (
    NON_NEGATIVE,
    POSITIVE,
    agree,
    attribute_in,
    element_types,
    in_space,
    require,
    same_element,
    same_type,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.dialect.tile.movement.library import staging
from compiler.dialect.types import PartitionViewType, ShapedType, TileType, shape_of, spell_shape
from compiler.wording import counted

EVENT, SESSION, CONTEXT = map(
    exactly, [types.ASYNC_EVENT, types.ASYNC_SESSION, types.PREFETCH_CONTEXT]
)
_GROUP = VIEW.variadic._replace(least=1)


def _is_static(view: ShapedType) -> bool:
    return bool(view.shape and view.count)


def _is_transferable(view: ShapedType) -> bool:
    if isinstance(view, PartitionViewType):
        return bool(view.shape) and 0 not in view.shape
    return _is_static(view)


def _is_flat(view: ShapedType) -> bool:
    return bool(view.shape) and view.count is not None and set(view.shape[:-1]) <= {1}


def _static(names: str) -> Rule:
    return require(
        names, "view-shape", "every extent to be static and positive", _is_static, of=ShapedType
    )


def _flat(names: str) -> Rule:
    return require(
        names, "view-shape", "a static shape of the form 1x...x1xN", _is_flat, of=ShapedType
    )


def _staging(names: str) -> list[Rule]:

    return [in_space(names, Space.VEC), same_type(names)]


def _root_is_in_group(op: Site) -> Faults:
    root, size = op.attr("root"), len(op.all("group"))
    if not 0 <= root < size:
        message = f"`root` is {root}, but the group has {counted(size, 'member')}, numbered from 0"
        yield Fault("attribute-value", message, "root")


_SAME_SHAPE = agree("src dst", "view-shape", "shape", lambda view: spell_shape(shape_of(view)))
_BYTE_WORKSPACE = element_types("workspace", "int8")

# Data goes through the staging tiles, with one event id for each.
_STAGED_ONCE = Routine(Pipe.MTE2, Pipe.MTE3, flags("MTE2>MTE3 MTE3>MTE2"))
_STAGED_TWICE = Routine(Pipe.MTE2, Pipe.MTE3, flags("MTE2>MTE3 MTE3>MTE2 MTE2>MTE3:1 MTE3>MTE2:1"))
_REDUCING = "MTE2>V MTE2>V:1 V>MTE2 V>MTE3 MTE2>MTE3 MTE3>MTE2"
# A prefetch context builds its own session, whose scratch the library puts at the start of UB.
_PREFETCHING = Routine(
    Pipe.S, Pipe.S, flags("MTE3>MTE2"), effects={"src": Effect.NONE}, hidden=[range(256)]
)


def _reduction(op: OpLike) -> Routine:
    second = " MTE2>V:2" if op.has("recv_pong") else ""
    return Routine(Pipe.MTE2, Pipe.MTE3, flags(_REDUCING + second))


def _session_flags(op: OpLike, pairs: str) -> list[Flag]:
    """With the event id of the op's session, or with every id if that is not known."""
    made = op.maker("session")
    is_known = made and made.spec.name.endswith("_async_session")
    events = [made.attr("sync_id") or 0] if made and is_known else range(MOST_EVENT_IDS)
    return [flag._replace(event=event) for flag in flags(pairs) for event in events]


def _through_engine(op: OpLike) -> Routine:
    """Full barriers stand around all that it tells the DMA engine, so only its flag matters."""
    made = op.maker("session")
    if made and made.has("ctx"):
        return _PREFETCHING
    return Routine(flags=_session_flags(op, "MTE3>MTE2"))


def _through_session_scratch(op: OpLike) -> Routine:
    """A5 puts without the engine: the core copies the data through the session's tile."""
    return Routine(Pipe.MTE2, Pipe.MTE3, _session_flags(op, "MTE2>MTE3 MTE3>MTE2"))


COMMUNICATION = TILE_LEVEL.family("Communication between devices")
TRANSFER = COMMUNICATION.family(
    routine=_STAGED_TWICE,  # it may use the halves of `ping` as two tiles
    library=staging.limits("ping", part="src"),
    operands={
        "dst": VIEW.write,
        "src": VIEW.read,
        "ping": TILE.update,
        "pong": TILE.optional.update,
    },
    syntax="($dst, $src, buf($ping[? , $pong ?]) : !*) {attrs}",
    rules=[
        require(
            "dst src",
            "view-shape",
            "positive extents, with `?` only in a partition view",
            _is_transferable,
            of=ShapedType,
        ),
        *_staging("ping pong"),
        same_element("src dst ping"),
        _SAME_SHAPE,
    ],
)
TRANSFER.op(
    "comm.tput",
    "Copies local global memory to another device, through one or two staging tiles.",
    atomic=lambda op: op.attr("atomicType") != "atomic_none",
    attributes={"atomicType": enum(enums.ATOMIC_TYPE).defaults_to("atomic_none")},
)
TRANSFER.op(
    "comm.tget",
    "Copies from another device to local global memory, through one or two staging tiles.",
)

SIGNAL = COMMUNICATION.family(
    pipe=Pipe.S, rules=[_static("signal"), element_types("signal", "i32")]
)
SIGNAL.op(
    "comm.tnotify",
    "Sets, or atomically adds to, a signal word on another device.",
    atomic=True,
    routine=Routine(publishes=True),
    operands={"signal": VIEW.write, "value": I32},
    attributes={"notifyOp": enum(enums.NOTIFY_OP)},
    syntax="($signal, $value : !*) {attrs}",
)
SIGNAL_TEST = SIGNAL.family(attributes={"cmp": enum(enums.WAIT_CMP)})
SIGNAL_TEST.op(
    "comm.twait",
    "Waits until every word of a signal compares with a value as `cmp` says.",
    sync=Polls(),
    # The signal changes during the wait, so this is ordered as a write.
    operands={"signal": VIEW.update, "cmp_value": I32},
    syntax="($signal, $cmp_value : !*) {attrs}",
)
SIGNAL_TEST.op(
    "comm.ttest",
    "Tells, without waiting, whether every word of a signal compares with a value as `cmp` says.",
    sync=Polls(),
    operands={"signal": VIEW.read, "cmp_value": I32},
    results={"result": I1},
    syntax="($signal, $cmp_value : !*) {attrs} -> !result",
)

COLLECTIVE = COMMUNICATION.family(
    attributes={"root": INT32},
    routine=lambda op: _STAGED_TWICE if op.has("pong") else _STAGED_ONCE,
    rules=[
        _static("src dst group"),
        *_staging("ping pong acc recv_ping recv_pong"),
        same_type("group"),
        _root_is_in_group,
        same_element("src dst group ping acc"),
    ],
)
DISTRIBUTION = COLLECTIVE.family(
    operands={
        "src": VIEW.read,
        "ping": TILE.update,
        "pong": TILE.optional.update,
        "group": _GROUP.write,
    },
    syntax="($src, recv($ping[? , $pong ?]), group($group) : !*) {attrs}",
)
DISTRIBUTION.op(
    "comm.tbroadcast",
    "Copies the root's data to every member of a group.",
    library=staging.limits("ping", part="src"),
    rules=[same_type("src group")],
)
DISTRIBUTION.op(
    "comm.tscatter",
    "Deals the root's data out in equal parts, one to each member.",
    library=staging.limits("ping", part="group", loads_part=False),
)
COLLECTIVE.op(
    "comm.tgather",
    "Collects the data of every member of a group on the root, one after the other.",
    library=staging.limits("ping", part="group"),
    operands={
        "dst": VIEW.write,
        "ping": TILE.update,
        "pong": TILE.optional.update,
        "group": _GROUP.read,
    },
    syntax="($dst, recv($ping[? , $pong ?]), group($group) : !*) {attrs}",
)
COLLECTIVE.op(
    "comm.treduce",
    "Combines the data of every member of a group on the root, element by element.",
    routine=_reduction,
    library=[staging.REDUCTION, *staging.limits("acc", part="group")],
    operands={
        "dst": VIEW.write,
        "acc": TILE.update,
        "recv_ping": TILE.update,
        "recv_pong": TILE.optional.update,
        "group": _GROUP.read,
    },
    attributes={"reduceOp": enum(enums.REDUCE_OP)},
    syntax="($dst, $acc, recv($recv_ping[? , $recv_pong ?]), group($group) : !*) {attrs}",
)

ASYNCHRONOUS = TILE_LEVEL.family("Asynchronous transfers")
ASYNCHRONOUS.op(
    "comm.build_async_session",
    "Opens a session with the DMA engine that makes asynchronous transfers.",
    operands={"scratch": TILE.read, "workspace": POINTER.read},
    results={"session": SESSION},
    routine=Routine(Pipe.S, Pipe.S, effects={"scratch": TILE.scratch.effect}),
    attributes={
        "sync_id": INT32.optional,
        "block_bytes": INT64.optional,
        "comm_block_offset": INT64.optional,
        "queue_num": INT32.optional,
        "channel_group_idx": INT64.optional,
    },
    syntax="($scratch, $workspace : !*) {attrs} -> !session",
    rules=[
        in_space("scratch", Space.VEC),
        require(
            "scratch",
            "scratch-operand",
            "at least 8 bytes",
            lambda tile: tile.bytes >= 8,
            of=TileType,
        ),
        _BYTE_WORKSPACE,
        lambda op: attribute_in("sync_id", range(op.arch.event_ids))(op),
        attribute_in("block_bytes", POSITIVE),
        attribute_in("comm_block_offset", NON_NEGATIVE),
        attribute_in("queue_num", POSITIVE),
        attribute_in("channel_group_idx", range(2**32)),
    ],
)
ASYNC_TRANSFER = ASYNCHRONOUS.family(
    operands={"dst": VIEW.write, "src": VIEW.read, "session": SESSION},
    results={"event": EVENT},
    syntax="($dst, $src, $session : !*) {attrs} -> !event",
    rules=[same_element("src dst"), _flat("dst src"), _SAME_SHAPE],
)
ASYNC_TRANSFER.op(
    "comm.tput_async",
    "Starts a copy to another device, and gives its event.",
    routine=by_isa(a2a3=_through_engine, a5=_through_session_scratch),
)
ASYNC_TRANSFER.op(
    "comm.tget_async",
    "Starts a copy from another device, and gives its event.",
    routine=_through_engine,
)

COMPLETION = ASYNCHRONOUS.family(
    operands={"event": EVENT, "session": SESSION},
    results={"completed": I1},
    routine=_through_engine,
    syntax="($event, $session : !*) {attrs} -> !completed",
)
COMPLETION.op("comm.wait_async_event", "Waits for a transfer, and tells whether it completed.")
COMPLETION.op("comm.test_async_event", "Tells, without waiting, whether a transfer has completed.")

ASYNCHRONOUS.op(
    "make_prefetch_async_context",
    "Sets up asynchronous prefetching, with a workspace in global memory.",
    operands={"workspace": POINTER},
    results={"ctx": CONTEXT},
    syntax="($workspace : !*) {attrs} -> !ctx",
    rules=[_BYTE_WORKSPACE],
)
ASYNCHRONOUS.op(
    "tprefetch_async",
    "Starts to bring a stretch of global memory into the L2 cache, and gives its event.",
    operands={"src": PARTITION_VIEW.read, "ctx": CONTEXT},
    results={"event": EVENT},
    syntax="($src, $ctx : !*) {attrs} -> !event",
    routine=_PREFETCHING,
    rules=[_flat("src")],
)
ASYNCHRONOUS.op(
    "get_prefetch_async_session",
    "Gives the session of a prefetch context, to wait for its events.",
    operands={"ctx": CONTEXT},
    results={"session": SESSION},
    syntax="$ctx {attrs} : !ctx -> !session",
    traits=Trait.PURE,
)
