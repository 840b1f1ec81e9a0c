"""Allocation of tiles, their addresses, and their valid shapes."""

from itertools import pairwise

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect import types
from compiler.dialect.conv_config import ConvConfig
from compiler.dialect.interfaces.integers import address
from compiler.dialect.interfaces.views import Allocates, Measures, Rebinds, Slices
from compiler.dialect.kinds import CONV_TILE, I64, INDEX, MULTI_TILE, TILE, TILE_LIKE
from compiler.dialect.properties import attribute_of, integers
from compiler.dialect.rules import (
    FP4,
    describe,
    forbids,
    full_precision,
    given,
    of_kind,
    require,
    same_type,
    together,
)
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.dialect.tile.rules import SCALE_FRACTAL
from compiler.dialect.tile.signatures import ANY_TILE, CONVOLUTIONS
from compiler.dialect.types import (
    COMPACT_MODES,
    NONE_BOX,
    ROW_MAJOR,
    MultiTileType,
    TileType,
    element_of,
    spell_shape,
)
from compiler.integers.domain import Congruence
from compiler.rounding import round_up
from compiler.wording import counted, in_bytes

VALID_OPERANDS = ("valid_row", "valid_col")
VIEW_SEMANTICS = "pto.view_semantics"  # on an allocation that stands for a subview
PLANNED_ADDRESSES = "pto.multi_buffer_addrs"  # of each slot, left by the memory planner


VALID_TOGETHER = together("valid_row valid_col")


def _allocated(op: Site) -> TileType:
    """The type of the result, or of each of its slots."""
    result = op["result"].type
    return result.slot if isinstance(result, MultiTileType) else op.tile("result")


def _elements_fill_bytes(op: Site) -> Faults:
    tile = _allocated(op)
    if not element_of(tile).bytes or tile.element == types.INDEX:
        message = f"the tile holds {tile.element}, but needs integers or floats of whole bytes"
        yield Fault("element-type", message, "result")


def _lines_fill_blocks(op: Site) -> Faults:
    tile = _allocated(op)
    if tile.slayout != NONE_BOX or CONV_TILE.accepts(tile):
        return
    element = element_of(tile)
    unit = BLOCK_BYTES // 2 if element in FP4 else BLOCK_BYTES
    line, key, count = (
        ("row", "cols", tile.cols) if tile.blayout == ROW_MAJOR else ("column", "rows", tile.rows)
    )
    if (size := count * element.bytes) % unit:
        padded = round_up(size, unit) // element.bytes
        message = (
            f"a {line} of this {tile.blayout} tile takes {in_bytes(size)}, but must take a "
            f"multiple of {unit}; use {key}={padded} and keep {count} as the valid extent"
        )
        yield Fault("alignment", message, "result")


def _made_of_whole_boxes(op: Site) -> Faults:
    tile = _allocated(op)
    box_rows, box_cols = tile.box
    rows_are_free = tile.space is Space.VEC or tile.fractal == SCALE_FRACTAL or tile.rows == 1
    rows = tile.rows if rows_are_free else round_up(tile.rows, box_rows)
    if (whole := (rows, round_up(tile.cols, box_cols))) != tile.shape:
        message = (
            f"the tile is {spell_shape(tile.shape)}, but must be made of whole "
            f"{spell_shape(tile.box)} boxes; the next size that is, is {spell_shape(whole)}"
        )
        yield Fault("tile-shape", message, "result")


def _address_is_aligned(op: Site) -> Faults:
    addr, space = op.get("addr"), _allocated(op).space
    memory = op.arch.memories.get(space)
    if not addr or not memory or (address := addr.constant) is None:
        return
    if address < 0:
        message = f"{describe('addr', addr)} is {address}, but must be 0 or more"
        yield Fault("operand-value", message, "addr")
    elif address % memory.alignment:
        message = (
            f"{describe('addr', addr)} is {address}, but a tile in {space} must start at a "
            f"multiple of {in_bytes(memory.alignment)}, such as "
            f"{round_up(address, memory.alignment)}"
        )
        yield Fault("alignment", message, "addr")


