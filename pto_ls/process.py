"""What the command line, the server and its worker each set up for their own process."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO


def collect_garbage_rarely() -> None:
    """Nearly all that we allocate is either kept or freed at once; the default scans it in vain."""
    gc.set_threshold(50_000, 10, 10)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """SIGTERM exits through every `finally`, so that no worker and no half of a file is left."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def claim_standard_output() -> BinaryIO:
    """Keep standard output for a protocol, and send any stray `print` to standard error."""
    own = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return own
