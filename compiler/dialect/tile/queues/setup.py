"""Setting up a queue between the cube and vector cores, and reserving its buffers."""

from collections.abc import Callable

from compiler.chip import Space
from compiler.dialect import enums
from compiler.dialect.attributes import AccPushEpilogue
from compiler.dialect.kinds import I32, POINTER, TENSOR_VIEW
from compiler.dialect.properties import BOOL, INT8, INT32, STRING, SYMBOL, attribute_of, enum
from compiler.dialect.rules import (
    NON_NEGATIVE,
    POSITIVE,
    attribute_in,
    forbids,
    given,
    in_function,
    needs,
    on_a5,
    when,
    where,
)
from compiler.dialect.site import Fault, Faults, Place, Rule, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.queues.entries import core_of, in_tile_helper, static_bytes
from compiler.dialect.tile.queues.epilogue import (
    EPILOGUE,
    consumer_takes_result,
    ends_agree,
    queue_suits_epilogue,
)
from compiler.dialect.tile.queues.links import (
    CUBE_SIDE,
    IMPORT,
    RESERVE,
    VECTOR_SIDE,
    Direction,
    find,
    peer_of,
    unique_in_function,
)
from compiler.dialect.types import shape_of
from compiler.wording import in_bytes

# Settings of the fixpipe that other ops have, and a queue would silently ignore.
_FOREIGN_SETTINGS = frozenset(
    "stPhase st_phase atomicType atomic_type subBlockId subBlockid sub_blockid clipReluMode "
    "clip_relu_mode isChannelSplit is_channel_split channelSplit channel_split".split()
)


def slot_count(dir_mask: int, slot_num: int | None) -> int:
    """By default a queue has eight slots, which two directions share."""
    return slot_num or (4 if dir_mask == Direction.BOTH else 8)


def slots_per_credit(slots: int) -> int:
    """The library tells the producer of freed slots only in batches of so many."""
    return slots if slots <= 2 else slots // 2


def runs_on(core: str) -> Rule:
    def rule(op: Site) -> Faults:
        if not in_tile_helper(op) and (found := core_of(op)) != core:
            stands = f"is in {found} code" if found else "is in code for no one core"
            message = (
                f"`{op.name}` {stands}, but belongs in `pto.section.{core}` or in a function "
                f"with `pto.kernel_kind = #pto.kernel_kind<{core}>`"
            )
            yield Fault("misplaced-op", message)

    return rule


def _runs(direction: Direction) -> Callable[[Site], bool]:
    return lambda op: op.attr("dir_mask") in (direction, Direction.BOTH)


def _has_buffer(direction: Direction, name: str) -> Rule:
    return when(_runs(direction), needs(name, f"to carry tiles {direction.label}"))


def _no_foreign_settings(op: Site) -> Faults:
    for name in op.attributes:
        if name in _FOREIGN_SETTINGS:
            message = f"a queue cannot set `{name}`; only `{EPILOGUE}` steers its fixpipe"
            yield Fault("attribute-value", message)


def _local_slots_fit(op: Site) -> Faults:
    slots = slot_count(op.attr("dir_mask"), op.attr("slot_num"))
    yield from attribute_in("local_slot_num", range(1, slots + 1))(op)


def _slot_holds_tensor(op: Site) -> Faults:
    view, slot_size = op["gm_slot_tensor"], op.attr("slot_size")
    size = static_bytes(view.type)
    if not shape_of(view.type):
        message = f"{view} has no dimension, but must have the shape of one slot"
        yield Fault("view-shape", message, "gm_slot_tensor")
    elif size and slot_size not in (size, 2 * size):
        message = (
            f"`slot_size` is {slot_size}, but {view} takes {in_bytes(size)}; "
            "it must be that, or twice that where entries are split"
        )
        yield Fault("invalid-queue", message, "slot_size")


def _is_only_in_global_memory(op: Site) -> bool:
    return op.has("gm_slot_tensor") and not (
        op.has("c2v_consumer_buf") or op.has("v2c_consumer_buf")
    )


def _peer_reserves_it(place: Place) -> Faults:
    name, peer_name = place.op.attr("name"), place.op.attr("peer_func")
    if not (peer := peer_of(place)):
        message = f"`@{peer_name}` is no function of this module, nor a public one of a sibling"
        yield Fault("unknown-symbol", message, "peer_func")
    elif not find(peer, (RESERVE,), "name", name):
        message = f"`@{peer_name}` has no `{RESERVE}` with the name `{name}`"
        yield Fault("invalid-queue", message, "name", see=(peer, "the peer function"))


