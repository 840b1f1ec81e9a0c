"""Gathers and scatters: within the vector memory, and between it and global memory."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import Any

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Arch, Pipe, Space
from compiler.dialect import enums
from compiler.dialect.fields import Fields
from compiler.dialect.kinds import PARTITION_VIEW, TILE
from compiler.dialect.properties import INT32, choice, enum
from compiler.dialect.rules import (
    attribute_in,
    describe,
    element_types,
    forbids,
    given,
    needs,
    of_kind,
    on_a3,
    on_a5,
    same_element,
    same_element_size,
    when,
)
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.measures import DST, SRC, Extents, Measure, at_least, equal, multiple_of
from compiler.dialect.tile.movement import (
    element_bytes,
    element_table,
    fractal,
    laid_out,
)
from compiler.dialect.tile.rules import (
    compatible,
    in_vec,
    ordinary,
    row_major,
    row_major_vec,
    same_valid_shape,
)
from compiler.dialect.tile.vector_unit import (
    NUMBERS,
    SCALAR,
    TMP,
    TMP_IDLE_ON_A5,
    WIDE_NUMBERS,
    ins_outs,
)
from compiler.dialect.types import ROW_MAJOR, Shape, element_of, spell_shape
from compiler.wording import one_of

# Within the vector memory

LOCAL = TILE_LEVEL.family("Gather and scatter", pipe=Pipe.V)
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
            *(
                forbids(name, "with a mask pattern")
                for name in ("indices", "indexes", "cdst", "k_value", "tmp")
            ),
            row_major_vec("src dst"),
        ),
    ],
)
_MASK_FORM = (
    "ins($src, {maskPattern = $maskPattern:full} : !src[?, $axis?]) outs($dst : !dst) {attrs}"
)
_PERIOD = Measure("the mask's period", lambda op: 4 // op.attr("maskPattern").count("1"))


def _spread(sparse: Extents, dense: Extents) -> list[Rule]:
    """Along the mask's axis, each element of `dense` stands for a period of `sparse`."""
    return [
        when(
            lambda op: op.attr("axis") == "row",
            equal(DST.v_row, SRC.v_row),
            equal(sparse.v_col, dense.v_col * _PERIOD),
        ),
        when(
            lambda op: op.attr("axis") == "col",
            equal(DST.v_col, SRC.v_col),
            equal(sparse.v_row, dense.v_row * _PERIOD),
        ),
    ]


def _compares(op: Site) -> bool:
    return op.has("cdst") or op.has("k_value")


