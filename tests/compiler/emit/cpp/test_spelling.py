import pytest

from compiler.dialect.attributes import DenseAttr, number_attr
from compiler.dialect.types import F32, F64, I16, I64, VectorType
from compiler.emit.cpp.spelling import literal
from tests.support import compiled


@pytest.mark.parametrize(
    ("number", "type", "text"),
    [
        (1e-6, F32, "1e-06f"),
        (16777215, F32, "16777215.0f"),
        (-0.0, F32, "-0.0f"),
        (float("-inf"), F32, "-__builtin_inff()"),
        (0.1, F64, "0.1"),
        (-(2**63), I64, "(-9223372036854775807 - 1)"),
    ],
)
def test_literal(number, type, text):
    assert literal(number_attr(number, type)) == text


@pytest.mark.parametrize(
    ("type", "parameters"),
    [
        ("vec, 8x32x!pto.f4E2M1x2, valid=4x?", "float4_e2m1x2_t, 8, 64, BLayout::RowMajor, 4, -1,"),
        (
            "left, 16x64xf8E5M2, valid=8x32, blayout=col_major, slayout=row_major",
            "float8_e5m2_t, 16, 64, BLayout::ColMajor, 8, 64,",
        ),
        ("scaling, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32", "TileType::ScaleLeft,"),
    ],
)
def test_tile_types_count_as_the_library_does(type, parameters):
    assert parameters in compiled(f"func.func private @f(!pto.tile_buf<{type}>)", "a5")


def test_the_counts_of_a_merge_are_unsigned():
    counts = DenseAttr((number_attr(-1, I16),), VectorType((4,), I16))
    assert literal(counts) == "{65535, 65535, 65535, 65535}"
