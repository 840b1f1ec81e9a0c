"""Moving tiles: to and from global memory, between memories, and within one."""

from compiler.chip import Space
from compiler.dialect.ir import Op
from compiler.dialect.tile.movement.library.indexed import misreads_column_of_indices
from compiler.dialect.tile.movement.library.transfers import stores_boxed_row
from compiler.dialect.tile.movement.routes import applies_relu, indexes_elements, quantises, route
from compiler.dialect.types import TileType
from compiler.emit.cpp.calls import call, calls, write_call
from compiler.emit.cpp.descriptors import descriptor_for
from compiler.emit.cpp.ops import by_rows
from compiler.emit.cpp.ops.searching import gather_by_comparison
from compiler.emit.cpp.ops.tiles import start_together
from compiler.emit.cpp.subviews import in_own_shape
from compiler.emit.cpp.writer import Emit, Writer

_FIXPIPE = "<!dst, !src, !fp, $accToVecMode, $reluPreMode>?"


def _through_fixpipe(instruction: str, *, is_window: bool = False) -> dict[str, str]:
    """With a tile of scales and no split between vector cores, the name ends in `_FP`."""
    position, exact = (
        (", index_row, index_col", ", -index_row, -index_col") if is_window else ("", "")
    )
    signature = f"{_FIXPIPE}(dst, src, fp{position})"
    return {
        "pre_quant_scalar": f"{instruction}{_FIXPIPE}(dst, src, +pre_quant_scalar{exact})",
        "accToVecMode": instruction + signature,
        "fp": f"{instruction}_FP{signature}",
        "": instruction + signature,
    }


_STORE = "<$l2_hint, $stPhase?, !src, !dst, $atomicType, $reluPreMode>(dst, src, +pre_quant_scalar)"
_CALLS: dict[str, str | dict[str, str]] = {
    "mgather": "MGATHER<$coalesce, $gatherOob?>(dst, mem, idx, scratch)",
    "tinsert": {
        "tinsertMode": "TINSERT<$tinsertMode>(dst, src, index_row, index_col)",
        **_through_fixpipe("TINSERT", is_window=True),
    },
    "ttrans": "TTRANS(dst, src, tmp)",
    "tconcat": "TCONCAT(dst, src0, src1)",
    "tconcatidx": "TCONCAT(dst, src0, src1, src0_idx, src1_idx)",
    "tgatherb": "TGATHERB(dst, src, offsets)",
    "tprint": "TPRINT<$printFormat>(src, tmp)",
}
_convert_and_store = call(
    {
        "fp": "TSTORE_FP<$l2_hint, !src, !dst, !fp, $atomicType, $reluPreMode>?(dst, src, fp)",
        "pre_quant_scalar": f"TSTORE{_STORE}",
        "reluPreMode": f"TSTORE{_STORE}",
        "atomicType": "TSTORE<$l2_hint, $stPhase?, !src, !dst, $atomicType>(dst, src)",
        "": "TSTORE<$l2_hint, $stPhase?>(dst, src)",
    }
)
_convert_and_move = call(_through_fixpipe("TMOV"))
_convert_and_extract = call(_through_fixpipe("TEXTRACT", is_window=True))


def _load(w: Writer, op: Op) -> None:
    if op.has("left_padding_num") or op.has("right_padding_num") or op.attr("init_out_buffer"):
        raise op.unsupported("with explicit padding in C++; give the tile a `pad` instead")
    write_call(w, op, "TLOAD<$l2_hint>(dst, src)")


def _transfer(emit: Emit) -> Emit:
    def with_descriptor(w: Writer, op: Op) -> None:
        with descriptor_for(w, op):
            emit(w, op)

    return with_descriptor


def _store(w: Writer, op: Op) -> None:
    (by_rows.store_row if stores_boxed_row(op) else _convert_and_store)(w, op)


def _move(w: Writer, op: Op) -> None:
    if op.has("fp") and op.tile("fp").space is not Space.SCALING:  # scratch, to pack exponents
        write_call(w, op, f"TMOV{'<0>' if op.attr('grpAxis') == 'axis0' else ''}(dst, src, fp)")
    elif by_rows.has_gaps_on_way_to_mat(w, op):
        by_rows.copy_to_mat(w, op)
    else:
        _convert_and_move(w, op)


