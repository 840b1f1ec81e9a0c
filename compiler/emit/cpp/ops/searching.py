"""The `pto.tgather` that lists the positions of the elements which pass a comparison.

The library's routine compares each row with an integer from a tile, so it cannot take the op's
scalar. The scalar unit does the search instead.
"""

from compiler.dialect.ir import Op
from compiler.emit.cpp.calls import write_call
from compiler.emit.cpp.writer import Writer

_HELPER = """\
template <CmpMode Mode, typename Compared, typename Dst, typename Counts, typename Src>
static AICORE inline void PTOAS__TGATHER_WHERE(
    Dst& dst, Counts& counts, Src& src, typename Src::DType k,
    uint32_t offset, uint32_t src_cols, uint32_t dst_cols) {
  set_flag(PIPE_V, PIPE_S, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_S, EVENT_ID0);
  for (uint32_t row = 0; row < src.GetValidRow(); ++row) {
    uint32_t found = 0;
    for (uint32_t col = 0; col < src.GetValidCol(); ++col) {
      Compared value = (Compared)src.GetValue(row * Src::Cols + col);
      if (Mode == CmpMode::GT ? value > (Compared)k : value == (Compared)k) {
        if (found < dst_cols) dst.SetValue(row * Dst::Cols + found, offset + row * src_cols + col);
        ++found;
      }
    }
    counts.SetValue(row, found);
  }
  set_flag(PIPE_S, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_S, PIPE_V, EVENT_ID0);
}"""


def gather_by_comparison(w: Writer, op: Op) -> None:
    w.unit.helpers.add(_HELPER)
    mode = "$cmpMode" if op.has("cmpMode") else "CmpMode::EQ"
    compared = "float" if op.element("src").is_float else "int64_t"
    numbers = f"{op.attr('offset') or 0}, {op.tile('src').cols}, {op.tile('dst').cols}"
    arguments = f"dst, cdst, src, k_value, {numbers}"
    write_call(w, op, f"PTOAS__TGATHER_WHERE<{mode}, {compared}>({arguments})")
