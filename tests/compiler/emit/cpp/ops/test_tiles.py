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
        "auto bits = Tile(8);",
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
