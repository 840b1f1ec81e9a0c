"""Every family of vector templates on the shapes at the edges: odd, single and dynamic."""

import re

import numpy as np
import pytest

from tests.compiler.templates.lowering import DN, check

SMALL = {"a": [1, -1, 2, 1, 1, 1, 1] + [1] * 60}  # sums and products of these are exact
BITS = "{cmpMode = #pto<cmp lt>}"

# Each operand is a whole tile, a column, a row, or a tile of bits or indices.
FAMILIES = {
    "tmul ins(a, b)": "a=tile b=tile dst=tile",
    "tmov ins(a)": "a=tile dst=tile",
    "tcvt ins(a)": "a=tile dst=bytes",
    "tpartmax ins(a, b)": "a=tile b=corner dst=tile",
    "tfillpad ins(a)": "a=tile dst=padded",
    "tsel ins(m, a, b)": "m=bytes a=tile b=tile dst=tile",
    "ttri ins(#1:i32)": "dst=tile",
    "trowsum ins(a)": "a=tile dst=column",
    "trowprod ins(a)": "a=tile dst=column_in_rows",
    "trowargmin ins(a)": "a=tile dst=index_column",
    "tcolsum ins(a)": "a=tile dst=row",
    "tcolargmax ins(a)": "a=tile dst=index_row",
    "trowexpand ins(a)": "a=column_in_rows dst=tile",
    "trowexpandsub ins(a, b)": "a=tile b=column dst=tile",
    "tcolexpandmul ins(a, b)": "a=tile b=row dst=tile",
    "textract ins(a, #1, #3)": "a=large dst=tile",
    "tinsert ins(a, #1, #3)": "a=tile dst=large",
    "ttrans ins(a)": "a=tile dst=turned",
}
OPERANDS = {
    "tile": "{R}x{C}x{T}, valid={r}x{c}",
    "corner": "{R}x{C}x{T}, valid=1x1",
    "bytes": "{R}x{C}xi8, valid={r}x{c}",
    "padded": "{R}x{C}x{T}, pad=3",
    "column": "16x1x{T}, valid={r}x1" + DN,
    "column_in_rows": "{R}x32x{T}, valid={r}x1",
    "index_column": "{R}x8xi32, valid={r}x1",
    "row": "1x{C}x{T}, valid=1x{c}",
    "index_row": "1x{C}xi32, valid=1x{c}",
    "large": "8x192x{T}",
    "turned": "{C}x16x{T}",
}
SHAPES = {
    "one row": {"R": 1, "C": 160, "r": 1, "c": 129, "T": "f16"},
    "one column": {"R": 5, "C": 32, "r": 5, "c": 1, "T": "f32"},
    "dynamic": {"R": 4, "C": 160, "r": "?", "c": "?", "T": "f32"},
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("call", FAMILIES)
def test_each_family_on_each_shape(call, shape):
    roles = dict(re.findall(r"(\w+)=(\w+)", FAMILIES[call]))
    tiles = {name: OPERANDS[role].format(**SHAPES[shape]) for name, role in roles.items()}
    given = SMALL if re.search("sum|prod", call) else None
    check(f"pto.{call} outs(dst)", given=given, valid=(3, 65), **tiles)


@pytest.mark.parametrize("valid", [(1, 8), (3, 72), (2, 136)])
def test_comparing_a_dynamic_part(valid):
    tile, bits = "3x160xf32, valid=?x?", "3x160xi8, valid=?x?"
    op = f"pto.tcmp ins(a, b {BITS}) outs(dst)"
    check(op, a=tile, b=tile, dst=bits, valid=valid, bits=valid[1])


@pytest.mark.parametrize("element", ["f16", "ui32"])
def test_gathering_and_scattering_a_dynamic_part(element):
    tile, indices = f"4x160x{element}, valid=?x?", f"4x160xi{element[-2:]}, valid=?x?"
    for op in ("tgather", "tscatter"):
        given = {"at": np.arange(640) * 7 % 640}
        check(f"pto.{op} ins(a, at) outs(dst)", a=tile, at=indices, dst=tile, given=given)
