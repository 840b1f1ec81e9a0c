"""Element-wise ops on tiles whose valid parts differ: where only one has data, it is copied."""

from compiler.dialect.kinds import TILE_LIKE
from compiler.dialect.routines import compiles_only
from compiler.dialect.rules import (
    all_of,
    compatible,
    describe,
    element_types,
    on_a2a3,
    same_element,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.tile.measures import DST, SRC0, SRC1, at_most
from compiler.dialect.tile.rules import (
    elements_by_isa,
    identical_valid_shape,
    row_major,
    same_shape,
    two_dimensional,
    valid_of,
)
from compiler.dialect.tile.signatures import (
    FLOATS,
    NUMBERS,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_outs_syntax,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import SIGNED_ON_A3
from compiler.dialect.types import spell_shape

_SOURCES = ("src0", "src1")


_SOURCES_FIT = all_of(
    at_most(SRC0.v_row, DST.v_row),
    at_most(SRC0.v_col, DST.v_col),
    at_most(SRC1.v_row, DST.v_row),
    at_most(SRC1.v_col, DST.v_col),
)


def _one_source_fills(op: Site) -> Faults:
    room = valid_of(op["dst"].type)
    shapes = [valid_of(op[name].type) for name in _SOURCES]
    if not any(compatible(shape, room) for shape in shapes):
        message = (
            f"{describe('dst', op['dst'])} has valid shape {spell_shape(room)}, but the sources "
            f"have {' and '.join(map(spell_shape, shapes))}; one of them must fill it"
        )
        yield Fault("valid-shape", message, "dst")


_READ, _WRITE = TILE_LIKE.read, TILE_LIKE.write
_PARTIAL = VECTOR_OP.family(
    "Partial element-wise",
    operands={"src0": _READ, "src1": _READ, "dst": _WRITE},
    syntax=ins_outs_syntax(*_SOURCES),
    rules=[
        same_element("src0 src1 dst"),
        two_dimensional("src0 src1 dst"),
        elements_by_isa("dst", a2a3=WIDE_NUMBERS, a5=NUMBERS),
        _SOURCES_FIT,
        on_a2a3(_one_source_fills),
    ],
)
_OF_VALUES = _PARTIAL.family(
    library=[SIGNED_ON_A3, compiles_only(on_a2a3(row_major("src0 src1 dst")))],
    cost=(costs.TWO_SOURCES,),
)
_OF_VALUES.op("tpartadd", "Adds two tiles where both are valid, and copies where only one is.")
_OF_VALUES.op(
    "tpartmul", "Multiplies two tiles where both are valid, and copies where only one is."
)

_SAME_SHAPE = same_shape("src0 src1 dst")
_EXTREME = _OF_VALUES.family(rules=[_SAME_SHAPE])
_EXTREME.op("tpartmax", "Takes the larger element where both tiles are valid, else the valid one.")
_EXTREME.op("tpartmin", "Takes the smaller element where both tiles are valid, else the valid one.")

_INDEXED = _PARTIAL.family(
    library=[compiles_only(element_types("dst", FLOATS))],
    operands={
        "src0": _READ,
        "src1": _READ,
        "src0_idx": _READ,
        "src1_idx": _READ,
        "dst": _WRITE,
        "dst_idx": _WRITE,
    },
    syntax="ins($src0, $src1, $src0_idx, $src1_idx : !*) outs($dst, $dst_idx : !*) {attrs}",
    rules=[
        _SAME_SHAPE,
        _one_source_fills,
        same_element("src0_idx src1_idx dst_idx"),
        element_types("dst_idx", "int32"),
        same_shape("src0 src0_idx src1_idx dst_idx"),
        identical_valid_shape("src0 src0_idx"),
        identical_valid_shape("src1 src1_idx"),
        identical_valid_shape("dst dst_idx"),
    ],
)
_INDEXED.op("tpartargmax", "As `pto.tpartmax`, and also keeps the index that goes with the winner.")
_INDEXED.op("tpartargmin", "As `pto.tpartmin`, and also keeps the index that goes with the winner.")
