"""Keeps the profile of each open file current.

A worker of its own does this at a low priority, once the findings are out and typing has paused.
So neither a keystroke nor a finding ever waits for it.
"""

import asyncio
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from lsprotocol import types as lsp

from pto_ls.analysis.background import profiling
from pto_ls.analysis.background.supervisor import Supervisor, WorkerError
from pto_ls.analysis.background.tasks import Work
from pto_ls.analysis.views.insights import InsightIndex
from pto_ls.server.open_file import OpenFile

if TYPE_CHECKING:
    from pto_ls.server.session import Session

T = TypeVar("T")
_PAUSE_SECONDS = 0.3


class LiveCosts:
    def __init__(self, ls: "Session") -> None:
        self._ls = ls
        self._supervisor = Supervisor(niceness=15)

    async def close(self) -> None:
        await self._supervisor.close()

    def follow(self, file: OpenFile) -> None:
        """Profiles the present text, if the client has a way to show the result."""
        if file.profiling:
            file.profiling.cancel()
        abilities = self._ls.client_capabilities.text_document
        is_shown = abilities and (abilities.code_lens or abilities.inlay_hint)
        file.profiling, file.advice = None, ()
        if is_shown and self._ls.settings.profiles(file.uri):
            file.profiling = self._ls.spawn(self._profile(file))
        else:
            self._show(file, profiling.Costs([], []))

    async def run(self, file: OpenFile, purpose: Hashable, task: Callable[[Work], T]) -> T | None:
        """None if the text has changed meanwhile."""
        buffer, revision = file.buffer, file.buffer.revision
        result = await self._supervisor.run(file.uri, purpose, buffer.text, buffer.layers, task)
        return result if buffer.revision == revision else None

    async def _profile(self, file: OpenFile) -> None:
        if file.checking:
            await asyncio.wait([file.checking])
        await asyncio.sleep(_PAUSE_SECONDS)
        try:
            # Advice takes several profiles, so the costs come first. They would hide the advice
            # that is shown for a moment, and make the text jump, so then both come together.
            for with_advice in (True,) if file.had_advice else (False, True):
                if not (
                    costs := await self.run(file, "costs", partial(profiling.costs, with_advice))
                ):
                    return
                self._show(file, costs)
        except WorkerError as error:
            message = f"{file.uri} could not be profiled: {error}"
            self._ls.window_log_message(lsp.LogMessageParams(lsp.MessageType.Error, message))
            self._show(file, profiling.Costs([], []))

    def _show(self, file: OpenFile, costs: profiling.Costs) -> None:
        buffer = file.buffer
        old, buffer.costs = buffer.costs, InsightIndex(costs.insights)
        file.advice, file.had_advice = costs.advice, bool(costs.advice)
        if not (old.is_empty and buffer.costs.is_empty) and not old.is_same(buffer.costs):
            self._ls.refresh("inlay_hint")
            self._ls.refresh("code_lens")
