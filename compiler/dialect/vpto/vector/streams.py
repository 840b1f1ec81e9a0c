"""Unaligned loads and stores, which hand the bytes left over to the next in a `!pto.align`."""

from compiler.dialect import types
from compiler.dialect.interfaces.encoding import Encodes
from compiler.dialect.kinds import BUFFER, I32, INDEX, MASK, POINTER, REGISTER, exactly
from compiler.dialect.properties import choice
from compiler.dialect.rules import element_types, together, when
from compiler.dialect.types import MaskType
from compiler.dialect.vpto.instructions import Unaligned
from compiler.dialect.vpto.vector import costs, spans
from compiler.dialect.vpto.vector.addressing import Addressing
from compiler.dialect.vpto.vector.loads_stores import ACCESS
from compiler.dialect.vpto.vector.rules import VECTOR_UNIT, mask_of
from compiler.dialect.vpto.vector.stream_rules import StreamRole, keeps_to_its_stream

ALIGN = exactly(types.ALIGN)
_LOADS, _STORES = "pto.vldas", "pto.init_align"
_TITLE = "Unaligned loads and stores"
STREAM = ACCESS.family(_TITLE, place_rules=[keeps_to_its_stream])

STREAM.op(
    "vldas",
    "Starts a stream of unaligned loads at an address.",
    reaches=spans.of_size(1),
    operands={"source": POINTER.read},
    results={"result": ALIGN},
    syntax="$source {attrs} : !* -> !result",
    facts=[Unaligned(), Addressing("source"), StreamRole(_LOADS, gives="result")],
    cost=costs.LOAD_REGISTER,
)
STREAM.op(
    "vldus",
    "Loads the next register of an unaligned stream, and can advance the pointer.",
    reaches=spans.unaligned_load,
    operands={"source": POINTER.read, "align": ALIGN, "increment": INDEX.optional},
    results={"result": REGISTER, "updated_align": ALIGN, "updated_base": POINTER.optional},
    syntax="$source, $align[?, $increment?] {attrs} : !* "
    "-> !result, !updated_align[?, !updated_base?]",
    rules=[together("increment updated_base")],
    facts=[
        Unaligned(),
        Addressing("source", "increment", updated_base="updated_base", only_advances=True),
        StreamRole(_LOADS, "align", "updated_align"),
    ],
    cost=costs.LOAD_REGISTER,
)

VECTOR_UNIT.family(_TITLE).op(
    "init_align",
    "Starts a stream of unaligned stores.",
    results={"result": ALIGN},
    syntax="{attrs} : !result",
    place_rules=[keeps_to_its_stream],
    facts=[StreamRole(_STORES, gives="result")],
    cost=costs.RENAME,
)
_APPENDS, _ENDS = StreamRole(_STORES, "align_in", "align_out"), StreamRole(_STORES, "value")
STREAM.op(
    "vstus",
    "Appends the first `offset` lanes to an unaligned stream, and can advance the pointer.",
    reaches=spans.appended_lanes,
    operands={"align_in": ALIGN, "offset": I32, "value": REGISTER, "base": POINTER.write},
    results={"align_out": ALIGN, "base_out": POINTER.optional},
    syntax="$align_in, $offset, $value, $base {attrs} : !* -> !align_out[?, !base_out?]",
    facts=[
        Unaligned(),
        Addressing("base", "offset", updated_base="base_out", only_advances=True),
        Encodes(spans.appends_one_register),
        _APPENDS,
    ],
    cost=costs.STORE_REGISTER,
)
STREAM.op(
    "vstur",
    "Appends the lanes that `pto.vsqz` kept to an unaligned stream, at `base` plus AR.",
    operands={"align_in": ALIGN, "value": REGISTER, "base": POINTER.write},
    results={"align_out": ALIGN},
    attributes={"mode": choice("POST_UPDATE NO_POST_UPDATE")},
    syntax="$align_in, $value, $base, $mode {attrs} : !* -> !align_out",
    facts=[Addressing("base"), _APPENDS],
    cost=costs.STORE_REGISTER,
)
STREAM.op(
    "pstu",
    "Appends a mask, one bit for each lane, to an unaligned stream, and advances the pointer.",
    reaches=spans.appended_mask,
    operands={"align_in": ALIGN, "value": MASK, "base": POINTER.write},
    results={"align_out": ALIGN, "base_out": POINTER},
    syntax="$align_in, $value, $base {attrs} : !* -> !align_out, !base_out",
    rules=[
        element_types("base", "i16 ui16 i32 ui32"),
        when(
            lambda op: op.type_of("value", MaskType).bits != 8,
            mask_of(lambda op: op.element("base").bits, "value"),
        ),
    ],
    facts=[Addressing("base", updated_base="base_out"), _APPENDS],
    cost=costs.STORE_REGISTER,
)
STREAM.op(
    "vstas",
    "Ends a stream of unaligned stores that has reached `destination` plus `offset`.",
    operands={"value": ALIGN, "destination": BUFFER.write, "offset": I32},
    results={"updated_base": BUFFER.optional},
    syntax="$value, $destination, $offset {attrs} : !* [?-> !updated_base?]",
    facts=[Unaligned(), Addressing("destination", "offset", updated_base="updated_base"), _ENDS],
    cost=costs.STORE_REGISTER,
)
STREAM.op(
    "vstar",
    "Ends a stream of unaligned stores that has reached `destination` plus AR.",
    operands={"value": ALIGN, "destination": BUFFER.write},
    syntax="$value, $destination {attrs} : !*",
    facts=[Addressing("destination"), _ENDS],
    cost=costs.STORE_REGISTER,
)
