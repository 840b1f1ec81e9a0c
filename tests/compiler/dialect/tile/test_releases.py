"""What the tile level gained after 0.60: accepted, read back, and refused by earlier releases."""

import pytest

from compiler.diagnostics import apply_edits
from tests.support import codes, findings, round_trip, statement

NZ, ZN = "blayout=col_major, slayout=row_major", "slayout=col_major"
TYPES = {
    "t": "!pto.tile_buf<vec, 16x64xf32>",
    "a": "!pto.tile_buf<vec, 16x64xf32>",
    "b": "!pto.tile_buf<vec, 16x64xf32>",
    "even": "!pto.tile_buf<vec, 16x32xf32>",
    "odd": "!pto.tile_buf<vec, 16x32xf32>",
    "u": "!pto.tile_buf<vec, 16x64xui32>",
    "signed": "!pto.tile_buf<vec, 16x64xsi32>",
    "fp4": "!pto.tile_buf<vec, 16x64x!pto.f4E2M1x2>",
    "fp8": f"!pto.tile_buf<vec, 16x128xf8E4M3FN, {NZ}>",
    "l": f"!pto.tile_buf<left, 32x32xf32, {NZ}>",
    "r": f"!pto.tile_buf<right, 32x32xf32, {ZN}>",
    "acc": f"!pto.tile_buf<acc, 32x32xf32, {NZ}>",
    "v": "!pto.partition_tensor_view<16x64xf32>",
    "p": "!pto.ptr<f32>",
    "i": "index",
    "n": "ui32",
    "s": "si32",
    "ok": "i1",
}
LOAD = "pto.tload ins(%v : {v}) outs(%t : {t})"
STORE = "pto.tstore ins(%t : {t}) outs(%v : {v})"
DIVIDE = "pto.tdiv ins(%t, %t : {t}, {t}) outs(%a : {a}) {precisionType = #pto<div_precision %s>}"
MULTIPLY = "pto.tmatmul ins(%l, %r : {l}, {r}) outs(%acc : {acc})"
TF32 = " {tf32_mode = #pto<tf32_mode round_away>}"
BYPASS = " {cache_policy = #pto.load_cache_policy<l2_bypass>}"


def program(text):
    return statement(text, **TYPES)


def divide(precision):
    return DIVIDE.replace("%s", precision)


@pytest.mark.parametrize(
    ("before", "added", "text"),
    [
        ("0.60", "0.61", LOAD + BYPASS),
        ("0.60", "0.61", 'pto.assert %ok {message = "no"} : i1'),
        ("0.63", "0.64", LOAD + BYPASS + " offset = %i : index"),
        ("0.69", "0.70", "%x = pto.get_l2_cache_offset"),
        ("0.69", "0.70", divide("diff_compensation")),
        ("0.69", "0.70", "pto.tadds ins(%u, %n : {u}, ui32) outs(%u : {u})"),
        ("0.69", "0.70", "%x = pto.tgetval ins(%u, %i : {u}, index) outs : ui32"),
        ("0.69", "0.70", "pto.texpands ins(%s : si32) outs(%signed : {signed})"),
        ("0.69", "0.70", "pto.tinterleave ins(%t, %t : {t}, {t}) outs(%a, %b : {a}, {b})"),
        ("0.69", "0.70", "pto.tdeinterleave ins(%t : {t}) outs(%even, %odd : {even}, {odd})"),
        ("0.69", "0.70", "pto.tdump ins(%t : {t}) outs(%v : {v})"),
        ("0.69", "0.70", "%w = pto.partition_view %v, offsets = [%i, %i], sizes = [%i, %i] : {v}"),
        ("0.70", "0.71", LOAD + " {l2_hint = #pto.load_l2_hint<not_alloc_drop>}"),
        ("0.70", "0.71", STORE + " {l2_hint = #pto.store_l2_hint<not_alloc_clean>}"),
        ("0.71", "0.72", MULTIPLY + TF32),
        ("0.71", "0.72", "pto.tcvt ins(%fp4 : {fp4}) outs(%fp8 : {fp8})"),
    ],
)
def test_an_addition_is_refused_only_before_its_release(before, added, text):
    assert codes(program(text), "a5") == codes(program(text), "a5", version=added) == []
    assert codes(program(text), "a5", version=before) == ["wrong-version"]
    round_trip(program(text), "a5")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("pto.tshls ins(%u, %n : {u}, ui32) outs(%u : {u})", "operand-type"),
        ("pto.tadds ins(%signed, %s : {signed}, si32) outs(%signed : {signed})", "operand-type"),
        ("pto.tdeinterleave ins(%t : {t}) outs(%a, %b : {a}, {b})", "valid-shape"),
        ("pto.tinterleave ins(%t, %t : {t}, {t}) outs(%even, %odd : {even}, {odd})", "valid-shape"),
        ("pto.tinterleave ins(%t, %t : {t}, {t}) outs(%a, %a : {a}, {a})", "operand-value"),
        ("pto.tdump ins(%even : {even}) outs(%v : {v})", "valid-shape"),
        (LOAD + " {l2_hint = #pto.load_l2_hint<not_alloc_keep>} offset = %i : index", "attribute-value"),
    ],
)  # fmt: skip
def test_refused_by_every_release(text, code):
    assert codes(program(text), "a5") == [code]


