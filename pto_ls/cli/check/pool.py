"""Checks files in worker processes, which never outlive the command.

Each worker has one file at a time, so the death of one names its cause and costs no other file.
The pools of the standard library cannot tell that, and give up every file that is left.
"""

import multiprocessing
import os
import signal
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from threading import Thread

from compiler.diagnostics import Diagnostic, Span
from pto_ls.analysis.workspace.records import findings_of
from pto_ls.cli.check.one_file import CheckedFile, FileJob, check_file
from pto_ls.process import collect_garbage_rarely


def in_parallel(jobs: Sequence[FileJob], processes: int) -> Generator[CheckedFile, None, None]:
    """The outcomes, in the order of the jobs."""
    waiting = enumerate(jobs)
    workers = [_CheckProcess() for _ in range(processes)]
    busy: dict[object, tuple[_CheckProcess, int]] = {}  # by connection, with the number of the job
    done: dict[int, CheckedFile] = {}

    def employ(worker: _CheckProcess) -> None:
        if following := next(waiting, None):
            number, job = following
            busy[worker.start(job)] = worker, number

    try:
        for worker in workers:
            employ(worker)
        for due in range(len(jobs)):
            while due not in done:
                for ready in wait([worker.connection for worker, _ in busy.values()]):
                    worker, number = busy.pop(ready)
                    done[number] = worker.outcome(jobs[number])
                    employ(worker)
            yield done.pop(due)
    finally:
        for worker in workers:
            worker.stop()


class _CheckProcess:
    """A process that is started when it is needed, and again after it has died."""

    connection: Connection

    def __init__(self) -> None:
        self._process: multiprocessing.Process | None = None

    def start(self, job: FileJob) -> Connection:
        """The outcome arrives on the connection that this gives."""
        if self._process is None:
            self.connection, far_end = multiprocessing.Pipe()
            process = multiprocessing.Process(target=_serve, args=(far_end,), daemon=True)
            with far_end:  # only the worker may hold it, or its death would go unnoticed
                process.start()
            self._process = process
        with suppress(ConnectionError):  # `outcome` reports the death
            self.connection.send(job)
        return self.connection

    def outcome(self, job: FileJob) -> CheckedFile:
        try:
            outcome: CheckedFile = self.connection.recv()
        except (EOFError, OSError):
            return _death(job, self.stop())
        return outcome

    def stop(self) -> int:
        """Gives the exit code. Workers write no user's file, so they can be killed at any time."""
        process, self._process = self._process, None
        if process is None:
            return 0
        process.kill()
        process.join()
        self.connection.close()
        return process.exitcode or 0


def _death(job: FileJob, exit_code: int) -> CheckedFile:
    how = f"by signal {-exit_code}" if exit_code < 0 else f"with status {exit_code}"
    message = (
        f"the process that was checking this file ended {how}; the system may have run out of "
        "memory, or this is a bug in pto-ls"
    )
    return CheckedFile(
        findings_of(job.path, "", [Diagnostic("internal-error", message, Span(0, 0))])
    )


def _serve(connection: Connection) -> None:
    collect_garbage_rarely()  # only a forked process inherits this
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it, without a traceback
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(check_file(connection.recv()))


def _end_with_parent() -> None:
    """A parent that is killed outright cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
