"""Formulas on extents, and how a broken one is worded."""

import pytest

from tests.compiler.dialect.tile.examples import Example

JOIN = Example(
    "tconcat ins(%a, %b : *) outs(%dst : *)", a="vec 8x32xf32", b="vec 8x32xf32", dst="vec 8x64xf32"
)


@pytest.mark.parametrize(
    ("b", "expected"),
    [
        ("vec 8x64xf32 valid=?x?", []),
        (
            "vec 4x32xf32",
            ["valid-shape: src1 `%b` has 4 valid rows, but `pto.tconcat` needs 8 (dst.v_row)"],
        ),
        (
            "vec 8x64xf32",
            [
                "valid-shape: src0.v_col + src1.v_col is 96, "
                "but `pto.tconcat` needs at most 64 (dst.cols)"
            ],
        ),
    ],
)
def test_only_static_extents_are_judged(b, expected):
    assert JOIN.but(b=b).errors() == expected
