import pytest

from tests.compiler.templates.lowering import VPTO, around
from tests.support import codes, compiled


@pytest.mark.parametrize(
    ("version", "store"),
    [(None, "pto.store_scalar "), ("0.63", "pto.store_scalar "), ("0.64", "pto.store ")],
)
def test_printed_vpto_verifies_under_the_release_that_it_was_made_for(version, store):
    text = around("pto.tci ins(#0:i32) outs(dst)", dst="1x8xi32")
    printed = compiled(text, "a5", version=version, **VPTO)
    assert store in printed
    assert codes(printed, "a5", version=version) == []
