"""Gets the outcomes of many files: from the cache, or on every core, behind a progress bar."""

import os
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from pto_ls.analysis.workspace import cache
from pto_ls.cli.check.one_file import CheckedFile, FileJob, cached_outcome, check_file, saved

_FILES_PER_PROCESS = 2  # at least; starting one costs about as much as checking a few
_MOST_PROCESSES_ON_WINDOWS = 61  # it cannot wait for more at once


def outcomes(
    jobs: Sequence[FileJob], most_processes: int | None
) -> Generator[CheckedFile, None, None]:
    """Runs the jobs, and gives their outcomes in the same order."""
    if any(job.is_cached for job in jobs):
        cache.make_private()
    known = [cached_outcome(job) for job in jobs]
    waiting = [job for job, outcome in zip(jobs, known, strict=True) if outcome is None]
    with closing(_checked(waiting, _process_count(len(waiting), most_processes))) as fresh:
        coming = (outcome or next(fresh) for outcome in known)
        yield from _with_progress(map(saved, jobs, coming), len(jobs))


def _process_count(files: int, most: int | None) -> int:
    count = min(most or _cores(), files // _FILES_PER_PROCESS)
    return min(count, _MOST_PROCESSES_ON_WINDOWS) if sys.platform == "win32" else count


def _cores() -> int:
    """The number of cores that this process may use, where the system tells."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _checked(jobs: Sequence[FileJob], processes: int) -> Generator[CheckedFile, None, None]:
    if processes < 2:
        return (check_file(job) for job in jobs)
    from pto_ls.cli.check.pool import in_parallel

    return in_parallel(jobs, processes)


def _with_progress(coming: Iterator[CheckedFile], total: int) -> Iterator[CheckedFile]:
    if total < 2 or not sys.stderr.isatty():
        yield from coming
        return
    from tqdm import tqdm

    with tqdm(coming, total=total, unit=" files", leave=False, delay=0.5) as bar:
        for outcome in bar:
            if outcome.findings or outcome.output or outcome.failure:
                bar.clear()
            yield outcome
