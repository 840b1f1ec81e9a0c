import numpy as np
import pytest

from tests.compiler.templates.lowering import check

PATTERNS = ["P1111", "P0101", "P1010", "P0010", "P0100"]


@pytest.mark.parametrize("element", ["f32", "f16", "i8"])
def test_transpose(element):
    src, dst = f"160x32x{element}, valid=150x5", f"32x160x{element}, valid=5x150"
    check("pto.ttrans ins(a) outs(dst)", a=src, dst=dst)


@pytest.mark.parametrize("pair", ["f32:i32", "f16:i16", "f16:i32", "i8:i16"])
def test_gather_by_index(pair):
    tile, indices = (f"2x160x{element}" for element in pair.split(":"))
    given = {"at": np.arange(320) * 7 % 320}
    check("pto.tgather ins(a, at) outs(dst)", a=tile, at=indices, dst=tile, given=given)


@pytest.mark.parametrize("pair", ["f32:i32", "f16:i16", "i8:i16"])
def test_scatter_by_index(pair):
    element, index = pair.split(":")
    tiles = {"a": f"2x160x{element}", "at": f"2x160x{index}", "dst": f"4x160x{element}"}
    check("pto.tscatter ins(a, at) outs(dst)", given={"at": np.arange(320) * 7 % 640}, **tiles)


@pytest.mark.parametrize(
    ("element", "test", "room"), [("f32", "gt", 160), ("f16", "gt", 40), ("i16", "eq", 160)]
)
def test_gather_by_comparison(element, test, room):
    limit = f"#{'2.0' if 'f' in element else '2'}:{element}"
    op = f"pto.tgather ins(a, {limit}, tmp) outs(dst, counts) "
    op += f"{{cmpMode = #pto<cmp {test}>, offset = 3 : i32}}"
    tiles = {"tmp": "1x32xui8", "dst": f"4x{room}xi32", "counts": "1x8xi32"}
    check(op, a=f"4x160x{element}, valid=?x?", valid=(3, 131), **tiles)


def test_gather_blocks():
    given = {"at": np.arange(32) * 7 % 16 * 32}
    op = "pto.tgatherb ins(a, at) outs(dst)"
    check(op, a="2x80xf32", at="2x16xui32, valid=2x10", dst="2x80xf32", given=given)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("axis", ["row", "col"])
def test_mask_patterns(pattern, axis):
    period = 4 // pattern.count("1")
    dense, sparse = "2x72xf32", f"2x{72 * period}xf32" if axis == "row" else f"{2 * period}x72xf32"
    ins = f'ins (%a, {{maskPattern = #pto.mask_pattern<{pattern}>}} : {{a}}, "{axis}")'
    check(f"pto.tgather {ins} outs(dst)", a=sparse, dst=dense)
    check(f"pto.tscatter {ins} outs(dst)", a=dense, dst=sparse)


def test_spreading_by_a_pattern_clears_the_rest():
    ins = 'ins (%a, {maskPattern = #pto.mask_pattern<P1010>} : {a}, "row")'
    check(f"pto.tscatter {ins} outs(dst)", a="4x40xf32, valid=3x32", dst="4x80xf32, valid=3x64")