INDICES = Extents("indices")
_BY_MASK = given(
    "maskPattern",
    same_element_size("src dst"),
    on_a3(ordinary("src dst"), element_bytes("src", 2, 4)),
    on_a5(element_types("src dst", f"{NUMBERS} fp8 hif8")),
    equal(DST.v_col, DST.cols),
    *_spread(SRC, DST),
)
_BY_COMPARISON = when(
    _compares,
    *(needs(name, "to gather by comparison") for name in ("cdst", "k_value", "tmp")),
    forbids("indices", "when it gathers by comparison"),
    element_types("dst", "int32"),
    same_element("dst cdst"),
    same_element("src k_value"),
    ordinary("tmp"),
    attribute_in("cmpMode", ["eq", "gt"]),
    on_a3(
        element_types("src", "f16 f32 int32"),
        when(lambda op: op.element("src").is_integer, attribute_in("cmpMode", ["eq"])),
    ),
    on_a5(element_types("src", WIDE_NUMBERS)),
    row_major_vec("src dst cdst tmp"),
)
_BY_INDEX = when(
    lambda op: not (op.has("maskPattern") or _compares(op)),
    needs("indices", "or a mask pattern"),
    same_element("src dst"),
    on_a3(
        needs("tmp", "to gather by index"),
        element_types("src", WIDE_NUMBERS),
        element_types("indices", "int32"),
        same_element("indices tmp"),
        same_valid_shape("indices tmp"),
    ),
    on_a5(
        element_types("src", "f16 f32 int8 int16 int32 fp8"),
        element_types("indices", "int16 int32"),
        ordinary("tmp"),
    ),
    equal(DST.v_col, DST.cols),
    equal(INDICES.v_col, INDICES.cols),
)
MASKED.op(
    "tgather",
    "Picks elements of `src` by a tile of indices or by a repeating mask. With `k_value`, it lists "
    "the positions of the elements that pass a comparison, and counts them in `cdst`.",
    operands={
        "src": TILE.read,
        "dst": TILE.write,
        "cdst": TILE.optional.write,
        "indices": TILE.optional.read,
        "tmp": TMP,
        "k_value": SCALAR.optional,
    },
    attributes={"cmpMode": enum(enums.CMP).optional, "offset": INT32.optional},
    syntax=[
        _MASK_FORM,
        "ins($src, $indices[?, $tmp?] : !*) outs($dst : !*) {attrs}",
        "ins($src, $k_value[?, $tmp?] : !*) outs($dst, $cdst : !*) {attrs}",
    ],
    facts=[TMP_IDLE_ON_A5],
    rules=[_BY_MASK, _BY_COMPARISON, _BY_INDEX],
)
LOCAL.op(
    "tgatherb",
    "Gathers 32-byte blocks of `src`, at the byte offsets that a tile lists.",
    **ins_outs(src=TILE.read, offsets=TILE.read),
    rules=[
        ordinary("src offsets dst"),
        element_bytes("dst", 1, 2, 4),
        on_a3(row_major("dst")),
    ],
)
MASKED.op(
    "tscatter",
    "Writes each element of `src` to the place in `dst` that its index gives, or spreads the "
    "elements by a repeating mask, with zeros between them.",
    operands={"src": TILE.read, "dst": TILE.write, "indexes": TILE.optional.read},
    syntax=[_MASK_FORM, "ins($src, $indexes : !*) outs($dst : !*) {attrs}"],
    pipe=lambda op, arch: Pipe.S if arch is Arch.A3 and op.has("indexes") else Pipe.V,
    rules=[
        same_element("src dst"),
        element_types("src", NUMBERS),
        *_spread(DST, SRC),
        when(
            lambda op: not op.has("maskPattern"),
            needs("indexes", "or a mask pattern"),
            row_major_vec("src indexes dst"),
            element_table("src indexes", ("f16 bf16 int8 int16", "int16"), ("f32 int32", "int32")),
            same_valid_shape("src indexes"),
            at_least(DST.v_row, SRC.v_row),
            at_least(DST.v_col, SRC.v_col),
        ),
    ],
)

# From and to global memory


