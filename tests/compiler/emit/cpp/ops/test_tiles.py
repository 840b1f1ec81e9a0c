import pytest

from tests.compiler.emit.cpp.harness import statements, tile


def test_a_tile_is_placed_renamed_and_measured():
    dynamic, ints = tile("8x64xf32, valid=?x64"), tile("8x64xi32, valid=?x64")
    source = f"""
        %t = pto.alloc_tile addr = %at valid_row = %n : {dynamic}
        %bits = pto.bitcast %t : {dynamic} -> {ints}
        %flat = pto.treshape %t : {dynamic} -> {tile("1x512xf32")}
        %rows, %cols = pto.get_validshape %t : {dynamic}
        %x = pto.tgetval ins(%t, %n : {dynamic}, index) outs : f32
        pto.tsetval ins(%n, %x : index, f32) outs(%t : {dynamic})
    """
    assert statements(source, at="i64", n="index") == [
        "auto t = Tile(n);",
        "TASSIGN(t, (uint64_t)at);",
        "auto bits = Tile(t.GetValidRow());",
        "TASSIGN(bits, (uint64_t)t.data());",
        "Tile flat;",
        "TRESHAPE(flat, t);",
        "int64_t rows = t.GetValidRow();",
        "int64_t cols = t.GetValidCol();",
        "float x = t.GetValue(n);",
        "t.SetValue(n, x);",
    ]


def test_a_tile_of_scales_exists_only_if_it_is_used():
    scales = tile("1x4xf16, slayout=row_major, fractal=32", "scaling")
    left = tile("1x128xf8E4M3FN, blayout=col_major, slayout=row_major", "left")
    place = f"pto.tget_scale_addr ins(%a : {left}) outs(%s : {scales})"
    assert statements(place, a=left, s=scales) == ["TASSIGN(s, GetScaleAddr(a.data()));"]
    assert statements(f"%s = pto.alloc_tile : {scales}\n{place}", a=left) == []


def test_a_tiles_address_is_read_where_it_is_used():
    source = """
        %p = pto.tile_buf_addr %t : {t} -> !pto.ptr<f32, ub>
        %moved = pto.tassign %t, %at : {t} -> {t}
        %x = pto.load_scalar %p[%i] : !pto.ptr<f32, ub> -> f32
    """
    assert statements(source, t=tile(), at="i64", i="index") == [
        "TASSIGN(t, (uint64_t)at);",
        "float x = ((__ubuf__ float*)t.data())[i];",
    ]


@pytest.mark.parametrize(("other", "mode"), [(0, "<pto::TFillPadMode::InPlace>"), (4096, "")])
def test_tiles_start_together_by_their_addresses(other, mode):
    padded = tile("8x64xf32, pad=1")
    source = f"""
        %zero = arith.constant 0 : i64
        %other = arith.constant {other} : i64
        %flat = pto.alloc_tile addr = %zero : {tile("1x512xf32")}
        %a = pto.treshape %flat : {tile("1x512xf32")} -> {tile()}
        %b = pto.alloc_tile addr = %other : {padded}
        pto.tfillpad ins(%a : {tile()}) outs(%b : {padded})
    """
    assert statements(source)[-1] == f"TFILLPAD{mode}(b, a);"
