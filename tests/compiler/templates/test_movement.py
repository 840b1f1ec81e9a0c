import re

import numpy as np
import pytest

from tests.compiler.templates.lowering import DN, around, both_results, check

PATTERNS = ["P1111", "P0101", "P1010", "P0010", "P0100"]


@pytest.mark.parametrize(
    "tile", ["4x96xf32, valid=?x?", f"32x4xf16, valid=20x3{DN}", "2x64xf8E5M2"]
)
def test_copy(tile):
    check("pto.tmov ins(a) outs(dst)", a=tile, dst=tile)


@pytest.mark.parametrize("col", ["#8", "#3", "%cols"])
def test_parts_at_any_offset(col):
    whole, part = "8x160xf32", "4x72xf32, valid=3x70"
    check(f"pto.textract ins(a, #2, {col}) outs(dst)", a=whole, dst=part)
    check(f"pto.tinsert ins(a, #2, {col}) outs(dst)", a=part, dst=whole)


@pytest.mark.parametrize("cols", [16, 21])
def test_concatenate(cols):
    first, joined = f"2x32xf32, valid=2x{cols}", f"2x128xf32, valid=2x{cols + 72}"
    check("pto.tconcat ins(a, b) outs(dst)", a=first, b="2x72xf32", dst=joined)


def test_concatenating_writes_only_the_valid_rows():
    tiles = {"a": "4x96xf16, valid=?x70", "b": "4x32xf16, valid=?x5"}
    check("pto.tconcat ins(a, b) outs(dst)", dst="4x128xf16, valid=2x75", **tiles)


@pytest.mark.parametrize("element", ["f16", "ui8", "f8E4M3FN", "!pto.hif8"])
def test_a_load_pads_the_last_block(element):
    op = f"pto.tload ins (%a_part : !pto.partition_tensor_view<2x64x{element}>) outs(dst)"
    check(op, a=f"2x64x{element}", dst=f"2x64x{element}, valid=2x33, pad=2")


@pytest.mark.parametrize("pad", [1, 2, 3])
def test_fill_padding(pad):
    check("pto.tfillpad ins(a) outs(dst)", a="4x96xf32, valid=?x?", dst=f"6x136xf32, pad={pad}")


def test_single_elements():
    op = "%x = pto.tgetval ins(a, #5) outs : f32\npto.tsetval ins (#9, %x : index, f32) outs(dst)"
    check(op, a="2x8xf32", dst="2x8xf32")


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


@pytest.mark.parametrize("flag", [0, 1])
def test_generators(flag):
    descending = f"{{descending = {str(bool(flag)).lower()}}}"
    check(f"pto.tci ins(#5:i32) outs(dst) {descending}", dst="1x16xi32, valid=1x11")
    check(f"pto.ttri ins(#-1:i32 {{upperOrLower = {flag} : i32}}) outs(dst)", dst="70x72xf32")


@pytest.mark.parametrize("cols", [256, 328])
def test_random(cols):
    seed = ", ".join(f"#{word}:i32" for word in (1, 2, -5, -1, 7, 8))
    check(f"pto.trandom ins({seed}) outs(dst)", dst=f"2x{cols}xui32")


def test_sort():
    tiles = {"at": "1x64xui32", "dst": "2x128xf32"}
    check("pto.tsort32 ins(a, at) outs(dst)", a="2x64xf32", **tiles)
    op = "pto.tsort32 ins(a, at, tmp) outs(dst)"
    check(op, a="2x64xf32, valid=2x41", tmp="1x64xf32", bits=41 * 2 * 8, **tiles)


def test_merge():
    runs = np.repeat(np.arange(32)[::-1] + np.arange(8)[:, None] / 8, 2)
    check(
        "pto.tmrgsort ins(a, #64:i32) outs(dst)", a="1x512xf32", dst="1x512xf32", given={"a": runs}
    )
    op = """%counts = arith.constant dense<0> : vector<4xi16>
        pto.tmrgsort ins(a, b, tmp {exhausted = false}) outs (%dst, %counts : {dst}, vector<4xi16>)"""
    given = {"a": runs[:64], "b": runs[64:128]}
    check(op, a="1x64xf32", b="1x64xf32", tmp="1x128xf32", dst="1x96xf32", given=given)


@pytest.mark.parametrize(
    ("element", "byte", "filters"),
    [
        ("ui16", 1, f"32x1xui8, valid=2x1{DN}"),
        ("ui16", 0, f"32x1xui8, valid=2x1{DN}"),
        ("ui32", 1, "2x320xui8, valid=2x300"),
    ],
)
def test_histogram(element, byte, filters):
    values = (
        np.random.default_rng(1).integers(0, 2, (640, 4)) * [200, 1, 1, 1] @ 256 ** np.arange(4)
    )
    op = f"pto.thistogram ins(a, at) outs(dst) {{byte = {byte} : i32}}"
    tiles = {
        "a": f"32x320x{element}, valid=2x300",
        "at": filters,
        "dst": "32x256xui32, valid=2x256",
    }
    check(op, given={"a": values, "at": [1, 0, 0]}, **tiles)


def test_exponents_are_boxed():
    op = "pto.tmov ins (%a : {a}, %tmp : {tmp}) outs(dst) {grpAxis = #pto<mx_group_axis axis0>}"
    text = around(op, a="4x32xui8", tmp="1x32xui8", dst="1x128xui8")
    text = re.sub(r"(%dst = .*|outs\(%dst : .*?)xui8>", r"\1xui8, slayout=row_major>", text)
    exponents = np.arange(128, dtype=np.uint8)
    _, (_, _, boxes) = both_results(text, exponents, np.zeros(32, "u1"), np.zeros(128, "u1"), 0, 0)
    assert list(boxes) == list(exponents.reshape(2, 2, 2, 16).transpose(2, 0, 3, 1).ravel())
