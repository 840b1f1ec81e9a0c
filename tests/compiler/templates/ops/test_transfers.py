import pytest

from compiler.diagnostics import CompileError
from tests.compiler.templates.lowering import (
    check,
)
from tests.compiler.templates.views import X, program, result


@pytest.mark.parametrize("element", ["f16", "ui8", "f8E4M3FN", "!pto.hif8"])
def test_a_load_pads_the_last_block(element):
    op = f"pto.tload ins (%a_part : !pto.partition_tensor_view<2x64x{element}>) outs(dst)"
    check(op, a=f"2x64x{element}", dst=f"2x64x{element}, valid=2x33, pad=2")


def test_every_outer_dimension_of_a_view_counts_rows():
    shape = "2x2x2x2x8xf32"
    text = program(f"""
        %deep = pto.make_tensor_view %x, shape = [#2, #2, #2, #2, #8],
          strides = [#128, #64, #16, #32, #1] : !pto.tensor_view<{shape}>
        %all = pto.partition_view %deep, offsets = [#0, #0, #0, #0, #0],
          sizes = [#2, #2, #2, #2, #8] : !pto.tensor_view<{shape}>
        %tall = pto.alloc_tile addr = #0:i64 : !pto.tile_buf<vec, 16x8xf32>
        pto.tload ins(%all : !pto.partition_tensor_view<{shape}>)
          outs(%tall : !pto.tile_buf<vec, 16x8xf32>)""")
    assert list(result(text, 0).ravel()[::8]) == [0, 32, 16, 48, 64, 96, 80, 112]


def test_an_atomic_store_adds_and_the_next_store_does_not():
    adds = (
        "pto.tstore ins(%tile : TILE) outs({} : PART) {{atomicType = #pto<atomic_type atomic_add>}}"
    )
    text = program(
        f"""{adds.format("%low")}
        {adds.format("%result")}
        pto.tload ins(%low : PART) outs(%tile : TILE)"""
    )
    assert (result(text, 0) == X[:4, :16] + X[:4, 16:]).all()


@pytest.mark.parametrize("rows", [0, 3, 4])
def test_a_tile_with_fewer_rows_than_a_deep_view_takes_only_its_own(rows):
    text = program("""
        %deep = pto.make_tensor_view %x, shape = [#2, #2, #16], strides = [#128, #64, #1]
          : !pto.tensor_view<2x2x16xf32>
        %all = pto.partition_view %deep, offsets = [#0, #0, #0], sizes = [#2, #2, #16]
          : !pto.tensor_view<2x2x16xf32>
        pto.set_validshape %open, %n, #16 : OPEN
        pto.tload ins(%all : !pto.partition_tensor_view<2x2x16xf32>) outs(%open : OPEN)""")
    assert list(result(text, rows)[:, 0]) == [*X[: 2 * rows : 2, 0], *X[rows:4, 0]]


def test_a_stride_that_is_not_known_is_checked_to_be_one():
    text = program("""
        %any = pto.make_tensor_view %x, shape = [#4, #16], strides = [#64, %n] : VIEW
        %all = pto.partition_view %any, offsets = [#0, #0], sizes = [#4, #16] : VIEW -> PART
        pto.tload ins(%all : PART) outs(%tile : TILE)""")
    assert (result(text, 1) == X[::2, :16]).all()
    with pytest.raises(CompileError, match="trap"):
        result(text, 2)
