import pytest

from tests.support import codes, round_trip, statement

WINDOW = "!pto.partition_tensor_view<16x16xf32>"
ALONE, STAGED = "pto.tprint ins(%t : {t})", "pto.tprint ins(%t, %tmp : {t}, {tmp})"


@pytest.mark.parametrize(
    ("op", "printed", "arch", "expected"),
    [
        (ALONE, WINDOW, "a3", []),
        (STAGED, WINDOW, "a3", ["operand-count"]),
        (ALONE, "!pto.tile_buf<vec, 16x16xf32>", "a3", []),
        (ALONE, "!pto.tile_buf<vec, 16x16xbf16>", "a3", ["element-type"]),
        (ALONE, "!pto.tile_buf<acc, 16x16xf32>", "a3", ["operand-count"]),
        (STAGED, "!pto.tile_buf<mat, 16x16xf32>", "a3", []),
        (STAGED, "!pto.tile_buf<mat, 16x16xf32>", "a5", ["memory-space"]),
        (STAGED, "!pto.tile_buf<mat, 16x16xf16>", "a3", ["element-type"]),
    ],
)
def test_tprint(op, printed, arch, expected):
    assert codes(statement(op, t=printed, tmp=WINDOW), arch) == expected


def test_print_keeps_its_format():
    text = statement('pto.print ins("x = %d\\n", %x : i32)', x="i32")
    assert 'pto.print ins("x = %d\\0A", %arg0 : i32)' in round_trip(text)
