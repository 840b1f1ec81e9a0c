"""Keeps the reports on the workspace's kernels current, in the background.

An event is only a reason to look: each one starts a survey of the disk, and what differs from the
last is checked. So it does not matter how a client tells of a folder that was moved, or whether
an event was lost. A worker of its own does both at a low priority, and no keystroke waits for it.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from lsprotocol import types as lsp

from pto_ls.analysis.background.supervisor import Supervisor, WorkerError
from pto_ls.analysis.workspace.records import FileReport
from pto_ls.analysis.workspace.reports import report_of_findings
from pto_ls.analysis.workspace.survey import SavedKernel, Survey, saved_report, survey
from pto_ls.server.progress import Progress

if TYPE_CHECKING:
    from pto_ls.server.session import Session

_PAUSE_SECONDS = 0.05  # for a burst of events
_BATCH_SECONDS = 0.5  # between two showings of what has been found
# How long all may be quiet before a survey. No client watches what lies above its folders.
_WATCHED_SECONDS, _UNWATCHED_SECONDS = 60, 3
_REST_PER_SURVEY = 20  # at least, as a multiple of the time that a survey takes


class LiveWorkspace:
    def __init__(self, ls: "Session") -> None:
        self._ls = ls
        self._supervisor = Supervisor(patience=600, niceness=10)
        self._progress = Progress(ls, "Checking .pto files")
        self._checked: dict[Path, SavedKernel] = {}
        self._touched: set[Path] = set()
        self._failures: set[str] = set()
        self._survey_seconds = 0.0
        self._has_news, self._is_current = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self.look_again()
        self._task = self._task or self._ls.spawn(self._keep_up())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
        await self._supervisor.close()

    def look_again(self, touched: Iterable[Path] = ()) -> None:
        """The `touched` files are read even if their times, which are coarse, have not changed."""
        self._touched.update(touched)
        self._is_current.clear()
        self._has_news.set()

    async def settled(self, patience: float | None = None) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_current.wait(), patience)

    async def _keep_up(self) -> None:
        is_watched = self._ls.can("workspace.did_change_watched_files.dynamic_registration")
        quiet = _WATCHED_SECONDS if is_watched else _UNWATCHED_SECONDS
        while True:
            with suppress(TimeoutError):
                rest = max(quiet, _REST_PER_SURVEY * self._survey_seconds)
                await asyncio.wait_for(self._has_news.wait(), rest)
            await asyncio.sleep(_PAUSE_SECONDS)
            self._has_news.clear()
            try:
                await self._check(await self._survey())
            except WorkerError as error:
                self._log(f"the workspace could not be searched: {error}")
                self._progress.end()
            await self._ls.problems.publish()
            if not self._has_news.is_set():
                self._is_current.set()

    async def _survey(self) -> dict[Path, SavedKernel]:
        """Drops what has gone, and gives the kernels."""
        ls, began = self._ls, monotonic()
        for path in self._touched:
            self._checked.pop(path, None)
        self._touched.clear()
        ls.reread_configurations()
        found = Survey({}, [], [])
        if folders := {folder: ls.editor_layers(folder.as_uri()) for folder in ls.folders}:
            found = await self._supervisor.call(partial(survey, folders))
        self._survey_seconds = monotonic() - began
        for failure in found.failures:
            self._log(failure)
        for path in ls.problems.saved.keys() - found.kernels.keys():
            self._checked.pop(path, None)
            ls.problems.take_saved(path, None)
            await asyncio.sleep(0)
        ls.problems.take_faults([*ls.settings.configurations.faults, *found.faults])
        ls.problems.look_for_sources_again()
        return found.kernels

    async def _check(self, kernels: dict[Path, SavedKernel]) -> None:
        """Checks what has changed. News ends this early, but never before it has got somewhere."""
        waiting = [path for path, kernel in kernels.items() if self._checked.get(path) != kernel]
        # A file that had findings comes first, since what is shown of it may now be wrong.
        waiting.sort(key=lambda path: not self._ls.problems.of_closed(path))
        known = len(kernels) - len(waiting)
        if len(waiting) > 1:  # one file, as after a save, is not worth a flicker
            await self._progress.report(known, len(kernels))
        shown_at = monotonic()
        for done, path in enumerate(waiting, known):
            if monotonic() - shown_at > max(_BATCH_SECONDS, self._survey_seconds):
                await self._progress.report(done, len(kernels))
                await self._ls.problems.publish()
                if self._has_news.is_set():
                    return
                shown_at = monotonic()
            self._ls.problems.take_saved(path, await self._report(path, kernels[path]))
            self._checked[path] = kernels[path]
        self._progress.end()

    async def _report(self, path: Path, kernel: SavedKernel) -> FileReport:
        try:
            task = partial(saved_report, path, kernel.layers, self._ls.encoding)
            report = await self._supervisor.call(task)
        except WorkerError as error:
            return report_of_findings(str(path), [error.finding])
        if isinstance(report, str):
            self._log(report)
            return report_of_findings(str(path), [])
        return report

    def _log(self, failure: str) -> None:
        if failure not in self._failures:
            self._failures.add(failure)
            self._ls.window_log_message(lsp.LogMessageParams(lsp.MessageType.Error, failure))
