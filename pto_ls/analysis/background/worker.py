"""The process that runs the slow tier, so that typing never waits for it.

Jobs and replies are pickled over its standard input and output. It keeps each file's last reading,
so it too redoes only what changed.
"""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import IO, Any, Literal, NamedTuple

from compiler.diagnostics import Diagnostic, Edit
from compiler.dialect.ir import Op
from compiler.pipeline.manager import Compilation, Observer
from pto_ls.analysis.checks.checking import check, presented
from pto_ls.analysis.checks.fixing import findings_in, fix_all
from pto_ls.analysis.checks.pipeline_stage import PipelineStage, Results
from pto_ls.analysis.checks.reading import Reading, read
from pto_ls.analysis.checks.unused import unused_values
from pto_ls.analysis.text.editing import smallest_edit
from pto_ls.analysis.views.compiled import CompiledView, compiled_view
from pto_ls.analysis.views.memory_map import function_at_line, memory_map
from pto_ls.analysis.views.memory_picture import picture
from pto_ls.analysis.views.recorder import Recorder
from pto_ls.analysis.views.write_flags import flag_edits
from pto_ls.configuration import Layer

_MOST_MEMORY = 4 << 30
_MOST_FILES = 16  # whose readings are kept


class Work(NamedTuple):
    """What a task works with. Give `watcher` to each compilation: it ends one that is outdated."""

    reading: Reading
    stage: PipelineStage
    watcher: Observer


class Job(NamedTuple):
    number: int
    file: str
    purpose: Hashable  # a newer job for the same file and purpose replaces this one
    text: str
    layers: Sequence[Layer]
    task: Callable[[Work], Any]


class Reply(NamedTuple):
    number: int
    state: Literal["working", "done", "replaced", "failed"]
    value: Any = None


def late_results(work: Work) -> Results:
    document, options, settings, _ = work.reading
    found, insights = work.stage.run(document, options, work.watcher)
    return Results(presented(document, [*found, *unused_values(document)], settings), insights)


def all_findings(work: Work) -> list[Diagnostic]:
    return check(work.reading.document, work.reading.options, settings=work.reading.settings)


def every_safe_fix(work: Work) -> list[Edit]:
    text, layers = work.reading.document.text, [Layer("", work.reading.settings)]
    fixed, count = fix_all(text, partial(findings_in, layers=layers, infer=False))
    return [smallest_edit(text, fixed)] if count else []


def written_flags(work: Work) -> list[Edit] | str:
    return flag_edits(work.reading, work.watcher)


def compiled(output: str, work: Work) -> CompiledView:
    return compiled_view(work.reading, output, work.watcher)


def memory_picture(line: int, work: Work) -> tuple[str | None, str | None]:
    """The SVG, or why there is none."""
    function = function_at_line(work.reading.document, line)
    if function is None:
        return None, f"line {line + 1} is in no function"
    plan = memory_map(work.reading, function, work.watcher)
    return (None, plan) if isinstance(plan, str) else (picture(plan), None)


def frame(message: Job | Reply) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(8) + data


class _Replaced(BaseException):
    """Not an `Exception`, so that no guard against our own bugs swallows it."""


class _Worker(Observer):
    def __init__(self, jobs: IO[bytes], replies: IO[bytes]) -> None:
        self._jobs, self._replies = jobs, replies
        self._waiting: dict[Hashable, Job] = {}
        self._arrival = threading.Condition()
        self._files: dict[str, tuple[Reading, PipelineStage]] = {}
        self._current: Job | None = None

    def receive(self) -> None:
        while size := int.from_bytes(self._jobs.read(8)):
            job = pickle.loads(self._jobs.read(size))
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

    def _do(self, job: Job) -> Any:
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
            self._replies.write(frame(reply))
            self._replies.flush()


def claim_standard_output() -> IO[bytes]:
    """Keep standard output for the protocol, and send any stray `print` to standard error."""
    own = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return own


def main() -> None:
    gc.set_threshold(50_000, 10, 10)  # as in the console script
    if sys.platform == "linux":
        import resource

        os.nice(5)
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, hard))
    worker = _Worker(sys.stdin.buffer, claim_standard_output())
    threading.Thread(target=worker.receive, daemon=True).start()
    worker.work()
