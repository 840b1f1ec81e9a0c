import pytest

from tests.pto_ls.analysis.cursors import check_hover, marked
from tests.support import example, kernel


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        (marked(example("softmax"), "layout<n$0d>"), "**`nd`:** row after row"),
        (marked(example("add"), "pto.target$0_arch"), "The chip to compile for"),
        (kernel("", "", "in = #pto.address_space<ve$0c>"), "UB, the vector"),
        (kernel("%x = pto.resume {sl$0ot = 0} : i32"), "**Must be:** an i64"),
        (kernel("pto.barrier <PIPE_$0V>"), "**`PIPE_V`:** the vector unit"),
        (kernel('%m = pto.pset_b32 "PAT_$0ALL" : !pto.mask<b32>'), "**One of:** `PAT_ALL`, "),
        (kernel("", "", "pto.ker$0nel"), "pto.kernel\n```\n\nMarks a function"),
    ],
)
def test_an_attribute(fixture, expected):
    check_hover(fixture, expected)
