import pytest

from tests.pto_ls.analysis.lints.instructions.kernels import check, simulated

DEFAULTS = "fetch @0, 64L, 1L, 0L\nDRAIN\n"


def test_a_short_copy_spoils_the_rest_of_its_block():
    body = DEFAULTS + "fetch @0, 40L, 1L, 0L // <- live-data-overwritten\nDRAIN\nsend @0, 64L"
    (found,) = check(body)
    assert "bytes 40 to 63" in found.message and len(found.related) == 2
    assert simulated(body) == {"unwritten-data"}


@pytest.mark.parametrize(
    "rest",
    [
        "fetch @0, 32L, 1L, 0L\nDRAIN\nsend @0, 64L",
        "fetch @0, 40L, 1L, 0L\nDRAIN\nsend @0, 40L",
        "fetch @0, 40L, 1L, 0L\nDRAIN\nfetch @32, 32L, 1L, 0L\nDRAIN\nsend @0, 64L",
        "fetch @0, 16L, 4L, 16L\nDRAIN\nsend @0, 64L",
    ],
)
def test_a_tail_that_nothing_reads_is_harmless(rest):
    check(DEFAULTS + rest)
    assert not simulated(DEFAULTS + rest)
