"""Copies within global memory that a DMA engine makes while the core goes on."""

from compiler.chip import Space
from compiler.dialect.kinds import I64, POINTER, exactly
from compiler.dialect.properties import FLAG, INT64
from compiler.dialect.rules import attribute_in, element_types, in_space, multiples_of
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import VPTO_LEVEL
from compiler.dialect.types import DMA_SESSIONS
from compiler.dialect.vpto.simt.threads import runs_per_thread
from compiler.versions import added_in

_SHORTEST_TRANSFER, _CHANNELS = 64, 40


def _outside_simt(op: Site) -> Faults:
    if runs_per_thread(op):
        yield Fault("misplaced-op", f"`{op.name}` cannot run in SIMT code; move it to the caller")


SESSION = VPTO_LEVEL.family(
    "Asynchronous copies",
    lifetime=added_in("0.70"),
    rules=[in_space("template_gm destination source cq_record", Space.GM), _outside_simt],
)
SESSION.op(
    "session_init",
    "Starts this core's session with a DMA engine, from settings that the host has prepared.",
    operands={"template_gm": POINTER.read},
    results={"session": exactly(*DMA_SESSIONS.values())},
    syntax="$template_gm {attrs} : !template_gm -> !session",
)
SESSION.op(
    "sdma_gm_gm",
    "Starts a copy of `nbytes`, and gives the record of its channel, by which to wait for it. "
    "With `soft_put` the core itself copies, and the record is null.",
    operands={
        "destination": POINTER.write,
        "source": POINTER.read,
        "nbytes": I64,
        "session": exactly(DMA_SESSIONS["sdma"]),
    },
    results={"cq_record": POINTER},
    attributes={"block_bytes": INT64.optional, "channel_idx": INT64.optional, "soft_put": FLAG},
    syntax="$destination, $source, $nbytes session($session) {attrs} : !* -> !cq_record",
    rules=[
        element_types("cq_record", "int64"),
        attribute_in("block_bytes", multiples_of(_SHORTEST_TRANSFER, _SHORTEST_TRANSFER)),
        attribute_in("channel_idx", range(_CHANNELS)),
    ],
)
