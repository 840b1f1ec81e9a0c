"""The process that runs the slow tier, so that typing never waits for it.

Jobs come in on its standard input, and replies go out. It keeps each file's last reading, so
it too redoes only what changed.
"""

import os
import pickle
import sys
import threading
from collections.abc import Hashable
from typing import IO

from compiler.dialect.ir import Op
from compiler.pipeline.manager import Compilation, Observer
from pto_ls.analysis.background.messages import LENGTH_BYTES, Job, Reply, frame
from pto_ls.analysis.background.tasks import Work
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from pto_ls.analysis.checks.reading import Reading, read
from pto_ls.analysis.views.recorder import Recorder
from pto_ls.process import claim_standard_output, collect_garbage_rarely

_MOST_MEMORY = 4 << 30
_MOST_FILES = 16  # whose readings are kept


class _Replaced(BaseException):
    """Ends a job that a newer one replaces. It is no `Exception`, so that no guard swallows it."""


class _Worker(Observer):
    def __init__(self, jobs: IO[bytes], replies: IO[bytes]) -> None:
        self._jobs, self._replies = jobs, replies
        self._waiting: dict[Hashable, Job] = {}
        self._arrival = threading.Condition()
        self._files: dict[str, tuple[Reading, PipelineStage]] = {}
        self._current: Job | None = None

    def receive(self) -> None:
        while size := int.from_bytes(self._jobs.read(LENGTH_BYTES)):
            if len(message := self._jobs.read(size)) < size:
                break
            job = pickle.loads(message)
            with self._arrival:
                if older := self._waiting.pop((job.file, job.purpose), None):
                    self._reply(Reply(older.number, "replaced"))
                self._waiting[job.file, job.purpose] = job
                self._arrival.notify()
        os._exit(0)  # the server is gone

    def work(self) -> None:
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._waiting)
                job = self._current = self._waiting.pop(next(iter(self._waiting)))
            self._reply(Reply(job.number, "working"))
            try:
                self._reply(Reply(job.number, "done", self._do(job)))
            except _Replaced:
                self._reply(Reply(job.number, "replaced"))
            except Exception as error:
                self._reply(Reply(job.number, "failed", repr(error)))

    def _do(self, job: Job) -> object:
        previous, stage = self._files.pop(job.file, (None, PipelineStage(Recorder)))
        reading = read(job.text, job.layers, previous)
        self._files[job.file] = reading, stage
        if len(self._files) > _MOST_FILES:
            del self._files[next(iter(self._files))]
        return job.task(Work(reading, stage, self))

    def before(self, name: str, module: Op, compilation: Compilation) -> None:
        if self._current and (self._current.file, self._current.purpose) in self._waiting:
            raise _Replaced

    def reached(self, stage: str, module: Op, compilation: Compilation) -> None:
        if self._current:
            self._reply(Reply(self._current.number, "working"))

    def _reply(self, reply: Reply) -> None:
        with self._arrival:
            try:
                self._replies.write(frame(reply))
                self._replies.flush()
            except OSError:
                os._exit(0)  # the server is gone


def main(niceness: int = 0) -> None:
    collect_garbage_rarely()
    if sys.platform != "win32":
        os.nice(niceness)
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, hard))
    worker = _Worker(sys.stdin.buffer, claim_standard_output())
    threading.Thread(target=worker.receive, daemon=True).start()
    worker.work()