def _is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether the first dimension is contiguous, and each later one follows without a gap."""
    return list(strides) == list(accumulate(shape[:-1], mul, initial=1))


def _declared_layout(view: Fact) -> str | None:
    """The layout that the `make_tensor_view` behind a view names, or that its strides show."""
    while partition := view.made_by("pto.partition_view"):
        view = partition["source"]
    made = view.made_by("pto.make_tensor_view")
    if made is None:
        return None
    if made.has("layout"):
        return str(made.attr("layout"))
    shape = view.type.shape
    strides = [number for value in made.all("strides") if (number := value.constant) is not None]
    if None in shape or len(strides) != len(shape):
        return None
    if len(shape) >= 5:
        is_fractal = (
            shape[2] == FRACTAL_ROWS and shape[3] * element_of(view.type).bytes == BLOCK_BYTES
        )
        if is_fractal and strides[3:5] == [shape[4], 1]:
            return "nz"
    by_columns = _is_dense(shape, strides) and not _is_dense(shape[::-1], strides[::-1])
    return "dn" if by_columns else "nd"


def nd_view(name: str) -> Rule:
    def rule(op: Site) -> Faults:
        if op.has(name) and (layout := _declared_layout(op[name])) not in (None, "nd"):
            message = f"{describe(name, op[name])} has layout {layout}, but `{op.name}` needs nd"
            yield Fault("view-shape", message, name)

    return rule


def _index_shapes(coalesce: str | None, by_rows: bool, data: Shape) -> list[Shape]:
    """The valid shapes that an index tile may have; an extent of 1 may also be 0."""
    column: list[Shape] = [(data[0], 1), (data[0], 0)]
    if coalesce == "row":
        return [shape[::-1] for shape in column] if by_rows else column
    return [data, *column] if coalesce is None and by_rows else [data]


def _indexed_tile(name: str) -> list[Rule]:
    """The rules for a tile in vec, and the tile of indices that goes with it."""

    def index_fits(op: Site) -> Faults:
        index, data = op.tile("idx"), op.tile(name).valid
        shapes = _index_shapes(op.attr("coalesce"), index.blayout == ROW_MAJOR, data)
        if not any(compatible(index.valid, shape) for shape in shapes):
            wanted = one_of(spell_shape(s) for s in shapes if s is data or 0 not in s)
            message = (
                f"{describe('idx', op['idx'])} has valid shape {spell_shape(index.valid)}, but a "
                f"{index.blayout} index for {describe(name, op[name])} must have {wanted}"
            )
            yield Fault("valid-shape", message, "idx")

    return [
        of_kind("idx", TILE),
        in_vec(f"{name} idx"),
        laid_out(name, "ND"),
        laid_out("idx", "ND DN"),
        index_fits,
    ]


def _gathers_into_mat(op: Fields[Any]) -> bool:
    return op.tile("dst").space is Space.MAT


GLOBAL = LOCAL.family(
    rules=[
        on_a3(element_types("src dst", NUMBERS)),
        on_a5(element_types("src dst", f"{NUMBERS} fp8 hif8")),
        element_types("idx", "int32"),
        same_element("src dst mem scratch"),
        nd_view("mem"),
    ]
)
GLOBAL.op(
    "mgather",
    "Loads the rows or the single elements of a view of global memory that `idx` lists.",
    operands={
        "mem": PARTITION_VIEW.read,
        "idx": (TILE | PARTITION_VIEW).read,
        "dst": TILE.write,
        "scratch": PARTITION_VIEW.optional.scratch,
    },
    attributes={
        "coalesce": enum(enums.COALESCE),
        "gatherOob": enum(enums.GATHER_OOB).defaults_to("undefined"),
    },
    syntax="ins($mem, $idx[?, $scratch?] : !*) outs($dst : !*) {attrs}",
    pipe=lambda op, arch: Pipe.MTE2 if arch is Arch.A3 or _gathers_into_mat(op) else Pipe.V,
    rules=[
        when(
            _gathers_into_mat,
            of_kind("idx", PARTITION_VIEW),
            laid_out("dst", "NZ"),
            fractal("dst", 512),
            multiple_of(DST.rows, FRACTAL_ROWS),
            multiple_of(DST.cols * DST.element_bytes, BLOCK_BYTES),
            when(lambda op: op.attr("coalesce") == "elem", needs("scratch", "for single elements")),
            when(lambda op: op.attr("coalesce") == "row", forbids("scratch", "for whole rows")),
        ),
        when(
            lambda op: not _gathers_into_mat(op),
            forbids("scratch", "unless `dst` is in mat"),
            *_indexed_tile("dst"),
        ),
    ],
)
GLOBAL.op(
    "mscatter",
    "Stores the rows or the single elements of a tile at the places in global memory that `idx` "
    "lists, or combines them atomically with what is there.",
    operands={"src": TILE.read, "idx": TILE.read, "mem": PARTITION_VIEW.write},
    attributes={
        "coalesce": enum(enums.COALESCE).optional,
        "scatterAtomicOp": enum(enums.SCATTER_ATOMIC_OP).defaults_to("none"),
        "scatterOob": enum(enums.SCATTER_OOB).defaults_to("undefined"),
        "scatterConflict": enum(enums.SCATTER_CONFLICT).optional,
    },
    syntax="ins($src, $idx : !*) outs($mem : !*) {attrs}",
    pipe=lambda _, arch: Pipe.MTE3 if arch is Arch.A3 else Pipe.V,
    rules=[
        *_indexed_tile("src"),
        when(
            lambda op: (
                op.attr("scatterAtomicOp") != "none"
                or op.attr("scatterOob") != "undefined"
                or op.has("scatterConflict")
            ),
            needs("coalesce", "for an atomic, out-of-bounds or conflict mode"),
        ),
        on_a3(forbids("scatterConflict", "(only A5 does)")),
        when(lambda op: op.attr("scatterAtomicOp") == "add", element_types("src", "f16 f32 int32")),
        when(
            lambda op: op.attr("scatterAtomicOp") in ("max", "min"),
            element_types("src", "f32 int32"),
        ),
    ],
)
