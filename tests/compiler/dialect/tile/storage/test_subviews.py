import pytest

from tests.support import codes, kernel, round_trip, statement

NZ = "blayout=col_major, slayout=row_major"
PLAIN, BOXED = "vec, 32x32xf16", f"mat, 32x32xf16, {NZ}"


def subview(source, cut, result=""):
    source, result = f"!pto.tile_buf<{source}>", result and f" -> !pto.tile_buf<{result}>"
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (-1, 0, 8, 16))
    return kernel(
        f"{constants}%r = pto.subview %t{cut} : {source}{result}", f"%t: {source}, %n: index"
    )


@pytest.mark.parametrize(
    ("source", "cut", "result", "expected"),
    [
        (PLAIN, "[%c8, %n] sizes [8, 16]", "vec, 8x16xf16, valid=4x16", []),
        (PLAIN, "[%c8, %n] sizes [8, 16]", "vec, 8x16xf16, valid=?x16", ["valid-shape"]),
        (PLAIN, "[%c8, %n] sizes [8, 16]", "vec, 16x16xf16", ["tile-shape"]),
        (PLAIN, "[%c8, %n] sizes [8, 16]", "vec, 8x16xf32", ["element-type"]),
        (PLAIN, "[%c8, %n] sizes [8, 16]", "mat, 8x16xf16", ["memory-space"]),
        (PLAIN, "[%c8, %n] sizes [8, 16]", "vec, 8x16xf16, pad=1", ["tile-layout"]),
        (PLAIN, "[%c8, %n] sizes [8]", "", ["attribute-value"]),
        (PLAIN, "[%c8] sizes [8, 16]", "", ["operand-count"]),
        (PLAIN, "[%c-1, %n] sizes [8, 16]", "", ["operand-value"]),
        (PLAIN, "[%n, %n] sizes [8, 16] valid [%c16, %n]", "", ["valid-shape"]),
        (PLAIN, "[%n, %n] sizes [8, 16] valid [%n, %c8]", "vec, 8x16xf16", ["valid-shape"]),
        (BOXED, "[%c16, %n] sizes [16, 16]", "", []),
        (BOXED, "[%c8, %n] sizes [16, 16]", "", ["alignment"]),
        (BOXED, "[%c0, %n] sizes [8, 16]", "", ["alignment"]),
    ],
)
def test_subview(source, cut, result, expected):
    assert codes(subview(source, cut, result)) == expected


def test_a_subview_implies_its_type():
    text = subview(PLAIN, "[%n, %n] sizes [8, 16] valid [%n, %c8]")
    assert "-> !pto.tile_buf<vec, 8x16xf16, valid=?x8>" in round_trip(text)


@pytest.mark.parametrize(
    ("op", "result", "expected"),
    [
        ("treshape", "vec, 16x32xf32", []),
        ("treshape", "vec, 16x32xf16", ["tile-shape"]),
        ("treshape", "mat, 32x32xf16", ["memory-space"]),
        ("treshape", f"vec, 32x32xf16, {NZ}", ["tile-layout"]),
        ("treshape", "vec, 32x64xf8E5M2", ["element-type"]),
        ("bitcast", "vec, 32x32xi8", []),
        ("bitcast", "vec, 32x32xf16", ["element-type"]),
        ("bitcast", "vec, 32x32xf32", ["tile-shape"]),
        ("bitcast", "vec, 16x64xi16", ["tile-shape"]),
        ("bitcast", "vec, 32x32xi16, valid=8x8", ["valid-shape"]),
    ],
)
def test_reinterpreting(op, result, expected):
    text = f"%r = pto.{op} %t : {{t}} -> !pto.tile_buf<{result}>"
    assert codes(statement(text, t=f"!pto.tile_buf<{PLAIN}>")) == expected