def test_tf32_needs_a5_and_f32():
    assert codes(program(MULTIPLY + TF32), "a3") == ["wrong-arch"]
    halves = program(MULTIPLY + TF32).replace("left, 32x32xf32", "left, 32x32xf16")
    assert codes(halves.replace("right, 32x32xf32", "right, 32x32xf16"), "a5") == ["element-type"]


@pytest.mark.parametrize(
    ("newer", "older"),
    [
        (LOAD + BYPASS, LOAD),
        (divide("intrinsic"), divide("default")),
        (divide("precision_0ulp_ftz_false"), divide("high_precision")),
        ('pto.assert %ok {message = "no"} : i1', 'cf.assert %ok, "no"'),
    ],
)
def test_the_fix_for_an_earlier_release(newer, older):
    (found,) = findings(program(newer), "a5", version="0.60")
    (fix,) = found.fixes
    assert fix.safe
    assert apply_edits(program(newer), fix.edits) == program(older)


@pytest.mark.parametrize("text", [LOAD + BYPASS + " offset = %i : index", MULTIPLY + TF32])
def test_no_fix_drops_what_changes_the_result(text):
    assert not any(found.fixes for found in findings(program(text), "a5", version="0.60"))


@pytest.mark.parametrize("sizes", ["1, 1, 0, 0, 0, 0", "1, 1, 0, 0, 0, 0, 0"])
def test_the_generic_load_of_either_release_is_read(sizes):
    segments = f"<{{operandSegmentSizes = array<i32: {sizes}>}}>"
    assert "pto.tload ins(" in round_trip(program(f'"pto.tload"(%v, %t) {segments} : ({{v}}, {{t}}) -> ()'))  # fmt: skip


def test_only_the_oldest_release_takes_bytes_as_the_scratch_of_tsel():
    text = statement(
        "pto.tsel ins(%m, %t, %t, %w : {m}, {t}, {t}, {w}) outs(%t : {t})",
        m="!pto.tile_buf<vec, 16x32xui8>",
        w="!pto.tile_buf<vec, 1x32xui8>",
        t=TYPES["t"],
    )
    assert codes(text, "a3") == codes(text, "a3", version="0.57") == []
    assert codes(text, "a3", version="0.60") == ["wrong-version"]


VIEW = """%c1 = arith.constant 1 : index
%c8 = arith.constant 8 : index
%all = pto.make_tensor_view %p, shape = [%c8, %c8], strides = [%c8, %c1] LAYOUT : !pto.tensor_view<?x?xf32>
"""


def test_a_constant_window_outside_its_view_is_an_error_since_0_61():
    window = "%w = pto.partition_view %all, offsets = [%c1, %c1], sizes = [%c8, %c1] : !pto.tensor_view<?x?xf32>"
    text = program(VIEW.replace("LAYOUT", "") + window)
    assert codes(text) == codes(text, version="0.60") == []
    assert codes(text, version="0.61") == ["wrong-version"]


@pytest.mark.parametrize(
    ("layout", "version", "expected"),
    [
        ("dn", "0.60", ["view-layout"]),
        ("dn", "0.61", []),
        ("dn", None, []),
        ("nz", "0.61", ["wrong-version"]),
        ("nz", None, ["view-layout"]),
    ],
)
def test_a_written_layout_is_believed_since_0_61(layout, version, expected):
    used = "%n = pto.get_tensor_view_dim %all, %c1 : !pto.tensor_view<?x?xf32> -> index\n"
    used += "%x = pto.load_scalar %p[%n] : {p} -> f32\npto.store_scalar %x, %p[%c1] : {p}, f32"
    text = VIEW.replace("LAYOUT", f"{{layout = #pto.layout<{layout}>}}") + used
    assert codes(statement(text, p=TYPES["p"]), stage="pipeline", version=version) == expected
