import pytest

from tests.compiler.pipeline.vpto.fusion.chains import OPTIONS, Chain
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


def test_an_op_says_what_it_was_fused_with_or_why_not():
    chain = Chain()
    x = chain.load(0, (8, 64))
    chain.store(chain.op("tadds", chain.op("tmul", x, x, into=1), 1.0, into=2))
    chain.store(chain.op("tabs", chain.tile(2, (8, 32)), into=3))
    settings = {"arch": "a5", "op-fusion": True, **OPTIONS}
    product = hovered(marked(chain.text, "pto.t$0mul"), **settings)
    assert "**Fused with:** `pto.tadds`" in product
    assert "never stored" in product
    other = hovered(marked(chain.text, "pto.t$0abs"), **settings)
    assert "**Not fused:** it does not join the `pto.tadds` before it: their shapes differ" in other
    assert "Fused" not in hovered(marked(chain.text, "pto.t$0mul"), arch="a5", **OPTIONS)