def _dynamic_extents_are_given(op: Site) -> Faults:
    for name, extent in zip(VALID_OPERANDS, _allocated(op).valid, strict=True):
        if extent is None and not op.has(name):
            message = f"the type leaves `{name}` open with `?`; give it as `{name} = %value`"
            yield Fault("valid-shape", message, "result")
        elif extent is not None and op.has(name):
            message = f"the type fixes `{name}` at {extent}; drop the operand, or write `?` there"
            yield Fault("valid-shape", message, name)


def _planned_slots_are_apart(op: Site) -> Faults:
    buffer, addresses = op.type_of("result", types.MultiTileType), op.attr(PLANNED_ADDRESSES)
    if not integers(types.I64).accepts(op.attributes[PLANNED_ADDRESSES]):
        wanted = "be an `array<i64: ...>`"
    elif len(addresses) != buffer.count:
        wanted = f"list {buffer.count} addresses, one for each slot"
    elif min(addresses) < 0:
        wanted = "hold no negative address"
    elif any(high - low < buffer.slot.bytes for low, high in pairwise(sorted(addresses))):
        wanted = f"keep the slots {in_bytes(buffer.slot.bytes)} apart"
    else:
        return
    yield Fault("attribute-value", f"`{PLANNED_ADDRESSES}` must {wanted}", PLANNED_ADDRESSES)


def _slot_exists(op: Site) -> Faults:
    source, slot, result = op["source"], op["slot"], op["result"].type
    buffer = op.type_of("source", types.MultiTileType)
    if result != buffer.slot:
        message = f"the result is {result}, but the slots of {source} are {buffer.slot}"
        yield Fault("operand-type", message, "result", instead=buffer.slot.text)
    elif slot.constant is not None and not 0 <= slot.constant < buffer.count:
        message = (
            f"{describe('slot', slot)} is {slot.constant}, but {source} has "
            f"{counted(buffer.count, 'slot')}, numbered from 0"
        )
        yield Fault("operand-value", message, "slot")


def valid_extents_fit(tile: str) -> Rule:
    """Where `valid_row` and `valid_col` are constants, they lie within that tile's shape."""

    def rule(op: Site) -> Faults:
        for name, limit in zip(VALID_OPERANDS, op.tile(tile).shape, strict=True):
            value = op.get(name)
            if value and value.folded is not None and not 0 <= value.folded <= limit:
                message = (
                    f"{describe(name, value)} is {value.folded}, but must be from 0 to {limit}"
                )
                yield Fault("valid-shape", message, name)

    return rule


def dynamic_valid_shape(name: str) -> Rule:
    return require(
        name,
        "valid-shape",
        "a tile with valid shape ?x?",
        lambda type: isinstance(type, TileType) and type.valid == (None, None),
    )


def _source_is_local(op: Site) -> Faults:
    tile: Fact = op["source"]
    while alias := tile.made_by("pto.bitcast", "pto.treshape"):
        tile = alias.operands[0]
    if not tile.made_by("pto.alloc_tile", "pto.declare_tile"):
        origin = f"comes from `{tile.producer.name}`" if tile.producer else "is an argument"
        message = (
            f"{tile} {origin}, but `{op.name}` changes only a tile that "
            "`pto.alloc_tile` or `pto.declare_tile` made in this function"
        )
        yield Fault("operand-value", message, "source")


_CONV_CONFIG = attribute_of("a `#pto.conv_tile_config`", ConvConfig)

