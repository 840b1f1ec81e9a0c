import pytest

from compiler.versions import Version, added_in, parse_version, removed_in


@pytest.mark.parametrize(
    ("text", "minor"), [("0.57", 57), ("v0.64", 64), ("0.70.2", 70), ("0.100", 100)]
)
def test_a_version_is_compared_part_by_part(text, minor):
    assert parse_version(text) == Version(0, minor)


@pytest.mark.parametrize("text", ["0.6", "0.56", "64", "latest", "", "0.64 ", "0.٦٤"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match=r"from 0\.57 on"):
        parse_version(text)


def test_a_lifetime_includes_its_first_release_and_not_its_last():
    versions = [None, Version(0, 63), Version(0, 64)]
    assert [added_in("0.64").includes(version) for version in versions] == [True, False, True]
    assert [removed_in("0.64").includes(version) for version in versions] == [True, True, False]
