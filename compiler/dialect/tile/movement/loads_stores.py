"""Loads and stores between views of global memory and tiles."""

from compiler.chip import Pipe, Space
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.reaches import ANYWHERE
from compiler.dialect.kinds import ANY, I64, INDEX, PARTITION_VIEW, TENSOR, TILE
from compiler.dialect.properties import BOOL, enum
from compiler.dialect.routines import Transfers
from compiler.dialect.rules import (
    attribute_in,
    describe,
    element_types,
    forbids,
    full_precision,
    given,
    in_space,
    on_a2a3,
    on_a5,
    require,
    same_element_size,
    unless,
    when,
    where,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL, Counterpart
from compiler.dialect.tile.measures import SRC, at_most
from compiler.dialect.tile.movement.library import indexing
from compiler.dialect.tile.movement.library import transfers as library
from compiler.dialect.tile.movement.library.descriptors import transfer_fields
from compiler.dialect.tile.movement.routes import (
    FIXPIPE_ATTRIBUTES,
    FIXPIPE_OPERANDS,
    FIXPIPE_RULES,
    from_acc,
    quantises,
)
from compiler.dialect.tile.rules import element_table, laid_out
from compiler.dialect.tile.signatures import ANY_TILE, ins_outs
from compiler.dialect.types import (
    PAD_VALUES,
    ShapedType,
    TileType,
    element_of,
    shape_of,
    spell_shape,
)
from compiler.versions import added_in

A3_TYPES = "f16 bf16 f32 int8 int16 int32 int64"
A5_TYPES = f"{A3_TYPES} fp8 hif8 e8m0 fp4 !pto.hif8x2 !pto.bf16x2"
A3_ACC_COLUMNS = 4095

TRANSFER = TILE_LEVEL.family(
    "Loads and stores",
    hints=["layout"],
    rules=[on_a2a3(forbids("l2_hint", "since only A5 has such hints"))],
)
_L2_HINTS = added_in("0.71")


def _not_empty(name: str) -> Rule:
    return require(name, "view-shape", "positive extents", lambda view: 0 not in shape_of(view))


def is_displaced(op: OpLike) -> bool:
    """Whether a `tload` adds its `offset` to the address of its view."""
    return op.attr("cache_policy") == "l2_bypass" and op.has("offset")


def _without_cache_policy(op: OpLike) -> Counterpart | None:
    """With no offset, the policy changes nothing in the code."""
    if op.has("cache_policy") and not op.has("offset"):
        return Counterpart("pto.tload", attributes={"cache_policy": None})
    return None


LOAD = TRANSFER.family(
    pipe=Pipe.MTE2,
    rules=[
        _not_empty("src"),
        same_element_size("src dst"),
        on_a2a3(full_precision("src dst")),
        on_a5(element_types("src dst", A5_TYPES)),
    ],
)
LOAD.op(
    "tload",
    "Copies a view of global memory into the valid part of a tile. With `l2_bypass`, `offset` "
    "bytes are added to the address: on A2/A3 that is where the memory is mapped uncached.",
    indexing=indexing.load,
    facts=[Transfers("dst"), transfer_fields("src", "dst")],
    reaches=lambda op: {"src": ANYWHERE} if is_displaced(op) else {},
    operands={
        "src": PARTITION_VIEW.read,
        "dst": ANY_TILE.write,
        "pad_value": ANY.optional,
        "left_padding_num": INDEX.optional,
        "right_padding_num": ANY.optional,
        "init_condition": ANY.optional,
        "offset": (I64 | INDEX).optional.during(added_in("0.64")),
    },
    results={"result": TENSOR.optional},
    attributes={
        "pad_mode": enum(enums.PADMODE).optional,
        "init_out_buffer": BOOL.defaults_to(False, implied=True),
        "cache_policy": enum(enums.LOAD_CACHE_POLICY).optional.during(added_in("0.61")),
        "l2_hint": enum(enums.LOAD_L2_HINT).optional.during(_L2_HINTS),
    },
    syntax="ins($src : !src) outs($dst : !dst) {attrs}"
    "[? pad_mode = $pad_mode:angled?]"
    "[? pad_value = $pad_value : !pad_value?]"
    "[? left_padding_num = $left_padding_num : !left_padding_num?]"
    "[? init_out_buffer = $init_out_buffer?]"
    "[? right_padding_num = $right_padding_num : !right_padding_num?]"
    "[? init_condition = $init_condition : !init_condition?]"
    "[? offset = $offset : !offset?]"
    "[? -> !result?]",
    counterpart=_without_cache_policy,
    library=library.LOAD,
    rules=[
        given("offset", forbids("l2_hint", "together with `offset`")),
        where("cache_policy", "l2_bypass", forbids("l2_hint", "together with `l2_bypass`")),
        on_a2a3(element_types("dst", A3_TYPES), in_space("dst", Space.VEC, Space.MAT)),
        on_a5(
            require(
                "dst",
                "tile-layout",
                "no padding or zero padding for 64-bit elements",
                lambda tile: element_of(tile).bits < 64 or PAD_VALUES[tile.pad] in ("null", "zero"),
                lambda tile: f"padded with {PAD_VALUES[tile.pad]}",
                of=TileType,
            ),
            when(lambda op: op.tile("dst").space is Space.VEC, laid_out("dst", "ND DN NZ")),
        ),
    ],
)
LOAD.op(
    "tprefetch",
    "Fetches a view of global memory through a tile, so that a later load finds it in the cache.",
    **ins_outs(src=PARTITION_VIEW.read),
    rules=[in_space("dst", Space.VEC, Space.MAT)],
)


def _fills_view(op: Site) -> Faults:
    rows, cols = valid = op.tile("src").valid
    room = op.type_of("dst", ShapedType).count
    if rows and cols and room and rows * cols != room and not op.has("fp"):
        message = (
            f"{describe('dst', op['dst'])} has {room} elements, but the valid part of "
            f"{describe('src', op['src'])} has {rows * cols} ({spell_shape(valid)}); "
            "they must be the same"
        )
        yield Fault("view-shape", message, "dst")


TRANSFER.op(
    "tstore",
    "Copies the valid part of a tile to a view of global memory, or adds it there atomically. "
    "An accumulator can be converted, quantised and passed through ReLU on the way.",
    atomic=lambda op: op.attr("atomicType") != "atomic_none",
    indexing=indexing.STORE,
    facts=[Transfers("src"), transfer_fields("dst", "src")],
    operands={"src": TILE.read, "dst": PARTITION_VIEW.write, **FIXPIPE_OPERANDS},
    results={"result": TENSOR.optional},
    attributes={
        "stPhase": enum(enums.ST_PHASE).defaults_to("unspecified"),
        "atomicType": enum(enums.ATOMIC_TYPE).defaults_to("atomic_none"),
        "l2_hint": enum(enums.STORE_L2_HINT).optional.during(_L2_HINTS),
        **FIXPIPE_ATTRIBUTES,
    },
    syntax="ins($src : !src[? fp $fp : !fp?][?, $pre_quant_scalar : !pre_quant_scalar?]) "
    "outs($dst : !dst) {attrs}[? -> !result?]",
    pipe=lambda op: Pipe.FIX if from_acc(op) else Pipe.MTE3,
    library=library.STORE,
    rules=[
        on_a2a3(in_space("src", Space.VEC, Space.MAT, Space.ACC), full_precision("src fp")),
        on_a5(in_space("src", Space.VEC, Space.ACC)),
        *FIXPIPE_RULES,
        given("fp", attribute_in("stPhase", ["unspecified"])),
        _not_empty("dst"),
        _fills_view,
        unless(
            from_acc,
            same_element_size("src dst"),
            on_a2a3(element_types("src", A3_TYPES), full_precision("dst")),
            on_a5(
                element_types("src", A5_TYPES),
                when(lambda op: 1 not in op.tile("src").shape, laid_out("src", "ND DN NZ")),
            ),
        ),
        when(
            from_acc,
            element_types("src", "f32 int32"),
            unless(quantises, element_types("dst", "f16 bf16 f32 int32")),
            given(
                "pre_quant_scalar",
                on_a2a3(element_table("src dst", ("f32", "int8"), ("int32", "int8 f16"))),
                on_a5(
                    element_table(
                        "src dst",
                        ("f32 int32", "int8 f16 bf16"),
                        ("f32", "f32 hif8 e4m3"),
                    )
                ),
            ),
            on_a2a3(at_most(SRC.cols, A3_ACC_COLUMNS)),
        ),
    ],
)
