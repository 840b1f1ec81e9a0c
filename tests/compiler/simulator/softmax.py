"""A softmax over rows, for the tests of chosen arguments and of provenance."""

SOFTMAX = """\
!tile = !pto.tile_buf<vec, 8x64xf32>
!column = !pto.tile_buf<vec, 8x1xf32, blayout=col_major>
!tensor = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<8x64xf32>
func.func @softmax(%x: !pto.ptr<f32>, %out: !pto.ptr<f32>, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %xs = pto.make_tensor_view %x, shape = [%rows, %c64], strides = [%c64, %c1] : !tensor
  %outs = pto.make_tensor_view %out, shape = [%rows, %c64], strides = [%c64, %c1] : !tensor
  %t = pto.alloc_tile : !tile
  %e = pto.alloc_tile : !tile
  %tmp = pto.alloc_tile : !tile
  %top = pto.alloc_tile : !column
  %sum = pto.alloc_tile : !column
  scf.for %row = %c0 to %rows step %c8 {
    %from = pto.partition_view %xs, offsets = [%row, %c0],
      sizes = [%c8, %c64] : !tensor -> !window
    %to = pto.partition_view %outs, offsets = [%row, %c0],
      sizes = [%c8, %c64] : !tensor -> !window
    pto.tload ins(%from : !window) outs(%t : !tile)
    pto.trowmax ins(%t, %tmp : !tile, !tile) outs(%top : !column)
    pto.trowexpandsub ins(%t, %top : !tile, !column) outs(%e : !tile)
    pto.texp ins(%e : !tile) outs(%e : !tile)
    pto.trowsum ins(%e, %tmp : !tile, !tile) outs(%sum : !column)
    pto.trowexpanddiv ins(%e, %sum : !tile, !column) outs(%t : !tile)
    pto.tstore ins(%t : !tile) outs(%to : !window)
  }
  return
}
"""


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def with_body(*lines):
    """The same with other ops between the load of `%t` and its store."""
    start, end = SOFTMAX.index("    pto.trowmax"), SOFTMAX.index("    pto.tstore")
    return SOFTMAX[:start] + "".join(f"    {line}\n" for line in lines) + SOFTMAX[end:]
