"""Hands jobs to the worker process, and replaces one that dies or runs away."""

import asyncio
import json
import pickle
import sys
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, TypeVar, cast

from compiler.diagnostics import Diagnostic, Span
from pto_ls.analysis.background.messages import LENGTH_BYTES, Job, Reply, frame
from pto_ls.analysis.background.tasks import Work, called
from pto_ls.configuration import Layer

T = TypeVar("T")
# `-I` and our own path: the worker is this very pto-ls, and imports nothing from the workspace.
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from pto_ls.analysis.background.worker import main; main(int(sys.argv[2]))"
)


class WorkerError(Exception):
    """The job killed its worker, never finished, or met a bug."""

    @property
    def apology(self) -> str:
        return f"the pipeline could not be run, which is a bug in pto-ls: {self}"

    @property
    def finding(self) -> Diagnostic:
        return Diagnostic("internal-error", self.apology, Span(0, 0))


class Supervisor:
    def __init__(self, patience: float = 60, niceness: int = 5) -> None:
        """`patience` is how many seconds a worker may stay silent while it has a job."""
        self._niceness = niceness
        self._patience = patience
        self._numbers = count()
        self._open: dict[int, tuple[Job, asyncio.Future[Any]]] = {}
        self._process: asyncio.subprocess.Process | None = None
        self._task: asyncio.Task[None] | None = None

    async def run(
        self,
        file: str,
        purpose: Hashable,
        text: str,
        layers: Sequence[Layer],
        task: Callable[[Work], T],
    ) -> T | None:
        """None if a newer job for the same file and purpose took its place."""
        job = Job(next(self._numbers), file, purpose, text, layers, task)
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self._open[job.number] = job, answer
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._serve())
        elif self._process and self._process.stdin:
            self._process.stdin.write(frame(job))
        return await answer

    async def call(self, function: Callable[[], T]) -> T:
        """The result of a function that needs no text. No other job takes its place."""
        return cast(T, await self.run("", next(self._numbers), "", (), partial(called, function)))

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            with suppress(asyncio.CancelledError):
                await self._task

    async def _serve(self) -> None:
        while self._open:
            pipe, path = asyncio.subprocess.PIPE, json.dumps([entry for entry in sys.path if entry])
            try:
                command = sys.executable, "-I", "-c", _START, path, str(self._niceness)
                process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
            except OSError as error:
                self._answer(
                    Reply(next(iter(self._open)), "failed", f"no worker could be started: {error}")
                )
                continue
            try:
                self._process = process
                await self._listen(process)
            finally:
                self._process = None
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        """Until the process is lost; the job that it had then fails, and the others are kept."""
        assert process.stdin and process.stdout
        process.stdin.writelines(frame(job) for job, _ in self._open.values())
        running: int | None = None
        try:
            while True:
                patience = None if running is None else self._patience
                size = await asyncio.wait_for(process.stdout.readexactly(LENGTH_BYTES), patience)
                reply: Reply = pickle.loads(await process.stdout.readexactly(int.from_bytes(size)))
                if reply.state == "working":
                    running = reply.number
                else:
                    running = None if reply.number == running else running
                    self._answer(reply)
        except (TimeoutError, asyncio.IncompleteReadError, ConnectionError) as error:
            is_silent = isinstance(error, TimeoutError)
            why = f"took more than {self._patience:g} s" if is_silent else "died"
            # One that dies before it begins would die again: give up a job, so that this ends.
            blamed = running if running is not None else next(iter(self._open), None)
            if blamed is not None:
                self._answer(Reply(blamed, "failed", f"its worker {why}"))

    def _answer(self, reply: Reply) -> None:
        _, answer = self._open.pop(reply.number)
        if answer.done():  # nobody waits for it any more
            return
        if reply.state == "failed":
            answer.set_exception(WorkerError(reply.value))
        else:
            answer.set_result(reply.value)
