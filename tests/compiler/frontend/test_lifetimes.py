import pytest

from tests.support import codes, findings, statement

OLD = statement("%x = pto.load_scalar %p[%i] : {p} -> f32", p="!pto.ptr<f32>", i="index")
NEW = statement("%x = pto.load %p[%i] : {p}, index -> f32", p="!pto.ptr<f32>", i="index")


@pytest.mark.parametrize("text", [OLD, NEW])
def test_with_no_version_every_release_is_accepted(text):
    assert codes(text) == []


def test_a_removed_op_names_its_successor():
    assert codes(OLD, version="0.61") == []
    (found,) = findings(OLD, version="0.70")
    assert found.code == "wrong-version"
    assert found.message.endswith("removed in 0.64; use `pto.load`")


def test_a_form_has_a_lifetime_of_its_own():
    assert codes(NEW, version="0.77") == codes(NEW, version="0.90") == []
    (found,) = findings(NEW, version="0.64")
    assert "this form of `pto.load`: it was added in 0.75" in found.message