def _extract(w: Writer, op: Op) -> None:
    is_plain = not (quantises(op) or op.has("accToVecMode"))
    if by_rows.has_gaps_on_way_to_mat(w, op):
        by_rows.copy_to_mat(w, op)
    elif is_plain and applies_relu(op) and route(op) == (Space.ACC, Space.VEC):
        # The overload that takes no mode drops the ReLU.
        parameters = "!dst, !src, pto::AccToVecMode::SingleModeVec0, $reluPreMode"
        write_call(w, op, f"TEXTRACT<{parameters}>(dst, src, index_row, index_col)")
    else:
        _convert_and_extract(w, op)


def _fill_padding(w: Writer, op: Op) -> None:
    src, dst = w.declared_type(op["src"]), op.tile("dst")
    if src.rows > dst.rows or src.cols > dst.cols:  # the library takes no larger source
        with in_own_shape(w, op["src"]):
            _pad(w, op, op.tile("src"), dst)
    else:
        _pad(w, op, src, dst)


def _pad(w: Writer, op: Op, src: TileType, dst: TileType) -> None:
    in_vec = src.space is Space.VEC and dst.space is Space.VEC
    if src.shape != dst.shape and not in_vec:
        message = f"`{op.name}` pads into a larger tile only in vec, not in {dst.space}"
        raise op.error("memory-space", message)
    if op.has("padValue"):
        parameters = "<!dst, $padValue>"
    elif src.shape != dst.shape:
        parameters = "<pto::TFillPadMode::Expand>"
    elif in_vec and start_together(w, op["src"], op["dst"]):
        parameters = "<pto::TFillPadMode::InPlace>"
    else:
        parameters = ""
    with in_own_shape(w, op["dst"]):  # all of which it fills
        write_call(w, op, f"TFILLPAD{parameters}(dst, src)")


def _gather(w: Writer, op: Op) -> None:
    if op.has("indices"):
        write_call(w, op, "TGATHER(dst, src, indices, tmp)")
    elif op.has("cdst"):
        gather_by_comparison(w, op)
    elif op.attr("axis") == "col":
        write_call(
            w, op, "TGATHER<!dst, !src, $maskPattern, pto::GatherAxis::GATHER_COL>(dst, src)"
        )
    else:
        with in_own_shape(w, op["dst"]):  # a pattern packs the rows that it thins out
            write_call(w, op, "TGATHER<!dst, !src, $maskPattern>(dst, src)")


def _scatter(w: Writer, op: Op) -> None:
    axis = ", pto::ScatterAxis::SCATTER_COL" if op.attr("axis") == "col" else ""
    with in_own_shape(w, op["dst"]):  # all of which it clears
        write_call(w, op, f"TSCATTER<$maskPattern{axis}>?(dst, src, indexes)")


def _scatter_to_memory(w: Writer, op: Op) -> None:
    if op.has("coalesce"):
        parameters = "$coalesce, $scatterAtomicOp, $scatterOob, $scatterConflict"
        write_call(w, op, f"MSCATTER<{parameters}>(mem, src, idx)")
    elif indexes_elements(op):  # the library would take each index for a row
        write_call(w, op, "MSCATTER<pto::Coalesce::Elem>(mem, src, idx)")
    elif misreads_column_of_indices(op, w.arch):
        by_rows.scatter_rows(w, op)
    else:
        write_call(w, op, "MSCATTER(mem, src, idx)")


EMITTERS: dict[str, Emit] = {
    **calls(_CALLS),
    "pto.tload": _transfer(_load),
    "pto.tprefetch": _transfer(call("TPREFETCH(dst, src)")),
    "pto.tstore": _transfer(_store),
    "pto.tmov": _move,
    "pto.textract": _extract,
    "pto.tfillpad": _fill_padding,
    "pto.tgather": _gather,
    "pto.tscatter": _scatter,
    "pto.mscatter": _scatter_to_memory,
}
