"""Cube/vector queues as `!pto.pipe` values: what the ops that name a queue by `id` become."""

from compiler.chip import Pipe, Space
from compiler.dialect import types
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.interfaces.views import Rebinds
from compiler.dialect.kinds import ANY, I64, TENSOR_VIEW, exactly
from compiler.dialect.properties import INT8, INT32
from compiler.dialect.rules import attribute_in, forbids, given, in_space, needs, unless, where
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.queues.entries import (
    ENTRY,
    SPLIT_RULES,
    core_of,
    entry_matches_slot,
    entry_name,
    halves_evenly,
    has_odd_split,
    in_tile_helper,
    static_bytes,
    view_entry,
)
from compiler.dialect.tile.queues.links import HANDLE_MAKERS, Direction
from compiler.dialect.tile.queues.pipes import POP_PIPE, POP_ROUTINE, push_pipe
from compiler.dialect.tile.queues.setup import SLOT_ATTRIBUTES, SLOT_RULES
from compiler.dialect.tile.queues.slots import POP_LIMITS, PUSH_INDEXING, PUSH_LIMITS
from compiler.dialect.types import TensorViewType
from compiler.wording import in_bytes, one_of

QUEUE = exactly(types.QUEUE)
_THROUGH_GM = "pto.initialize_l2g2l_pipe"


def flags_needed(dir_mask: int) -> int:
    """Each direction has one flag for "filled" and one for "freed"."""
    return 4 if dir_mask == Direction.BOTH else 2


def _flags_exist(op: Site) -> Faults:
    last_base = op.arch.cross_core_flags - flags_needed(op.attr("dir_mask"))
    yield from attribute_in("flag_base", range(last_base + 1))(op)


def _on_one_core(op: Site) -> Faults:
    if not (core_of(op) or in_tile_helper(op)):
        message = (
            f"`{op.name}` is in code for no one core, but belongs in `pto.section.cube`, "
            "`pto.section.vector` or a function with `pto.kernel_kind`"
        )
        yield Fault("misplaced-op", message)


def _handle_is_traceable(op: Site) -> Faults:
    if not (handle := op["pipe_handle"]).made_by(*HANDLE_MAKERS):
        makers = one_of(f"`{name}`" for name in HANDLE_MAKERS)
        yield Fault("invalid-queue", f"{handle} must come straight from {makers}", "pipe_handle")


def _odd_split_only_on(core: str) -> Rule:
    def rule(op: Site) -> Faults:
        queue = op["pipe_handle"].made_by(_THROUGH_GM)
        carries = queue and queue.attr("dir_mask") == Direction.C2V and queue.has("local_addr")
        if has_odd_split(op) and not (carries and core_of(op) == core):
            message = (
                f"with split = {op.attr('split')}, `{op.name}` must run on the {core} core, on a "
                f"`{_THROUGH_GM}` with dir_mask = 1 and a local buffer"
            )
            yield Fault("invalid-queue", message, "split")

    return rule


def _view_is_a_slot(op: Site) -> Faults:
    if not (entry := view_entry(op)):
        return
    queue = op["pipe_handle"].made_by(_THROUGH_GM)
    if (
        not queue
        or queue.has("local_addr")
        or not isinstance(queue["gm_addr"].type, TensorViewType)
    ):
        message = f"an entry that is a view needs a `{_THROUGH_GM}` whose only operand is a view"
        yield Fault("invalid-queue", message, "pipe_handle")
        return
    if faults := list(entry_matches_slot(op, queue["gm_addr"])):
        yield from faults
        return
    size, slot_size = static_bytes(entry.type), queue.attr("slot_size")
    if size and slot_size not in (size, 2 * size if op.attr("split") else size):
        message = (
            f"{entry} takes {in_bytes(size)}, but must fill a slot of {in_bytes(slot_size)}, "
            "or half of one where it is split"
        )
        yield Fault("invalid-queue", message, entry_name(op))


def _tile_in(*spaces: Space) -> Rule:
    return unless(view_entry, in_space("tile", *spaces))


