from tests.compiler.emit.cpp.harness import WINDOW, statements, tile

EXTRACT = "pto.textract ins(%a, %r, %c : {a}, index, index) outs(%b : {b})"


def extracted(a, b, attributes=""):
    return statements(EXTRACT + attributes, a=a, b=b, r="index", c="index")


def test_a_narrower_window_goes_to_mat_by_rows():
    assert extracted(tile("16x64xf16"), tile("8x32xf16", "mat")) == [
        "for (int64_t row = 0; row < b.GetValidRow(); ++row) {",
        "Tile a_row;",
        "TASSIGN(a_row, (uint64_t)a.data() + (r + row) * 128);",
        "Tile b_row;",
        "TASSIGN(b_row, (uint64_t)b.data() + row * 64);",
        "TEXTRACT(b_row, a_row, 0, c * 2);",
        "}",
    ]


def test_whole_rows_go_to_mat_at_once():
    assert extracted(tile("16x64xf16"), tile("8x64xf16", "mat")) == ["TEXTRACT(b, a, r, c);"]


def test_a_column_of_indices_is_scattered_by_rows():
    text = "pto.mscatter ins(%a, %i : {a}, {i}) outs(%w : {w})"
    found = statements(text, a=tile(), i=tile("8x8xi32, valid=8x1"), w=WINDOW)
    assert "TASSIGN(i_row, (uint64_t)i.data() + row * 32);" in found
    assert found[-2] == "MSCATTER(w, a_row, i_row);"


def test_a_boxed_row_is_stored_as_a_plain_one():
    types = {
        "a": tile("1x128xui8, slayout=row_major"),
        "w": "!pto.partition_tensor_view<1x128xui8>",
    }
    assert statements("pto.tstore ins(%a : {a}) outs(%w : {w})", **types) == [
        "Tile a_row;",
        "TASSIGN(a_row, (uint64_t)a.data());",
        "TSTORE(w, a_row);",
    ]
