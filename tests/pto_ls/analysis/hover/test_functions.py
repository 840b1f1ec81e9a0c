import pytest

from tests.pto_ls.analysis.cursors import check_hover, marked
from tests.support import example


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        (marked(example("add"), "@a$0dd"), "**Core:** `vector`\n- **Body:** 18 ops"),
        ("func.func private @$0f(i32, f32) -> i1", "func.func @f(i32, f32) -> i1\n"),
        ("// [x](command:run) <b>\nfunc.func private @$0f()", r"\[x\]\(command\:run\) \<b\>"),
    ],
)
def test_a_function(fixture, expected):
    check_hover(fixture, expected)