HANDLES = TILE_LEVEL.family("Queue handles")
SETUP = HANDLES.family(
    results={"pipe": QUEUE},
    attributes={**SLOT_ATTRIBUTES, "slot_num": INT32, "flag_base": INT32.optional},
    rules=[
        *SLOT_RULES,
        _flags_exist,
        given(
            "local_addr",
            where(
                "dir_mask",
                Direction.BOTH,
                needs("peer_local_addr", "to run both ways"),
                otherwise=[forbids("peer_local_addr", "to run one way")],
            ),
        ),
    ],
)
_SLOTS = "dir_mask = $dir_mask, slot_size = $slot_size, slot_num = $slot_num"
_FLAGS = "[? , flag_base = $flag_base ?][? , nosplit = $nosplit ?]"
_PEER = "[? , $peer_local_addr : !peer_local_addr ?]"
SETUP.op(
    "initialize_l2l_pipe",
    "Sets up a queue whose slots are in the consumer's on-chip memory.",
    operands={"local_addr": ANY, "peer_local_addr": ANY.optional},
    syntax=f"{{{_SLOTS}{_FLAGS}}} ($local_addr : !local_addr{_PEER}) {{attrs}} -> !pipe",
)
SETUP.op(
    "initialize_l2g2l_pipe",
    "Sets up a queue whose slots are in global memory, from where a pop may load them to the chip.",
    operands={"gm_addr": ANY, "local_addr": ANY.optional, "peer_local_addr": ANY.optional},
    attributes={"local_slot_num": INT32.optional},
    syntax=f"{{{_SLOTS}[? , local_slot_num = $local_slot_num ?]{_FLAGS}}} "
    f"($gm_addr : !gm_addr[? , $local_addr : !local_addr ?]{_PEER}) {{attrs}} -> !pipe",
    rules=[
        given(
            "local_addr",
            otherwise=[forbids("peer_local_addr local_slot_num", "without `local_addr`")],
        )
    ],
)

TRAFFIC = HANDLES.family(
    attributes={"split": INT8},
    rules=[_on_one_core, _handle_is_traceable, *SPLIT_RULES, _view_is_a_slot],
)
PRODUCER = TRAFFIC.family(rules=[_odd_split_only_on("cube")])
CONSUMER = TRAFFIC.family(rules=[_odd_split_only_on("vector")])
_MOVE = "($tile, $pipe_handle : !*) {split = $split} [? aiv_subblockid($aiv_subblockid) ?] {attrs}"
PRODUCER.op(
    "talloc",
    "Waits for a free slot of a queue, and points a view at it.",
    view=Rebinds("entry", queue="pipe_handle"),
    sync=QueueUse.CLAIM,
    operands={"entry": TENSOR_VIEW.write, "pipe_handle": QUEUE.update},
    syntax="($entry, $pipe_handle : !*) {split = $split} {attrs}",
    pipe=Pipe.MTE3,
)
PRODUCER.op(
    "tpush",
    "Sends a tile, or a slot that has been filled, through a queue.",
    sync=QueueUse.PUSH,
    operands={"tile": ENTRY.read, "pipe_handle": QUEUE.update, "aiv_subblockid": I64.optional},
    syntax=_MOVE,
    pipe=push_pipe,
    indexing=PUSH_INDEXING,
    library=PUSH_LIMITS,
    rules=[halves_evenly, _tile_in(Space.ACC, Space.VEC)],
)
CONSUMER.op(
    "tpop",
    "Waits for the next entry of a queue, and points a declared tile or view at it.",
    view=Rebinds("tile", queue="pipe_handle"),
    sync=QueueUse.POP,
    operands={"tile": ENTRY.write, "pipe_handle": QUEUE.update, "aiv_subblockid": I64.optional},
    syntax=_MOVE,
    pipe=POP_PIPE,
    routine=POP_ROUTINE,
    library=POP_LIMITS,
    rules=[_tile_in(Space.VEC, Space.MAT)],
)
CONSUMER.op(
    "tfree",
    "Hands the slot of the oldest popped entry back to the producer.",
    sync=QueueUse.FREE,
    operands={"entry": ENTRY.optional.read, "pipe_handle": QUEUE.update},
    syntax=[
        "($pipe_handle : !*) {split = $split} {attrs}",
        "($entry, $pipe_handle : !*) {split = $split} {attrs}",
    ],
    pipe=Pipe.S,
)