BUFFERS = TILE_LEVEL.family("Tile buffers")
_AT_ADDRESS = address(["addr"], [Congruence(0, 1)])
ALLOCATION = BUFFERS.family(
    view=Allocates(),
    traits=Trait.ALLOCATES,
    integer=lambda op: _AT_ADDRESS if op.has("addr") else None,
    operands={"addr": I64.optional, "valid_row": INDEX.optional, "valid_col": INDEX.optional},
    syntax="[? addr = $addr ?] [? valid_row = $valid_row ?] [? valid_col = $valid_col ?] "
    "{attrs} : !result",
    rules=[
        _elements_fill_bytes,
        _lines_fill_blocks,
        _made_of_whole_boxes,
        _address_is_aligned,
        _dynamic_extents_are_given,
    ],
)
ALLOCATION.op(
    "alloc_tile",
    "Allocates a tile on the chip, at `addr` or else where the memory planner puts it.",
    results={"result": ANY_TILE},
    attributes={"config": _CONV_CONFIG.optional.during(CONVOLUTIONS)},
    rules=[given("config", of_kind("result", CONV_TILE))],
)
ALLOCATION.op(
    "alloc_multi_tile",
    "Allocates several tiles of one type, so that a loop can fill one while it uses another.",
    results={"result": MULTI_TILE},
    rules=[
        full_precision("result"),
        require(
            "result",
            "tile-layout",
            "slots without that padding, which would reach into the next slot",
            lambda buffer: COMPACT_MODES[buffer.slot.compact] != "row_plus_one",
            lambda _: "compacted as row_plus_one",
            of=MultiTileType,
        ),
        given(
            PLANNED_ADDRESSES,
            forbids("addr", "once its slots are planned"),
            _planned_slots_are_apart,
        ),
    ],
)
BUFFERS.op(
    "multi_tile_get",
    "Picks one slot of a multi-buffer tile.",
    operands={"source": MULTI_TILE, "slot": INDEX},
    results={"result": TILE},
    syntax="$source[$slot] {attrs} : !source -> !result",
    traits=Trait.PURE,
    rules=[_slot_exists],
    view=Slices("source", "slot"),
)
BUFFERS.op(
    "declare_tile",
    "Declares a tile with no memory yet; `pto.tassign` or `pto.tpop` gives it an address.",
    view=Allocates(is_declared=True),
    results={"tile": TILE_LIKE},
    syntax="{attrs} -> !tile",
)
BUFFERS.op(
    "tassign",
    "Points a tile at another address. The result is the same tile.",
    view=Rebinds("tile", address="addr"),
    integer=_AT_ADDRESS,
    operands={"tile": ANY_TILE, "addr": I64},
    results={"result": ANY_TILE},
    syntax="$tile, $addr {attrs} : !tile -> !result",
    rules=[same_type("tile result"), _address_is_aligned],
)

VALID_SHAPE = TILE_LEVEL.family("Valid shapes")
VALID_SHAPE.op(
    "set_validshape",
    "Changes how many rows and columns of a tile hold data, without moving any.",
    view=Rebinds("source"),
    fills_result=False,
    operands={"source": TILE.write, "valid_row": INDEX, "valid_col": INDEX},
    syntax="$source, $valid_row, $valid_col {attrs} : !source",
    rules=[dynamic_valid_shape("source"), _source_is_local, valid_extents_fit("source")],
)
VALID_SHAPE.op(
    "get_validshape",
    "Gives the numbers of rows and columns of a tile that hold data now.",
    view=Measures("source", (0, 1)),
    operands={"source": TILE.read},
    results={"valid_row": INDEX, "valid_col": INDEX},
    syntax="$source {attrs} : !source",
)
VALID_EXTENT = VALID_SHAPE.family(
    operands={"src": TILE},
    results={"result": INDEX},
    syntax="$src {attrs} : !src -> !result",
    traits=Trait.PURE,
)
VALID_EXTENT.op(
    "tile_valid_rows",
    "Gives the number of rows of a tile that hold data.",
    view=Measures("src", (0,)),
)
VALID_EXTENT.op(
    "tile_valid_cols",
    "Gives the number of columns of a tile that hold data.",
    view=Measures("src", (1,)),
)
