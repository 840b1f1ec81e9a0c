from tests.compiler.emit.cpp.harness import copy_kernel, lines, statements
from tests.support import compiled


def test_strides_that_are_not_known_are_passed_at_run_time():
    assert "pto::Stride<-1, -1, -1, -1, 1>(8 * n, 8 * n, 8 * n, n, 1));" in compiled(
        copy_kernel("%n, %c1")
    )


def test_an_axis_is_counted_among_the_librarys_five():
    source = "%d = pto.get_tensor_view_dim %v, %axis : {v} -> index"
    found = statements(source, v="!pto.tensor_view<?x?xf32>", axis="index")
    assert found == ["int64_t d = v.GetShape(axis + 3);"]


def test_scale_factors_are_stored_in_whole_boxes():
    source = """
        %v = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n]
          {layout = #pto.layout<mx_a_zz>} : !pto.tensor_view<20x3x!pto.f8E8M0>
        %d = pto.get_tensor_view_dim %v, %n : !pto.tensor_view<20x3x!pto.f8E8M0> -> index
    """
    view, _ = statements(source, p="!pto.ptr<!pto.f8E8M0>", n="index")
    assert "TileShape2D<float8_e8m0_t, 32, 4, pto::Layout::MX_A_ZZ>" in view


def test_a_stride_along_the_rows_that_is_not_known_is_checked():
    def checks(strides):
        return [line for line in lines(copy_kernel(strides)) if "trap()" in line]

    assert checks("%n, %c1") == []
    assert checks("%c64, %n") == ["if (n != 1 && 64 > 1) trap();"]
