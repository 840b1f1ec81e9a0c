"""Gets the outcomes of many files: from the cache, or on every core, behind a progress bar."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pto_ls.cli.check.one_file import Job, Outcome, cached_outcome, check_file
from pto_ls.process import collect_garbage_rarely

_FILES_PER_PROCESS = 2  # at least; starting one costs about as much as checking a few


def outcomes(jobs: Sequence[Job], most_processes: int | None) -> Iterator[Outcome]:
    """In the order of the jobs."""
    known = [cached_outcome(job) for job in jobs]
    waiting = [job for job, outcome in zip(jobs, known, strict=True) if outcome is None]
    processes = min(most_processes or _cores(), len(waiting) // _FILES_PER_PROCESS)
    with _checking(waiting, processes) as fresh:
        yield from _with_progress((outcome or next(fresh) for outcome in known), len(jobs))


def _cores() -> int:
    """Those that this process may use, where the system tells."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _checking(jobs: Sequence[Job], processes: int) -> Iterator[Iterator[Outcome]]:
    if processes < 2:
        yield map(check_file, jobs)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, initializer=_prepare_process)
    try:
        yield pool.map(check_file, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_process() -> None:
    collect_garbage_rarely()  # only a forked process inherits this
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it, without a traceback


def _with_progress(coming: Iterator[Outcome], total: int) -> Iterator[Outcome]:
    if total < 2 or not sys.stderr.isatty():
        yield from coming
        return
    from tqdm import tqdm

    with tqdm(coming, total=total, unit=" files", leave=False, delay=0.5) as bar:
        for outcome in bar:
            if outcome.findings or outcome.output:
                bar.clear()
            yield outcome