QUEUES = TILE_LEVEL.family("Queues between cube and vector cores")
QUEUES.op(
    "reserve_buffer",
    "Sets aside on-chip memory for the slots of a queue, and gives its address.",
    results={"addr": I32},
    attributes={
        "name": STRING,
        "size": INT32,
        "location": enum(enums.ADDRESS_SPACE),
        "autoAlloc": BOOL,
        "base": INT32.optional,
    },
    syntax="{name = $name, size = $size, location = $location:angled, auto = $autoAlloc"
    "[? , base = $base ?]} {attrs} -> !addr",
    rules=[
        in_function,
        attribute_in("size", POSITIVE),
        attribute_in("location", (Space.VEC, Space.MAT)),
        where("autoAlloc", False, needs("base", "with `auto = false`")),
        attribute_in("base", NON_NEGATIVE),
    ],
    place_rules=[unique_in_function((RESERVE,), "name")],
)
QUEUES.op(
    "import_reserved_buffer",
    "Gives the address of a buffer that the function on the other core reserves.",
    results={"addr": I32},
    attributes={"name": STRING, "peer_func": SYMBOL},
    syntax="{name = $name, peer_func = $peer_func} {attrs} -> !addr",
    rules=[in_function],
    place_rules=[_peer_reserves_it, unique_in_function((IMPORT,), "name", along_with="peer_func")],
)

SLOT_ATTRIBUTES = {
    "dir_mask": INT8,
    "slot_size": INT32,
    "nosplit": BOOL.optional,
    EPILOGUE: attribute_of("`#pto.acc_push_epilogue<...>`", AccPushEpilogue).optional,
}
SLOT_RULES = (
    attribute_in("dir_mask", range(1, 4)),
    attribute_in("slot_size", POSITIVE),
    attribute_in("slot_num", POSITIVE),
    _local_slots_fit,
)

NAMED_BY_ID = QUEUES.family(
    attributes={"id": INT32.defaults_to(0, implied=True)}, rules=[in_function, _no_foreign_settings]
)
_MEMORIES = {
    "gm_slot_buffer": POINTER.optional,
    "gm_slot_tensor": TENSOR_VIEW.optional,
    "c2v_consumer_buf": I32.optional,
    "v2c_consumer_buf": I32.optional,
}
_SETTINGS = ("id", "dir_mask", "slot_size", "slot_num", "local_slot_num", "nosplit", EPILOGUE)
_SETTING_CLAUSES = "|".join(f"{name} = ${name}" for name in _SETTINGS)
_MEMORY_CLAUSES = "|".join(f"{name} = ${name} : !{name}" for name in _MEMORIES)
SETUP = NAMED_BY_ID.family(
    operands=_MEMORIES,
    attributes={
        "id": INT32.defaults_to(0),
        **SLOT_ATTRIBUTES,
        "slot_num": INT32.optional,
        "local_slot_num": INT32.optional,
    },
    syntax=f" {{[,{_SETTING_CLAUSES} ,]}}([,{_MEMORY_CLAUSES} ,]) {{attrs}}",
    rules=[
        *SLOT_RULES,
        given(
            "gm_slot_tensor",
            forbids("gm_slot_buffer v2c_consumer_buf", "together with `gm_slot_tensor`"),
            when(
                _runs(Direction.V2C),
                forbids("c2v_consumer_buf", "with `gm_slot_tensor`, unless dir_mask = 1"),
            ),
            _slot_holds_tensor,
        ),
        when(
            _is_only_in_global_memory,
            forbids("local_slot_num", "without a consumer buffer"),
            otherwise=[
                _has_buffer(Direction.C2V, "c2v_consumer_buf"),
                _has_buffer(Direction.V2C, "v2c_consumer_buf"),
            ],
        ),
        on_a5(forbids("local_slot_num", "since all its slots are on the chip")),
        given(EPILOGUE, queue_suits_epilogue),
    ],
    place_rules=[unique_in_function((CUBE_SIDE, VECTOR_SIDE), "id"), ends_agree],
)
SETUP.op(
    "aic_initialize_pipe",
    "Sets up the cube core's end of a queue. `dir_mask` is 1 for cube to vector, 2 for vector to "
    "cube and 3 for both; `slot_size` is in bytes.",
    rules=[runs_on("cube")],
)
SETUP.op(
    "aiv_initialize_pipe",
    "Sets up the vector cores' end of a queue, with the same settings as the cube core's end.",
    rules=[runs_on("vector")],
    place_rules=[consumer_takes_result],
)
