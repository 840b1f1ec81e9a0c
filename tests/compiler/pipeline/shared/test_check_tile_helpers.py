import pytest

from tests.compiler.pipeline.shared.sketches import SMALL, lowered, refusal, sketch


def with_helper(body):
    helper = f"func.func private @h(%t: {SMALL}) attributes {{pto.tileop.helper}} {{{body} return}}"
    return sketch("new a; fill a; func.call @h(%a) : (TILE) -> ()", SMALL) + helper


def test_a_tile_helper_is_inlined():
    assert "@h" not in lowered(with_helper(""))


@pytest.mark.parametrize("body", ["pto.barrier <PIPE_ALL>", f"%u = pto.alloc_tile : {SMALL}"])
def test_a_tile_helper_only_computes(body):
    assert refusal(with_helper(body)).code == "misplaced-op"


def test_vpto_inlines_any_helper_that_takes_a_tile():
    text = with_helper("").replace(" attributes {pto.tileop.helper}", "")
    assert "@h" in lowered(text, "a5")
    assert "@h" not in lowered(text, "a5", backend="vpto")


def test_a_tile_helper_gives_nothing_back():
    helper = (
        "func.func private @h(%x: f32) -> f32 attributes {pto.tileop.helper} { return %x : f32 }"
    )
    assert refusal(helper).code == "signature-mismatch"
