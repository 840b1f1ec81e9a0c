"""What the command line, the server and its worker each set up for their own process."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO


def collect_garbage_rarely(allocations: int = 500_000) -> None:
    """Nearly all that we allocate is either kept or freed at once; the default scans it in vain.

    A pause grows with the `allocations` between two collections.
    """
    gc.set_threshold(allocations, 10, 10)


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


def is_alive(process_id: int) -> bool:
    if sys.platform == "win32":  # there, `os.kill` has no signal that does nothing
        import _winapi

        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process_id)
        except OSError as error:
            return isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(handle)
    try:
        os.kill(process_id, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
