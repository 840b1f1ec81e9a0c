"""Copies between global memory, UB and L1."""

from compiler.analysis.integers import integers_of_ir
from compiler.chip import BLOCK_BYTES, Space
from compiler.emit.llvm.intrinsics import (
    Computed,
    bits_as,
    by_isa,
    into,
    intrinsic,
    low_bits,
    pto_ops,
    shifted_right,
    word,
)
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.types import NoLoweringError
from compiler.emit.llvm.values import HALF, I64, Value


def ends(source: Space, destination: Space) -> tuple[Computed, Computed]:
    """The first two arguments of every copy."""
    return into(destination, "destination"), into(source, "source")


_TO_UB, _FROM_UB = ends(Space.GM, Space.VEC), ends(Space.VEC, Space.GM)
_TO_L1 = ends(Space.GM, Space.MAT)
_ROWS = {0: "sid", 4: "n_burst", 25: "len_burst", 60: "l2_cache_ctl"}
_PADDING = {46: "left_padding_count", 52: "right_padding_count", 58: "data_select_bit"}
_PADDED_ROWS = word(_ROWS | _PADDING), word({0: "gm_stride", 40: "ub_stride"})
_BLOCKS = {16: "len_burst", 32: "src_stride", 48: "dst_stride"}
_BETWEEN_MEMORIES = word({0: "sid", 4: "n_burst"} | _BLOCKS)
_TO_FRACTALS = (
    *_TO_L1,
    word({0: "sid", 4: "loop1_src_stride", 44: "l2_cache_ctrl", 48: "n_value"}),
    word({0: "d_value", 21: "loop4_src_stride", 61: "smallc0_en"}),
)
_FILLED_RUNS = word(
    {
        0: low_bits(15, "repeat_times"),
        16: low_bits(15, "block_num_32b"),
        32: low_bits(15, "dst_gap_32b"),
    }
)


def _one_run_of_blocks(at: Lowering) -> Value:
    is_whole = integers_of_ir().is_multiple(at.op["len_burst"], BLOCK_BYTES)
    if at.operand("n_burst").bits != 1 or not is_whole:
        raise NoLoweringError(f"for A2/A3, except as one burst of {BLOCK_BYTES}-byte blocks")
    return word({0: "sid", 4: "n_burst", 16: shifted_right(5, "len_burst")})(at)


def _load_on_a3(at: Lowering) -> None:
    if at.op.has("has_pad"):
        intrinsic("MOV.OUT.TO.UB.ALIGN.V2.{source:copied}", *_TO_UB, *_PADDED_ROWS)(at)
    else:
        intrinsic("MOV.OUT.TO.UB.v220", *_TO_UB, _one_run_of_blocks)(at)


def _fill(suffix: str, pattern: Computed) -> Lower:
    return intrinsic(f"CREATE.CBUF.MATRIX.v3.{suffix}", "dst", _FILLED_RUNS, pattern)


_FILLS = {
    16: _fill("u16.h", bits_as(HALF, "raw_value")),
    32: _fill("u32", bits_as(I64, "raw_value")),
}

LOWERINGS = pto_ops(
    {
        "copy_gm_to_ubuf": by_isa(
            a2a3=_load_on_a3,
            a5=intrinsic("MOV.OUT.TO.UB.ALIGN.V2.{source:copied}.DV", *_TO_UB, *_PADDED_ROWS),
        ),
        "copy_ubuf_to_gm": by_isa(
            a2a3=intrinsic("MOV.UB.TO.OUT.v220.1", *_FROM_UB, _one_run_of_blocks),
            a5=intrinsic(
                "MOV.UB.TO.OUT.ALIGN.V2.DV",
                *_FROM_UB,
                word(_ROWS),
                word({0: "burst_dst_stride", 40: "burst_src_stride"}),
            ),
        ),
        "copy_ubuf_to_ubuf": intrinsic(
            "MOV.UB.TO.UB.v310", *ends(Space.VEC, Space.VEC), word({0: "n_burst"} | _BLOCKS)
        ),
        "copy_ubuf_to_cbuf": intrinsic(
            "MOV.UB.TO.L1.v310", *ends(Space.VEC, Space.MAT), _BETWEEN_MEMORIES
        ),
        "copy_cbuf_to_ubuf": intrinsic(
            "MOV.L1.TO.UB.v310", *ends(Space.MAT, Space.VEC), _BETWEEN_MEMORIES
        ),
        "copy_gm_to_cbuf": intrinsic(
            "MOV.OUT.TO.L1.ALIGN.V2.{source:copied}.DV",
            *_TO_L1,
            word({4: "n_burst", 25: "len_burst"}),
            word({0: "src_stride", 40: "dst_stride"}),
        ),
        "copy_gm_to_cbuf_multi_nd2nz": intrinsic(
            "MOV.OUT.TO.L1.MULTI.ND2NZ.U{source:bits}.V310", *_TO_FRACTALS
        ),
        "copy_gm_to_cbuf_multi_dn2nz": intrinsic(
            "MOV.OUT.TO.L1.MULTI.DN2NZ.u{source:bits}", *_TO_FRACTALS
        ),
        "create_cbuf_matrix": lambda at: _FILLS[at.op.attr("fill_word_bits")](at),
    }
)
