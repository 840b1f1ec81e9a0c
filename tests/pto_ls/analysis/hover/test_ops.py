import pytest

from tests.pto_ls.analysis.cursors import check_hover, hovered, marked
from tests.support import example


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("add", "pto.t$0add", "**Element types on A5:**"),
        ("add", "pto.t$0add", "`src0`, `src1`: a tile, read; `dst`: a tile, written"),
        ("add", "pto.t$0load", "`PIPE_MTE2`, loads from global memory"),
        ("matmul", "pto.t$0store", "`PIPE_FIX`"),
    ],
)
def test_in_the_examples(name, words, expected):
    check_hover(marked(example(name), words), expected)


def test_the_template_is_given_only_for_the_vpto_back_end():
    fixture = marked(example("add"), "pto.t$0add")
    check_hover(fixture, "**VPTO template:** `", backend="vpto")
    assert "template" not in hovered(fixture, backend="emitc")
