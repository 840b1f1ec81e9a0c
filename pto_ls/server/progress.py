"""The progress of background work, for a client that can show it."""

from contextlib import suppress
from typing import TYPE_CHECKING
from uuid import uuid4

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

if TYPE_CHECKING:
    from pto_ls.server.session import Session


class Progress:
    """It appears with the first report, and goes with `end`. It can then be used again."""

    def __init__(self, ls: "Session", title: str) -> None:
        self._ls = ls
        self._title = title
        self._token: str | None = None

    async def report(self, done: int, total: int) -> None:
        bars, message = self._ls.work_done_progress, f"{done} of {total}"
        # No percentage, which may only rise: files can come while others are checked.
        if self._token:
            bars.report(self._token, lsp.WorkDoneProgressReport(message=message))
        elif self._ls.can("window.work_done_progress"):
            with suppress(JsonRpcException):  # the client may decline
                await bars.create_async(token := str(uuid4()))
                self._token = token
                bars.begin(token, lsp.WorkDoneProgressBegin(self._title, message=message))

    def end(self) -> None:
        if self._token:
            self._ls.work_done_progress.end(self._token, lsp.WorkDoneProgressEnd())
            self._token = None
