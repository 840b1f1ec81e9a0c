import numpy as np
import pytest

from tests.compiler.templates.lowering import around, both_results, check


@pytest.mark.parametrize("name", ["sum", "prod", "max", "min", "argmax", "argmin"])
@pytest.mark.parametrize(("element", "cols"), [("f32", 20), ("f32", 131), ("f16", 256), ("i16", 9)])
def test_reductions(name, element, cols):
    src, result = f"8x256x{element}, valid=5x{cols}", "i32" if "arg" in name else element
    given = (
        {"a": [1, -1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
        if name == "prod"
        else None
    )
    options = {"a": src, "given": given or {"a": np.arange(2048) * 37 % 23 - 11}}
    check(f"pto.trow{name} ins(a) outs(dst)", dst=f"8x16x{result}, valid=5x1", **options)
    check(f"pto.tcol{name} ins(a) outs(dst)", dst=f"1x256x{result}, valid=1x{cols}", **options)


@pytest.mark.parametrize("rows", [1, 2, 7, 12])
def test_a_binary_column_sum_rounds_as_a_tree(rows):
    op = "pto.tcolsum ins(a, tmp {isBinary = true}) outs(dst)"
    check(op, a=f"{rows}x16xf16", tmp=f"{rows}x16xf16", dst="1x16xf16")


@pytest.mark.parametrize("name", ["sum", "argmax"])
@pytest.mark.parametrize(
    ("line", "kept", "valid"), [("row", "?x1", (3, 0)), ("col", "1x?", (0, 5))]
)
def test_an_empty_source_leaves_the_result_alone(name, line, kept, valid):
    op = f"pto.t{line}{name} ins(a) outs(dst)"
    text = around(op, a="4x8xi32, valid=?x?", dst=f"4x8xi32, valid={kept}")
    for _, result in both_results(text, np.ones(32, np.int32), np.full(32, 7, np.int32), *valid):
        assert (result == 7).all()
