"""Which trips of a long loop are run, so that they can stand for all of its trips."""

from typing import NamedTuple


class Sampling(NamedTuple):
    """The first and last trips stand for themselves, and windows spread between them for the rest.

    What is left out is always a multiple of `window`, so buffers that take turns stay in turn.
    """

    head: int
    window: int
    windows: int = 1

    def weights(self, total: int) -> dict[int, float]:
        """The trips to run, in order, each with the number of trips that it stands for."""
        head, window, windows = self
        strata = (total - head - 1) // window
        if strata <= windows:
            return dict.fromkeys(range(total), 1)
        found: dict[int, float] = dict.fromkeys(range(head), 1)
        for number in range(windows):
            start = head + (2 * number + 1) * strata // (2 * windows) * window
            found |= dict.fromkeys(range(start, start + window), strata / windows)
        return found | dict.fromkeys(range(head + strata * window, total), 1)
