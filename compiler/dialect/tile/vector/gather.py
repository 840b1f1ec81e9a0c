"""Gathers and scatters within the vector memory."""

from compiler.chip import Pipe
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import TILE
from compiler.dialect.properties import INT32, choice, enum
from compiler.dialect.routines import (
    PLAIN,
    REORDERS,
    IgnoresExtents,
    ReadsInPart,
    Room,
    Routine,
    Scratch,
    by_isa,
    flags,
    works_only,
)
from compiler.dialect.rules import (
    attribute_in,
    element_types,
    forbids,
    full_precision,
    given,
    needs,
    on_a2a3,
    on_a5,
    same_element,
    same_element_size,
    unless,
    when,
    where,
)
from compiler.dialect.site import Rule, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.measures import DST, SRC, Extents, Measure, at_least, equal
from compiler.dialect.tile.rules import (
    element_bytes,
    element_table,
    row_major,
    row_major_vec,
    same_valid_shape,
)
from compiler.dialect.tile.scratch import like, placeholder, untouched
from compiler.dialect.tile.signatures import NUMBERS, SCALAR, SCRATCH, WIDE_NUMBERS, ins_outs
from compiler.dialect.tile.vector.library import scalar_unit_on_a3

LOCAL = TILE_LEVEL.family("Gather and scatter", pipe=Pipe.V, in_place=REORDERS, fills_result=False)
MASKED = LOCAL.family(
    attributes={
        "maskPattern": enum(enums.MASK_PATTERN).optional,
        "axis": choice("row col").optional,
    },
    rules=[
        given("axis", needs("maskPattern", "for `axis`")),
        given(
            "maskPattern",
            needs("axis", 'for a mask pattern: "row" or "col"'),
            forbids("indices indexes cdst k_value tmp", "with a mask pattern"),
            row_major_vec("src dst"),
        ),
    ],
)
_MASK_FORM = (
    "ins($src, {maskPattern = $maskPattern:full} : !src[?, $axis?]) outs($dst : !dst) {attrs}"
)
_PATTERN_BITS = 4
_PERIOD = Measure(
    "the mask's period", lambda op: _PATTERN_BITS // op.attr("maskPattern").count("1")
)


def _spread(sparse: Extents, dense: Extents) -> list[Rule]:
    """Along the mask's axis, each element of `dense` stands for a period of `sparse`."""
    return [
        where(
            "axis",
            "row",
            equal(DST.v_row, SRC.v_row),
            equal(sparse.v_col, dense.v_col * _PERIOD),
        ),
        where(
            "axis",
            "col",
            equal(DST.v_col, SRC.v_col),
            equal(sparse.v_row, dense.v_row * _PERIOD),
        ),
    ]


def _compares(op: Site) -> bool:
    return op.has("cdst") or op.has("k_value")


_INDEX_WIDTHS = ("int8 fp8 int16 f16", "int16"), ("int16 f16 int32 f32", "int32")
INDICES = Extents("indices")
_BY_MASK = given(
    "maskPattern",
    same_element_size("src dst"),
    on_a2a3(full_precision("src dst"), element_bytes("src", 2, 4)),
    on_a5(element_types("src dst", f"{NUMBERS} fp8 hif8")),
    equal(DST.v_col, DST.cols),
    *_spread(SRC, DST),
)
_BY_COMPARISON = when(
    _compares,
    needs("cdst k_value tmp", "to gather by comparison"),
    forbids("indices", "when it gathers by comparison"),
    element_types("dst", "int32"),
    same_element("dst cdst"),
    same_element("src k_value"),
    full_precision("tmp"),
    attribute_in("cmpMode", ["eq", "gt"]),
    on_a2a3(
        element_types("src", "f16 f32 int32"),
        when(lambda op: op.element("src").is_integer, attribute_in("cmpMode", ["eq"])),
    ),
    on_a5(element_types("src", WIDE_NUMBERS)),
    row_major_vec("src dst cdst tmp"),
)
_BY_INDEX = unless(
    lambda op: op.has("maskPattern") or _compares(op),
    needs("indices", "or a mask pattern"),
    same_element("src dst"),
    on_a2a3(
        needs("tmp", "to gather by index"),
        element_types("src", WIDE_NUMBERS),
        element_types("indices", "int32"),
        same_element("indices tmp"),
        same_valid_shape("indices tmp"),
    ),
    on_a5(
        element_types("src", "f16 f32 int8 int16 int32 fp8"),
        element_types("indices", "int16 int32"),
        full_precision("tmp"),
    ),
    equal(DST.v_col, DST.cols),
    equal(INDICES.v_col, INDICES.cols),
)


