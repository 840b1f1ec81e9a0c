"""Loads and stores between UB and the vector, mask and special registers."""

from compiler.chip import Space
from compiler.dialect.kinds import BUFFER, I16, I32, INDEX, MASK, MEMREF, POINTER, REGISTER
from compiler.dialect.properties import choice
from compiler.dialect.rules import (
    constant_in,
    describe,
    element_types,
    elements_where,
    in_space,
    same_element,
    same_lanes,
    same_type,
    unless,
    when,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.types import space_of
from compiler.dialect.vpto.instructions import MaskedLanes, RunsInScope, Unaligned
from compiler.dialect.vpto.signatures import with_offset_type
from compiler.dialect.vpto.vector import costs, spans
from compiler.dialect.vpto.vector.addressing import ANY_CONSTANT, Addressing, OffsetUnit
from compiler.dialect.vpto.vector.rules import (
    VECTOR_UNIT,
    inside_vector_scope,
    mask_fits,
    mask_of,
    register_of,
    resized,
)


def _address_is_legal(op: Site) -> Faults:
    address = op.spec.required_fact(Addressing)
    if space_of(op[address.base].type) in (Space.GM, Space.ZERO):
        yield from in_space(address.base, Space.VEC)(op)
    if address.updated_base:
        yield from same_type(f"{address.base} {address.updated_base}")(op)
    if address.offset and address.immediate:
        offset = op[address.offset]
        if offset.constant is None:
            message = f"{describe(address.offset, offset)} must be an `arith.constant`"
            at_run_time = op.name.removesuffix("i") + "s"  # `pldi` and `plds`, and so on
            message += f"; `{at_run_time}` takes an offset that is computed"
            yield Fault("operand-value", message, address.offset)
        yield from constant_in(address.offset, address.immediate)(op)


ACCESS = VECTOR_UNIT.family(rules=[_address_is_legal])
_FROM_SOURCE = Addressing("source", "offset", updated_base="updated_base")
_TO_DESTINATION = Addressing("destination", "offset", updated_base="updated_base")

LOAD = ACCESS.family(
    "Register loads",
    operands={"source": BUFFER.read, "offset": INDEX},
    results={"result": REGISTER, "updated_base": BUFFER.optional},
    cost=costs.LOAD_REGISTER,
)
LOAD.op(
    "vlds",
    "Loads a register from UB; `dist` can broadcast, repeat, skip or widen the elements.",
    reaches=spans.load,
    attributes={
        "dist": choice(
            "NORM BRC_B8 BRC_B16 BRC_B32 BRC_BLK US_B8 US_B16 DS_B8 DS_B16 UNPK_B8 UNPK_B16 "
            "UNPK_B32 UNPK4 E2B_B16 E2B_B32 SPLT4CHN SPLT2CHN_B8 SPLT2CHN_B16"
        ).optional
    },
    syntax=with_offset_type(
        "source", "$source[$offset] {attrs} : !source -> !result[?, !updated_base?]"
    ),
    facts=[_FROM_SOURCE],
)
LOAD.op(
    "vldsx2",
    "Loads 512 bytes from UB, the even elements or blocks into `low` and the odd into `high`.",
    reaches=spans.pair_load,
    results={"low": REGISTER, "high": REGISTER, "updated_base": BUFFER.optional},
    attributes={"dist": choice("DINTLV_B8 DINTLV_B16 DINTLV_B32 BDINTLV")},
    syntax="$source[$offset], $dist {attrs} : !* -> !low, !high[?, !updated_base?]",
    rules=[same_type("low high")],
    facts=[_FROM_SOURCE],
)
LOAD.op(
    "uvld",
    "Loads a register from a UB address that need not be aligned.",
    reaches=spans.unaligned_load,
    results={"result": REGISTER},
    syntax=with_offset_type("source", "$source[$offset] {attrs} : !source -> !result"),
    rules=[when(lambda op: MEMREF.accepts(op["source"].type), same_element("source result"))],
    facts=[Addressing("source", "offset")],
)
LOAD.op(
    "vsldb",
    "Loads eight 32-byte blocks that lie `block_stride` blocks apart.",
    reaches=spans.by_blocks,
    operands={"source": BUFFER.read, "block_stride": I16, "repeat_stride": I16, "mask": MASK},
    syntax="$source, $block_stride, $repeat_stride, $mask {attrs} : !* "
    "-> !result[?, !updated_base?]",
    facts=[
        MaskedLanes("result"),
        Addressing("source", "repeat_stride", OffsetUnit.BLOCK, "updated_base"),
    ],
)

# A store that packs or merges lanes takes its mask at the width of a whole group.
_STORE_MASK_BITS = {
    **dict.fromkeys(["PK_B16", "MRG2CHN_B8"], 16),
    **dict.fromkeys(["PK_B32", "PK_B64", "PK4_B32", "MRG2CHN_B16", "MRG4CHN_B8"], 32),
}

STORE = ACCESS.family(
    "Register stores", results={"updated_base": BUFFER.optional}, cost=costs.STORE_REGISTER
)
STORE.op(
    "vsts",
    "Stores the active lanes to UB; `dist` can pack or merge them, or keep only the first.",
    reaches=spans.store,
    operands={"value": REGISTER, "destination": BUFFER.write, "offset": INDEX, "mask": MASK},
    attributes={
        "dist": choice(
            f"NORM_B8 NORM_B16 NORM_B32 1PT_B8 1PT_B16 1PT_B32 {' '.join(_STORE_MASK_BITS)}"
        ).optional
    },
    syntax=with_offset_type(
        "destination",
        "$value, $destination[$offset], $mask {attrs} : !value, !destination, !mask "
        "[?-> !updated_base?]",
    ),
    rules=[
        unless(
            lambda op: op.element("value").is_low_precision,
            mask_of(lambda op: _STORE_MASK_BITS.get(op.attr("dist"))),
        )
    ],
    facts=[MaskedLanes("value"), _TO_DESTINATION],
)
STORE.op(
    "vstsx2",
    "Stores two registers to UB with their lanes interleaved.",
    reaches=spans.pair_store,
    operands={
        "low": REGISTER,
        "high": REGISTER,
        "destination": BUFFER.write,
        "offset": INDEX,
        "mask": MASK,
    },
    results={},
    attributes={"dist": choice("INTLV_B8 INTLV_B16 INTLV_B32")},
    syntax="$low, $high, $destination[$offset], $dist, $mask {attrs} : !*",
    rules=[same_type("low high")],
    facts=[MaskedLanes("low"), Addressing("destination", "offset")],
)
STORE.op(
    "vsstb",
    "Stores a register as eight 32-byte blocks that lie `block_stride` blocks apart.",
    reaches=spans.by_blocks,
    operands={
        "value": REGISTER,
        "destination": BUFFER.write,
        "block_stride": I16,
        "repeat_stride": I16,
        "mask": MASK,
    },
    syntax="$value, $destination, $block_stride, $repeat_stride, $mask {attrs} : !* "
    "[?-> !updated_base?]",
    facts=[
        MaskedLanes("value"),
        Addressing("destination", "repeat_stride", OffsetUnit.BLOCK, "updated_base"),
    ],
)


def _index_bits(op: Site, data: str) -> int:
    """Gathers and scatters have no 8-bit lanes: bytes travel in 16-bit ones."""
    return max(op.element(data).bits, 16)


def _gathered_element(op: Site) -> Faults:
    source, found = op.element("source"), op.element("result")
    wanted = resized(source, _index_bits(op, "source")) if source.is_integer else source
    if found.spelling.removeprefix("s") != wanted.spelling.removeprefix("s"):
        message = f"{op['result']} holds {found}, but gathering {source} gives {wanted}"
        yield Fault("element-type", message, "result", instead=str(register_of(wanted)))


def _scatter_offsets(op: Site) -> Faults:
    bits = _index_bits(op, "value")
    if (found := op.element("offsets")).bits != bits:
        message = f"{describe('offsets', op['offsets'])} holds {found}, but scattering"
        message += f" {op.element('value')} needs {bits}-bit offsets"
        yield Fault("element-type", message, "offsets")


GATHER = ACCESS.family(
    "Register gathers and scatters",
    operands={"source": POINTER.read, "offsets": REGISTER, "mask": MASK},
    results={"result": REGISTER},
    syntax="$source, $offsets, $mask {attrs} : !* -> !result",
    facts=[Addressing("source")],
    cost=costs.GATHER_LANES,
)
GATHER.op(
    "vgather2",
    "Loads each active lane from its own element offset. Bytes are widened to 16 bits.",
    reaches=spans.by_offsets,
    rules=[
        element_types("source", "f16 bf16 f32 int8 int16 int32"),
        _gathered_element,
        element_types("offsets", "i16 ui16 i32 ui32"),
        same_lanes("result offsets"),
        mask_fits("result"),
    ],
    facts=[Unaligned()],
)
GATHER.op(
    "vgather2_bc",
    "Loads each active lane from its own 32-bit offset, and fills the others with zeros.",
    reaches=spans.by_offsets,
    rules=[element_types("offsets", "int32"), same_lanes("result offsets")],
    facts=[MaskedLanes("result")],
)
GATHER.op(
    "vgatherb",
    "Loads eight 32-byte blocks, each from its own byte offset.",
    reaches=spans.by_offsets,
    rules=[mask_of(32), element_types("offsets", "int32")],
)
ACCESS.family("Register gathers and scatters").op(
    "vscatter",
    "Stores each active lane at its own element offset.",
    reaches=spans.by_offsets,
    operands={"value": REGISTER, "destination": POINTER.write, "offsets": REGISTER, "mask": MASK},
    syntax="$value, $destination, $offsets, $mask {attrs} : !*",
    rules=[
        elements_where("value", "elements of 8, 16 or 32 bits", lambda e: e.bits in (8, 16, 32)),
        element_types("offsets", "int16 int32"),
        _scatter_offsets,
        mask_fits("offsets"),
        same_element("value destination"),
    ],
    facts=[Unaligned(), Addressing("destination")],
    cost=costs.SCATTER_LANES,
)

MASK_LOAD = LOAD.family(
    "Mask loads and stores",
    results={"result": MASK, "updated_base": BUFFER.optional},
    attributes={"dist": choice("NORM US DS")},
    reaches=spans.of_mask,
    syntax="$source[$offset], $dist {attrs} : !* -> !result[?, !updated_base?]",
)
MASK_LOAD.op(
    "plds",
    "Loads a mask from a byte offset; `US` repeats each bit, and `DS` keeps every second one.",
    facts=[_FROM_SOURCE._replace(unit=OffsetUnit.BYTE)],
)
MASK_LOAD.op(
    "pldi",
    "Loads a mask from a constant offset, which counts 32 bytes, or 16 with `US`.",
    facts=[_FROM_SOURCE._replace(unit=OffsetUnit.MASK, immediate=ANY_CONSTANT)],
)
MASK_STORE = STORE.family(
    "Mask loads and stores",
    operands={"value": MASK, "destination": BUFFER.write, "offset": INDEX},
    attributes={"dist": choice("NORM PK")},
    reaches=spans.of_mask,
    syntax="$value, $destination[$offset], $dist {attrs} : !* [?-> !updated_base?]",
)
MASK_STORE.op(
    "psts",
    "Stores a mask at a byte offset; `PK` keeps every second bit.",
    facts=[_TO_DESTINATION._replace(unit=OffsetUnit.BYTE)],
)
MASK_STORE.op(
    "psti",
    "Stores a mask at a constant offset, which counts 32 bytes, or 16 with `PK`.",
    facts=[_TO_DESTINATION._replace(unit=OffsetUnit.MASK, immediate=ANY_CONSTANT)],
)

SPECIAL = VECTOR_UNIT.family(
    "The address register", attributes={"spr": choice("AR")}, rules=[inside_vector_scope]
)
SPECIAL.op(
    "sprclr",
    "Clears AR, the register that counts the bytes that `pto.vstur` has stored.",
    syntax="$spr {attrs}",
    facts=[RunsInScope()],
    cost=costs.UNPUBLISHED,
)
SPECIAL_STORE = SPECIAL.family(
    reaches=spans.of_size(4),
    operands={"destination": POINTER.write, "offset": I32},
    results={"updated_base": POINTER.optional},
    syntax="$spr, $destination[$offset] {attrs} : !* [?-> !updated_base?]",
    rules=[
        in_space("destination", Space.VEC),
        element_types("destination", "i32 ui32"),
        _address_is_legal,
    ],
    cost=costs.STORE_REGISTER,
)
SPECIAL_STORE.op(
    "sprsts", "Stores AR at a byte offset.", facts=[_TO_DESTINATION._replace(unit=OffsetUnit.BYTE)]
)
SPECIAL_STORE.op(
    "sprsti",
    "Stores AR at a constant offset, which counts 4-byte words.",
    facts=[_TO_DESTINATION._replace(unit=OffsetUnit.WORD, immediate=range(-128, 128))],
)
