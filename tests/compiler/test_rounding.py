"""Integer division and rounding, upwards."""

import pytest

from compiler.rounding import ceil_div, round_up


@pytest.mark.parametrize(
    ("count", "units"), [(0, 0), (1, 1), (32, 1), (33, 2), (-33, -1), (2**64 + 1, 2**59 + 1)]
)
def test_whole_units_cover_the_count(count: int, units: int) -> None:
    assert ceil_div(count, 32) == units
    assert round_up(count, 32) == 32 * units
