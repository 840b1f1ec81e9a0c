"""Gathers from global memory and scatters to it, by a tile of indices."""

from dataclasses import replace

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Pipe, Space
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import PARTITION_VIEW, TILE
from compiler.dialect.properties import enum
from compiler.dialect.routines import PLAIN, Routine, by_isa, flags
from compiler.dialect.rules import (
    compatible,
    describe,
    element_types,
    forbids,
    needs,
    of_kind,
    on_a2a3,
    on_a5,
    same_element,
    when,
    where,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.measures import DST, multiple_of
from compiler.dialect.tile.movement.library.indexed import limits
from compiler.dialect.tile.movement.routes import indexes_elements
from compiler.dialect.tile.rules import OPERAND_FRACTAL, fractal, in_vec, laid_out
from compiler.dialect.tile.signatures import NUMBERS
from compiler.dialect.tile.storage.views import nd_view
from compiler.dialect.types import ROW_MAJOR, Shape, spell_shape
from compiler.wording import one_of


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


def _gathers_into_mat(op: OpLike) -> bool:
    return op.tile("dst").space is Space.MAT


# The scalar unit reads the indices, and either copies the elements or has them transferred.
_INTO_MAT = Routine(Pipe.S, Pipe.MTE2, flags("S>MTE2"))
_ROWS_IN = Routine(Pipe.S, Pipe.MTE2, flags("V>S MTE3>S S>MTE2 MTE2>V MTE2>MTE3 S>V S>MTE3"))
_ROWS_OUT = Routine(Pipe.S, Pipe.MTE3, flags("V>S MTE2>S S>MTE3 MTE3>S MTE3>V MTE3>MTE2"))
_ROWS_ADDED = replace(_ROWS_OUT, flags=(*_ROWS_OUT.flags, *flags("S>V S>MTE2")))
_ELEMENTS = Routine(Pipe.S, Pipe.S, flags("V>S MTE2>S MTE3>S S>V S>MTE2 S>MTE3"))
# On A5 threads on the vector unit do the work, unless the tile's type has one valid element.
_ONE_ELEMENT = Routine(flags=flags("V>S S>V"))


def _gather_on_a3(op: OpLike) -> Routine:
    if _gathers_into_mat(op):
        return _INTO_MAT
    return _ELEMENTS if indexes_elements(op) else _ROWS_IN


def _gather_on_a5(op: OpLike) -> Routine:
    if _gathers_into_mat(op):
        return _INTO_MAT
    return _ONE_ELEMENT if indexes_elements(op) and op.tile("dst").valid == (1, 1) else PLAIN


def _scatter_on_a3(op: OpLike) -> Routine:
    if indexes_elements(op):
        return _ELEMENTS
    return _ROWS_OUT if op.attr("scatterAtomicOp") == "none" else _ROWS_ADDED


def _scatter_on_a5(op: OpLike) -> Routine:
    return _ONE_ELEMENT if indexes_elements(op) and op.tile("src").valid == (1, 1) else PLAIN


GLOBAL = TILE_LEVEL.family(
    "Gather and scatter",
    rules=[
        on_a2a3(element_types("src dst", NUMBERS)),
        on_a5(element_types("src dst", f"{NUMBERS} fp8 hif8")),
        element_types("idx", "int32"),
        same_element("src dst mem scratch"),
        nd_view("mem"),
    ],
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
    pipe=by_isa(a2a3=Pipe.MTE2, a5=lambda op: Pipe.MTE2 if _gathers_into_mat(op) else Pipe.V),
    routine=by_isa(a2a3=_gather_on_a3, a5=_gather_on_a5),
    fills_result=False,
    library=limits("dst"),
    rules=[
        when(
            _gathers_into_mat,
            of_kind("idx", PARTITION_VIEW),
            laid_out("dst", "NZ"),
            fractal("dst", OPERAND_FRACTAL),
            multiple_of(DST.rows, FRACTAL_ROWS),
            multiple_of(DST.cols * DST.element_bytes, BLOCK_BYTES),
            where("coalesce", "elem", needs("scratch", "for single elements")),
            where("coalesce", "row", forbids("scratch", "for whole rows")),
            otherwise=[forbids("scratch", "unless `dst` is in mat"), *_indexed_tile("dst")],
        ),
    ],
)
GLOBAL.op(
    "mscatter",
    "Stores the rows or the single elements of a tile at the places in global memory that `idx` "
    "lists, or combines them atomically with what is there.",
    atomic=lambda op: op.attr("scatterAtomicOp") != "none",
    operands={"src": TILE.read, "idx": TILE.read, "mem": PARTITION_VIEW.write},
    attributes={
        "coalesce": enum(enums.COALESCE).optional,
        "scatterAtomicOp": enum(enums.SCATTER_ATOMIC_OP).defaults_to("none"),
        "scatterOob": enum(enums.SCATTER_OOB).defaults_to("undefined"),
        "scatterConflict": enum(enums.SCATTER_CONFLICT).optional,
    },
    syntax="ins($src, $idx : !*) outs($mem : !*) {attrs}",
    pipe=by_isa(a2a3=Pipe.MTE3, a5=Pipe.V),
    routine=by_isa(a2a3=_scatter_on_a3, a5=_scatter_on_a5),
    library=limits("src"),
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
        on_a2a3(forbids("scatterConflict", "(only A5 does)")),
        where("scatterAtomicOp", "add", element_types("src", "f16 f32 int32")),
        when(
            lambda op: op.attr("scatterAtomicOp") in ("max", "min"),
            element_types("src", "f32 int32"),
        ),
    ],
)
