import pytest

from tests.compiler.emit.cpp.harness import tile
from tests.support import findings, statement

WIDE, COLUMN = "8x16xf32", "8x1xf32, blayout=col_major"


@pytest.mark.parametrize(
    ("src0", "src1", "fault"),
    [
        (WIDE, COLUMN, None),
        (COLUMN, WIDE, None),
        (WIDE, "8x8xf32", None),
        (WIDE, "8x8xf32, valid=8x1", "repeats 8 elements of each row of `src1`, which has 1"),
        ("8x16xf32, valid=8x8", WIDE, "through `src0` as if that tile had 8 columns"),
        ("8x32xf32, valid=8x16", COLUMN, "through `src0` as if that tile had 16 columns"),
        ("8x32xf32", COLUMN, "spreads `src0` whenever that has another valid shape"),
    ],
)
def test_what_the_library_would_read_wrongly_is_refused(src0, src1, fault):
    op = "pto.trowexpandsub ins(%a, %b : {a}, {b}) outs(%d : {d})"
    found = findings(statement(op, a=tile(src0), b=tile(src1), d=tile(WIDE)), "a5", "pipeline")
    messages = [finding.message for finding in found if finding.code == "valid-shape"]
    assert [fault in message for message in messages] == ([True] if fault else [])
