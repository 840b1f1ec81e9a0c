"""Synchronisation: between the pipes of a core, between cores, and of memory."""

from collections.abc import Iterable

from compiler.chip import BUFFER_IDS, Pipe, Space
from compiler.dialect import enums
from compiler.dialect.interfaces.signals import (
    Barrier,
    BufferLock,
    CoreFlag,
    Peers,
    PipeFlag,
    Rendezvous,
)
from compiler.dialect.kinds import I32, INDEX, POINTER, TILE_LIKE, VIEW
from compiler.dialect.properties import INT32, enum
from compiler.dialect.rules import (
    NON_NEGATIVE,
    attribute_in,
    element_types,
    forbids,
    in_space,
    needs,
    on_a5,
    require,
    where,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.types import ShapedType, Type

# The pipe that each class of op stands for, in `pto.record_event` and its relatives.
PIPE_OF_OP_CLASS = {
    "TLOAD": Pipe.MTE2,
    "TSTORE_VEC": Pipe.MTE3,
    "TSTORE_ACC": Pipe.FIX,
    "TMOV_M2L": Pipe.MTE1,
    "TMOV_M2B": Pipe.MTE1,
    "TMOV_M2S": Pipe.FIX,
    "TMOV_M2V": Pipe.V,
    "TMOV_V2M": Pipe.FIX,
    "TMATMUL": Pipe.M,
    "TVEC": Pipe.V,
    "TVECWAIT_EVENT": Pipe.V,
}
_PIPE, _EVENT = enum(enums.PIPE), enum(enums.EVENT)
_OP_CLASS = enum(enums.PIPE_EVENT_TYPE) | enum(enums.SYNC_OP_TYPE)
BARRIER_WORDS = 16  # the counters of a soft barrier fill one cache line
# On the barrier that ends a synchronised function, and on a function that wants a lighter one.
TAIL_BARRIER, TAIL_HINT = "pto.auto_sync_tail_barrier", "pto.auto_sync_tail_hint"


def _names_one_pipe(op: Site) -> Faults:
    if (pipe := op.attr("op_type")) in (Pipe.ALL, "PIPE_UNASSIGNED"):
        yield Fault("attribute-value", f"`{op.name}` needs a single pipe, not {pipe}", "op_type")


def _has_one_event_id(op: Site) -> Faults:
    if op.has("event_id") == op.has("event_id_dyn"):
        message = f"`{op.name}` needs exactly one event id: a number or an index value"
        yield Fault("operand-count", message)


def _event_exists(op: Site) -> Iterable[Fault]:
    return attribute_in("event_id", [f"EVENT_ID{n}" for n in range(op.arch.event_ids)])(op)


def _core_flag_exists(op: Site) -> Iterable[Fault]:
    return attribute_in("event_id", range(op.arch.cross_core_flags))(op)


def _intra_block_flag_exists(op: Site) -> Faults:
    sets = 2 if op.arch.has_intra_block_flags else 1  # the upper one reaches the second vector core
    for fault in attribute_in("event_id", range(sets * op.arch.cross_core_flags))(op):
        yield fault._replace(message=f"on {op.arch.label}, {fault.message}")


def _holds_barrier_words(workspace: Type) -> bool:
    if not isinstance(workspace, ShapedType):
        return True
    return 0 not in workspace.shape and (workspace.count or BARRIER_WORDS) >= BARRIER_WORDS


PIPE_SYNC = TILE_LEVEL.family("Synchronisation between pipes")
FLAG = PIPE_SYNC.family(
    attributes={"src_pipe": _PIPE, "dst_pipe": _PIPE, "event_id": _EVENT},
    syntax="[$src_pipe:angled/string, $dst_pipe:angled/string, $event_id:angled/string] {attrs}",
    rules=[_event_exists],
)
FLAG.op(
    "set_flag",
    "Raises a flag for the second pipe once the first has done its earlier work.",
    sync=PipeFlag(is_first=True),
)
FLAG.op(
    "wait_flag",
    "Stalls the second pipe until the first raises the flag, and lowers it.",
    sync=PipeFlag(is_first=False),
)

DYNAMIC_FLAG = PIPE_SYNC.family(
    operands={"event_id": INDEX},
    attributes={"src_pipe": _PIPE, "dst_pipe": _PIPE},
    syntax="[$src_pipe:angled, $dst_pipe:angled, $event_id] {attrs}",
)
DYNAMIC_FLAG.op(
    "set_flag_dyn",
    "As `pto.set_flag`, with an event id chosen at run time.",
    sync=PipeFlag(is_first=True),
)
DYNAMIC_FLAG.op(
    "wait_flag_dyn",
    "As `pto.wait_flag`, with an event id chosen at run time.",
    sync=PipeFlag(is_first=False),
)

EVENT = PIPE_SYNC.family(
    attributes={"src_op": _OP_CLASS, "dst_op": _OP_CLASS, "event_id": _EVENT},
    syntax="[$src_op:full, $dst_op:full, $event_id:angled] {attrs}",
    rules=[_event_exists],
)
EVENT.op(
    "record_event",
    "As `pto.set_flag`, with each pipe named by a class of op.",
    sync=PipeFlag(is_first=True, source="src_op", target="dst_op"),
)
EVENT.op(
    "wait_event",
    "As `pto.wait_flag`, with each pipe named by a class of op.",
    sync=PipeFlag(is_first=False, source="src_op", target="dst_op"),
)

PIPE_SYNC.op(
    "barrier",
    "Lets a pipe finish its earlier work before it starts more; `PIPE_ALL` drains every pipe.",
    sync=Barrier("pipe"),
    attributes={"pipe": _PIPE},
    syntax="$pipe:angled {attrs}",
)
PIPE_SYNC.op(
    "barrier_sync",
    "As `pto.barrier`, with the pipe named by a class of op.",
    sync=Barrier("op_type"),
    attributes={"op_type": enum(enums.SYNC_OP_TYPE)},
    syntax="[$op_type:angled] {attrs}",
)
PIPE_SYNC.op(
    "tsync",
    "Calls the library's `TSYNC` with these operands.",
    sync=Barrier(),
    operands={"events": TILE_LIKE.variadic},
    syntax="ins($events : !*) {attrs}",
)

BUFFER_LOCK = PIPE_SYNC.family(
    attributes={"op_type": _PIPE | _OP_CLASS, "mode": INT32.defaults_to(0)},
    syntax=[
        "$op_type:string, $buf_id[= , $mode | =] {attrs}",
        "[$op_type:full, $buf_id[= , $mode | =]] {attrs}",
    ],
    rules=[_names_one_pipe, attribute_in("mode", NON_NEGATIVE)],
)
STATIC_LOCK = BUFFER_LOCK.family(
    attributes={"buf_id": INT32}, rules=[attribute_in("buf_id", range(BUFFER_IDS))]
)
STATIC_LOCK.op(
    "get_buf",
    "Stalls a pipe until the earlier holders of a buffer id release it.",
    sync=BufferLock(is_first=True),
)
STATIC_LOCK.op(
    "rls_buf",
    "Releases a buffer id once a pipe has done its earlier work.",
    sync=BufferLock(is_first=False),
)
DYNAMIC_LOCK = BUFFER_LOCK.family(operands={"buf_id": INDEX})
DYNAMIC_LOCK.op(
    "get_buf_dyn",
    "As `pto.get_buf`, with a buffer id chosen at run time.",
    sync=BufferLock(is_first=True),
)
DYNAMIC_LOCK.op(
    "rls_buf_dyn",
    "As `pto.rls_buf`, with a buffer id chosen at run time.",
    sync=BufferLock(is_first=False),
)

CORE_SYNC = TILE_LEVEL.family("Synchronisation between cores")
CORE_FLAG = CORE_SYNC.family(
    operands={"event_id_dyn": INDEX.optional},
    attributes={"pipe": _PIPE, "event_id": INT32.optional},
    syntax="$pipe:angled, [= $event_id_dyn | $event_id =] {attrs}",
    rules=[_has_one_event_id],
)
_SIGNALLING_PIPE = attribute_in("pipe", (Pipe.V, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX))

FFTS_FLAG = CORE_FLAG.family(
    attributes={"ffts_mode": INT32.optional},
    rules=[attribute_in("ffts_mode", range(3)), on_a5(_core_flag_exists, _SIGNALLING_PIPE)],
)
FFTS_FLAG.op(
    "sync.set",
    "Signals other cores once a pipe has done its earlier work. `ffts_mode` says which: 0 all of "
    "this kind, 1 the block's vector cores, 2 (the default) the block's cores of the other kind.",
    sync=CoreFlag(sets=True),
)
FFTS_FLAG.op(
    "sync.wait",
    "Waits for the signal of a `pto.sync.set` on other cores.",
    sync=CoreFlag(sets=False),
)

CROSS_BLOCK = CORE_FLAG.family(rules=[_core_flag_exists, _SIGNALLING_PIPE])
CROSS_BLOCK.op(
    "set_cross_block",
    "Signals the cores of the other blocks once a pipe has done its earlier work.",
    sync=CoreFlag(sets=True, peers=Peers.ALL_OF_ITS_KIND),
    attributes={"ffts_mode": INT32.defaults_to(0)},
    rules=[attribute_in("ffts_mode", [0])],
)
CROSS_BLOCK.op(
    "wait_cross_block",
    "Waits until the cores of all blocks have signalled.",
    sync=CoreFlag(sets=False, peers=Peers.ALL_OF_ITS_KIND),
)

INTRA_BLOCK = CORE_FLAG.family(rules=[_intra_block_flag_exists, _SIGNALLING_PIPE])
INTRA_BLOCK.op(
    "set_intra_block",
    "Signals between the cube and vector cores of one block, after a pipe's earlier work.",
    sync=CoreFlag(sets=True, peers=Peers.BY_ID),
)
INTRA_BLOCK.op(
    "wait_intra_block",
    "Stalls a pipe until another core of this block signals.",
    sync=CoreFlag(sets=False, peers=Peers.BY_ID),
)

CORE_SYNC.op(
    "set_ffts",
    "Tells the core where the runtime keeps the flags that cores signal each other with.",
    operands={"ffts": POINTER},
    syntax="$ffts {attrs} : !ffts:short",
    rules=[element_types("ffts", "int64 int8")],
)
CORE_SYNC.op(
    "syncall",
    "Waits until all cores arrive: by hardware flags (hard), or by counters in a zeroed "
    "workspace in global memory (soft).",
    sync=Rendezvous(),
    operands={"gm_workspace": (POINTER | VIEW).optional.update, "used_cores": I32.optional},
    attributes={"mode": enum(enums.SYNC_ALL_MODE), "core_type": enum(enums.SYNC_CORE_TYPE)},
    syntax="([?$gm_workspace[? , $used_cores ?] : !* ?]) "
    "mode = $mode:full, core_type = $core_type:full {attrs}",
    rules=[
        where("mode", "hard", forbids("gm_workspace used_cores", "in hard mode")),
        where("mode", "soft", needs("gm_workspace", "in soft mode")),
        in_space("gm_workspace", Space.GM),
        element_types("gm_workspace", "int32"),
        require(
            "gm_workspace",
            "view-shape",
            f"at least {BARRIER_WORDS} elements ({4 * BARRIER_WORDS} bytes)",
            _holds_barrier_words,
        ),
    ],
)

MEMORY_ORDER = TILE_LEVEL.family("Caches and fences")
MEMORY_ORDER.op(
    "fence.barrier_all",
    "Completes the earlier accesses to a memory before any later one starts.",
    sync=Barrier(),
    attributes={"scope": enum(enums.FENCE_SCOPE)},
    syntax="$scope:angled {attrs}",
)
MEMORY_ORDER.op(
    "cmo.cacheinvalid",
    "Drops one line of the data cache, or all of it, so that later reads see global memory.",
    operands={"addr": (POINTER | VIEW).optional},
    attributes={"space": enum(enums.ADDRESS_SPACE)},
    syntax="[= $addr single_cache_line : !addr @space=gm | all $space:full =] {attrs}",
    rules=[attribute_in("space", (Space.GM, Space.ZERO)), in_space("addr", Space.GM, Space.ZERO)],
)
