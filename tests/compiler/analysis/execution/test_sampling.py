from itertools import pairwise

import pytest

from compiler.analysis.execution.sampling import Sampling


@pytest.mark.parametrize("sampling", [Sampling(1, 2), Sampling(2, 4), Sampling(2, 4, windows=4)])
def test_a_sample_stands_for_all_trips_and_keeps_buffers_in_turn(sampling):
    for total in (*range(1, 80), 10**9):
        weights = sampling.weights(total)
        assert sum(weights.values()) == pytest.approx(total)
        assert (min(weights), max(weights)) == (0, total - 1)
        assert all(a < b and (b - a - 1) % sampling.window == 0 for a, b in pairwise(weights))
