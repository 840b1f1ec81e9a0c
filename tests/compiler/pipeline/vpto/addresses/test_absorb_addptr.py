import pytest

from tests.compiler.pipeline.vpto.addresses.scopes import ABSORB, is_kept, scope, store, tidied


def test_a_chain_of_addptr_is_absorbed():
    moves = "%a = pto.addptr %p, %n : ub<f32> -> ub<f32>\n%b = pto.addptr %a, #8:index : ub<f32> -> ub<f32>\n"
    after = tidied(scope(moves + store("%b", "#64:index")), ABSORB)
    assert "addptr" not in after
    assert "arith.addi %arg1, %c72" in after


@pytest.mark.parametrize(
    "access",
    [
        "%r, %next = pto.vlds %a[%n] : ub<f32> -> vreg<64xf32>, ub<f32>",
        'pto.psts %all, %a[%n], "NORM" : mask<b32>, ub<f32>, index',
    ],
    ids=["post-update", "offset in bytes"],
)
def test_offsets_that_absorb_nothing(access):
    assert is_kept(scope(f"%a = pto.addptr %p, %n : ub<f32> -> ub<f32>\n{access}"), ABSORB)
