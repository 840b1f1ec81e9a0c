"""Moving entries through a cube/vector queue that is named by its `id`."""

from compiler.chip import Space
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.kinds import F32, I64, INDEX, TENSOR_VIEW, TILE
from compiler.dialect.properties import INT8
from compiler.dialect.rules import NON_NEGATIVE, attribute_in, given, in_space, needs, when
from compiler.dialect.site import Fault, Faults, Place, PlaceRule, Site
from compiler.dialect.spec import Family
from compiler.dialect.tile.queues.entries import (
    ENTRY,
    EVEN_SPLITS,
    ODD_SPLITS,
    SPLIT_RULES,
    entry_matches_slot,
    halves_evenly,
    has_odd_split,
    view_entry,
)
from compiler.dialect.tile.queues.epilogue import (
    push_suits_conversion,
    queue_takes_this_scale,
    unsplit_if_converted,
)
from compiler.dialect.tile.queues.links import Direction, no_such_queue, queue_of
from compiler.dialect.tile.queues.pipes import POP_PIPE, POP_ROUTINE, push_pipe
from compiler.dialect.tile.queues.setup import NAMED_BY_ID, runs_on
from compiler.dialect.tile.rules import elements_by_isa
from compiler.dialect.tile.storage.buffers import VALID_TOGETHER, dynamic_valid_shape


def _carries_odd_halves(queue: Site) -> bool:
    through_gm = queue.has("gm_slot_tensor") or (
        queue.has("gm_slot_buffer") and not queue.arch.queues_deliver_on_chip
    )
    return through_gm and queue.has("c2v_consumer_buf") and queue.attr("dir_mask") == Direction.C2V


def _queue_carries_entry(direction: Direction) -> PlaceRule:
    def rule(place: Place) -> Faults:
        op, queue = place.op, queue_of(place)
        if not queue:
            yield no_such_queue(op)
            return
        slot = queue.op.get("gm_slot_tensor")
        if queue.op.attr("dir_mask") not in (direction, Direction.BOTH):
            wanted = f"dir_mask = {direction} or 3, to run {direction.label}"
        elif has_odd_split(op) and not _carries_odd_halves(queue.op):
            wanted = "dir_mask = 1, slots in global memory and a consumer buffer, for an odd split"
        elif view_entry(op) and not slot:
            wanted = "a `gm_slot_tensor`, for an entry that is a view"
        else:
            yield from entry_matches_slot(op, slot) if slot else ()
            return
        message = f"`{op.name}` needs queue {op.attr('id')} to have {wanted}"
        yield Fault("invalid-queue", message, see=(queue, "the queue is set up here"))

    return rule


def _end(core: str, direction: Direction) -> Family:
    """The ops that one core runs on the entries that go one way."""
    splits = range(max(ODD_SPLITS if direction is Direction.C2V else EVEN_SPLITS) + 1)
    return NAMED_BY_ID.family(
        attributes={"split": INT8},
        rules=[
            runs_on(core),
            attribute_in("id", NON_NEGATIVE),
            attribute_in("split", splits),
            *SPLIT_RULES,
        ],
        place_rules=[_queue_carries_entry(direction), unsplit_if_converted],
    )


CUBE_PRODUCER, VECTOR_CONSUMER = _end("cube", Direction.C2V), _end("vector", Direction.C2V)
VECTOR_PRODUCER, CUBE_CONSUMER = _end("vector", Direction.V2C), _end("cube", Direction.V2C)

_QUEUE = "{[?id = $id, ?] split = $split}"
_SUBBLOCK = "[? aiv_subblockid($aiv_subblockid) ?]"
_POP = f"[?($valid_row, $valid_col) ?] {_QUEUE}"
_VALID_OPERANDS = {"valid_row": INDEX.optional, "valid_col": INDEX.optional}
_VALID_RULES = (VALID_TOGETHER, given("valid_row", dynamic_valid_shape("tile")))

for _producer, _name, _core in (
    (CUBE_PRODUCER, "talloc_to_aiv", "vector cores"),
    (VECTOR_PRODUCER, "talloc_to_aic", "cube core"),
):
    _producer.op(
        _name,
        f"Waits for a free slot of a queue to the {_core}, and gives a view of it.",
        results={"entry": TENSOR_VIEW},
        sync=QueueUse.CLAIM,
        syntax=f"{_QUEUE} {{attrs}} -> !entry",
    )
CUBE_PRODUCER.op(
    "tpush_to_aiv",
    "Sends a tile, or a slot that has been filled, to the vector cores.",
    sync=QueueUse.PUSH,
    operands={"tile": ENTRY.read},
    syntax=f"($tile : !tile) {_QUEUE} {{attrs}}",
    pipe=push_pipe,
    rules=[halves_evenly],
    place_rules=[push_suits_conversion],
)
VECTOR_PRODUCER.op(
    "tpush_to_aic",
    "Sends a tile, or a slot that has been filled, to the cube core.",
    sync=QueueUse.PUSH,
    operands={"tile": ENTRY.read, "aiv_subblockid": I64.optional},
    syntax=f"($tile : !tile) {_QUEUE} {_SUBBLOCK} {{attrs}}",
    pipe=push_pipe,
)
VECTOR_CONSUMER.op(
    "tpop_from_aic",
    "Waits for the next entry from the cube core. It stays in its slot until it is freed.",
    sync=QueueUse.POP,
    operands={**_VALID_OPERANDS, "aiv_subblockid": I64.optional},
    results={"tile": ENTRY},
    syntax=f"{_POP} {_SUBBLOCK} {{attrs}} -> !tile",
    pipe=POP_PIPE,
    routine=POP_ROUTINE,
    rules=[
        *_VALID_RULES,
        when(has_odd_split, needs("valid_row", "and `valid_col`, as the odd halves differ")),
    ],
)
CUBE_CONSUMER.op(
    "tpop_from_aiv",
    "Waits for the next entry from the vector cores. It stays in its slot until it is freed.",
    sync=QueueUse.POP,
    operands=_VALID_OPERANDS,
    results={"tile": ENTRY},
    syntax=f"{_POP} {{attrs}} -> !tile",
    pipe=POP_PIPE,
    routine=POP_ROUTINE,
    rules=_VALID_RULES,
)
for _consumer, _name, _core in (
    (VECTOR_CONSUMER, "tfree_from_aic", "cube core"),
    (CUBE_CONSUMER, "tfree_from_aiv", "vector cores"),
):
    _consumer.op(
        _name,
        f"Hands the slot of the oldest popped entry back to the {_core}.",
        operands={"entry": ENTRY.optional.read},
        sync=QueueUse.FREE,
        syntax=f"[?($entry : !entry) ?] {_QUEUE} {{attrs}}",
    )

SCALE = NAMED_BY_ID.family(place_rules=[queue_takes_this_scale])
SCALE.op(
    "set_quant_scalar",
    "Sets the one scale with which later pushes to a converting queue are quantised.",
    operands={"scale": F32},
    syntax="($scale : !scale) {id = $id} {attrs}",
)
SCALE.op(
    "set_quant_vector",
    "Sets the scale for each column with which later pushes to a converting queue are quantised.",
    operands={"scaling_tile": TILE.read},
    syntax="($scaling_tile : !scaling_tile) {id = $id} {attrs}",
    rules=[
        in_space("scaling_tile", Space.SCALING),
        elements_by_isa("scaling_tile", a2a3="int64", a5="f16 bf16 f32"),
    ],
)