# The library compares only with a tile of integers, so our C++ has a scalar loop for `k_value`.
_SCALAR_SEARCH = Routine(first_pipe=Pipe.S, flags=flags("V>S S>V"))


def _gathering_scratch(op: OpLike) -> Scratch | None:
    if not op.has("indices"):
        return like("src") if op.has("cdst") else None
    if op.element("src").bits == 32:  # it then keeps the byte offsets in `dst`
        return untouched(like("indices"))
    return like("indices")._replace(room=_room_for_offsets, sized_by="dst")


def _room_for_offsets(op: OpLike, rows: int, cols: int) -> Room:
    """Each 16-bit element has an offset of twice its size."""
    return Room(rows, 2 * op.tile("dst").cols, is_packed=True)


MASKED.op(
    "tgather",
    "Picks elements of `src` by a tile of indices or by a repeating mask. With `k_value`, it lists "
    "the positions of the elements that pass a comparison, and counts them in `cdst`.",
    library=[
        works_only(
            where("axis", "col", attribute_in("maskPattern", ["P1111"])),
            otherwise="copies as many rows as src has, past the end of dst",
        ),
        works_only(
            on_a5(given("indices", element_table("src indices", *_INDEX_WIDTHS))),
            otherwise="reads the indices at another width",
        ),
    ],
    routine=lambda op: _SCALAR_SEARCH if op.has("cdst") else PLAIN,
    scratch=by_isa(
        a2a3=_gathering_scratch, a5=lambda op: placeholder("indices") if op.has("indices") else None
    ),
    facts=[ReadsInPart(), IgnoresExtents(lambda op: "src indices" if op.has("indices") else "")],
    operands={
        "src": TILE.read,
        "dst": TILE.write,
        "cdst": TILE.optional.write,
        "indices": TILE.optional.read,
        "tmp": SCRATCH,
        "k_value": SCALAR.optional,
    },
    attributes={"cmpMode": enum(enums.CMP).optional, "offset": INT32.optional},
    syntax=[
        _MASK_FORM,
        "ins($src, $indices[?, $tmp?] : !*) outs($dst : !*) {attrs}",
        "ins($src, $k_value[?, $tmp?] : !*) outs($dst, $cdst : !*) {attrs}",
    ],
    rules=[_BY_MASK, _BY_COMPARISON, _BY_INDEX],
)
LOCAL.op(
    "tgatherb",
    "Gathers 32-byte blocks of `src`, at the byte offsets that a tile lists.",
    facts=[ReadsInPart(), IgnoresExtents("src offsets")],
    **ins_outs(src=TILE.read, offsets=TILE.read),
    rules=[
        full_precision("src offsets dst"),
        element_bytes("dst", 1, 2, 4),
        on_a2a3(row_major("dst")),
    ],
)
MASKED.op(
    "tscatter",
    "Writes each element of `src` to the place in `dst` that its index gives, or spreads the "
    "elements by a repeating mask, with zeros between them.",
    operands={"src": TILE.read, "dst": TILE.write, "indexes": TILE.optional.read},
    syntax=[_MASK_FORM, "ins($src, $indexes : !*) outs($dst : !*) {attrs}"],
    routine=scalar_unit_on_a3(lambda op: op.attr("maskPattern") != "P1111"),
    rules=[
        same_element("src dst"),
        element_types("src", NUMBERS),
        *_spread(DST, SRC),
        unless(
            lambda op: op.has("maskPattern"),
            needs("indexes", "or a mask pattern"),
            row_major_vec("src indexes dst"),
            element_table("src indexes", ("f16 bf16 int8 int16", "int16"), ("f32 int32", "int32")),
            same_valid_shape("src indexes"),
            at_least(DST.v_row, SRC.v_row),
            at_least(DST.v_col, SRC.v_col),
        ),
    ],
)
