import pytest

from tests.support import codes, kernel, round_trip, underlined

VIEW = "!pto.tensor_view<32x?xf32>"


def with_view(op):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (-1, 0, 16, 32))
    arguments = f"%v: {VIEW}, %gm: !pto.ptr<f32>, %ub: !pto.ptr<f32, ub>, %n: index"
    return kernel(constants + op, arguments)


def window(offsets, sizes, result=""):
    result = result and f" -> !pto.partition_tensor_view<{result}>"
    op = f"%w = pto.partition_view %v, offsets = [{offsets}], sizes = [{sizes}] : {VIEW}{result}"
    return with_view(op)


@pytest.mark.parametrize(
    ("operands", "result", "expected"),
    [
        ("%gm, shape = [%n, %n], strides = [%n, %n]", "?x?xf32", []),
        ("%gm, shape = [%n, %n], strides = [%n]", "?x?xf32", ["operand-count"]),
        ("%gm, shape = [%n], strides = [%n]", "?xf16", ["element-type"]),
        ("%ub, shape = [%n], strides = [%n]", "?xf32", ["memory-space"]),
    ],
)
def test_make_tensor_view(operands, result, expected):
    op = f"%t = pto.make_tensor_view {operands} : !pto.tensor_view<{result}>"
    assert codes(with_view(op)) == expected


@pytest.mark.parametrize(
    ("offsets", "sizes", "result", "expected"),
    [
        ("%c16, %c32", "%c16, %c32", "16x32xf32", []),
        ("%n, %n", "%c32, %n", "?x8xf32", []),
        ("%c0, %c0", "%c16, %c16", "1x16x16xf32", []),
        ("%c0, %c0", "%c16, %c16", "16x16xf16", ["element-type"]),
        ("%c0", "%c16, %c16", "16x16xf32", ["operand-count"]),
        ("%c0, %c0", "%c16", "", ["operand-count"]),
        ("%c-1, %c0", "%c16, %c16", "16x16xf32", ["operand-value"]),
        ("%c0, %c0", "%c0, %c16", "?x16xf32", ["operand-value"]),
        ("%c0, %c0", "%c16, %c16", "16x32xf32", ["view-shape"]),
    ],
)
def test_partition_view(offsets, sizes, result, expected):
    assert codes(window(offsets, sizes, result)) == expected


def test_a_window_past_the_end_blames_its_offset():
    assert underlined(window("%c16, %c0", "%c32, %n")) == [("view-shape", "%c16")]


def test_the_result_type_is_left_out_only_where_the_sizes_imply_it():
    assert "->" not in round_trip(window("%c0, %c0", "%c16, %n", "16x?xf32"))
    assert "view<?x?xf32>" in round_trip(window("%c0, %c0", "%c16, %n", "?x?xf32"))
