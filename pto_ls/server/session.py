"""The server's state: open files, settings, and the flow of diagnostics in two tiers."""

import asyncio
import logging
import typing
from collections.abc import Callable, Coroutine, Hashable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar, cast
from uuid import uuid4

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp._capabilities import get_capability
from pygls.lsp.server import LanguageServer

from compiler.diagnostics import CompileError, errors
from pto_ls import files
from pto_ls.analysis.background.supervisor import Supervisor, WorkerError
from pto_ls.analysis.background.tasks import Work, late_results
from pto_ls.analysis.text.lines import Encoding
from pto_ls.analysis.text.markdown import without_markup
from pto_ls.configuration import Layer
from pto_ls.flags import UsageError
from pto_ls.server.costs import LiveCosts
from pto_ls.server.live import LiveWorkspace
from pto_ls.server.open_file import OpenFile, path_of
from pto_ls.server.problems import Diagnostics, Problems
from pto_ls.server.protocol import Protocol
from pto_ls.server.settings import EditorSettings
from pto_ls.version import VERSION

T = TypeVar("T")
PATIENCE_SECONDS = 5  # of a request that can do without the slow tier
_PAUSE_SECONDS = 0.04  # for a burst of keys
# A function with an error has no later findings. Most errors are gone with the next few keys.
_PAUSE_AFTER_ERROR_SECONDS = 0.6
_REFRESHES = {
    "diagnostics": lsp.WORKSPACE_DIAGNOSTIC_REFRESH,
    "inlay_hint": lsp.WORKSPACE_INLAY_HINT_REFRESH,
    "code_lens": lsp.WORKSPACE_CODE_LENS_REFRESH,
}


def outdated() -> JsonRpcException:
    return JsonRpcException("the text has changed", lsp.LSPErrorCodes.ContentModified)


class _Identified(typing.Protocol):
    @property
    def uri(self) -> str: ...


class AboutDocument(typing.Protocol):
    """The parameters of any request that names a document."""

    @property
    def text_document(self) -> _Identified: ...


class Session(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("pto-ls", VERSION, protocol_cls=Protocol)
        self.files: dict[str, OpenFile] = {}
        self.settings = EditorSettings()
        self.supervisor = Supervisor()
        self.problems = Problems(self)
        self.live = LiveWorkspace(self)
        self.costs = LiveCosts(self)
        self.pulls_diagnostics = False
        self.locale = ""  # of the editor's user interface
        self.root_uri: str | None = None  # of a client that names no workspace folders
        self._tasks: set[asyncio.Task[object]] = set()
        self._shown: set[str] = set()

    def can(self, capability: str) -> bool:
        return bool(get_capability(self.client_capabilities, capability, None))

    @property
    def encoding(self) -> Encoding:
        kind = self.workspace.position_encoding or "utf-16"
        return cast(Encoding, getattr(kind, "value", kind))

    def knows(self, capability: str, kind: str | int) -> bool:
        """Whether a capability that is a list holds this."""
        return kind in (get_capability(self.client_capabilities, capability, None) or ())

    def markup(self, markdown: str) -> lsp.MarkupContent:
        if self.knows("text_document.hover.content_format", lsp.MarkupKind.Markdown):
            return lsp.MarkupContent(lsp.MarkupKind.Markdown, markdown)
        return lsp.MarkupContent(lsp.MarkupKind.PlainText, without_markup(markdown))

    @property
    def folder_uris(self) -> list[str]:
        """As the client spells them. The keys of `workspace.folders` are unquoted."""
        return [folder.uri for folder in self.workspace.folders.values()]

    @property
    def folders(self) -> list[Path]:
        uris = self.folder_uris or [self.root_uri or ""]
        return [path for uri in uris if (path := path_of(uri))]

    def open_at(self, path: Path) -> OpenFile | None:
        return next((file for file in self.files.values() if file.path == path), None)

    def text_at(self, path: Path) -> tuple[str, str]:
        """A kernel's URI, and its text as the user would see it; no text if it cannot be shown."""
        if file := self.open_at(path):
            return file.uri, file.buffer.text
        with suppress(UsageError, CompileError):
            source = files.read(str(path))
            return path.as_uri(), "" if source.is_bytecode else source.text
        return path.as_uri(), ""

    def file(self, params: AboutDocument) -> OpenFile:
        """The file that a request is about."""
        return self.opened(params.text_document.uri)

    def opened(self, uri: str) -> OpenFile:
        if uri not in self.files:
            raise JsonRpcInvalidParams(f"{uri} is not open")
        return self.files[uri]

    def spawn(self, work: Coroutine[object, None, T]) -> asyncio.Task[T]:
        """Runs a notification's work as a task, since pygls never forgets an async handler."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and getattr(error, "code", None) != lsp.LSPErrorCodes.ContentModified:
            logging.getLogger(__name__).error("a background task failed", exc_info=error)

    def editor_layers(self, uri: str) -> list[Layer]:
        layers = self.settings.editor_layers(uri)
        try:
            return [*layers, self.settings.version_layer(uri)]
        except UsageError as error:
            if str(error) not in self._shown:
                self._shown.add(str(error))
                self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, str(error)))
            return layers

    def layers(self, uri: str) -> Sequence[Layer]:
        path = path_of(uri)
        configured = self.settings.configurations.layers_for(path) if path else ()
        return [*self.editor_layers(uri), *configured]

    def reread_configurations(self) -> None:
        """Reads anew each open file whose options have changed."""
        self.settings.forget_configurations()
        for file in self.files.values():
            if (layers := self.layers(file.uri)) != file.buffer.layers:
                file.buffer.configure(layers)
                self.changed(file)
                self.refresh("diagnostics")
                self.refresh("inlay_hint")

    def reconfigure(self) -> None:
        """Follows a change of the editor's settings, which also say what hints are shown."""
        self.reread_configurations()
        self.refresh("inlay_hint")
        for file in self.files.values():
            if bool(file.profiling) != self.settings.profiles(file.uri):
                self.costs.follow(file)

    def changed(self, file: OpenFile) -> None:
        """Tell at once what the verifier finds, and start the slow tier."""
        self.publish(file)
        if file.checking:
            file.checking.cancel()
        file.checking = self.spawn(self._check_later(file))
        self.costs.follow(file)

    def publish(self, file: OpenFile) -> None:
        if not self.pulls_diagnostics:
            found = list(map(file.diagnostic, file.buffer.diagnostics))
            self.send_diagnostics(file.uri, found, version=file.version)

    def send_diagnostics(self, uri: str, diagnostics: Diagnostics, **version: int) -> None:
        if not self.pulls_diagnostics:
            params = {"uri": uri, **version, "diagnostics": diagnostics}
            self.protocol.send(method=lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params=params)

    def refresh(self, feature: str) -> None:
        """Ask the client to request `diagnostics`, `inlay_hint` or `code_lens` again."""
        is_used = feature != "diagnostics" or self.pulls_diagnostics
        if is_used and self.can(f"workspace.{feature}.refresh_support"):
            self.protocol.send_request(_REFRESHES[feature])

    async def _check_later(self, file: OpenFile) -> None:
        buffer = file.buffer
        pause = (
            _PAUSE_AFTER_ERROR_SECONDS if errors(buffer.document.diagnostics) else _PAUSE_SECONDS
        )
        with suppress(TimeoutError):
            await asyncio.wait_for(file.is_awaited.wait(), pause)
        file.is_awaited.clear()
        try:
            task = partial(late_results, encoding=self.encoding)
            found, insights, file.functions = await self.in_worker(file, "findings", task)
        except WorkerError as error:
            found, insights, file.functions = [error.finding], [], []
        if buffer.learn(insights):
            self.refresh("inlay_hint")
            self.refresh("code_lens")
        if buffer.settle(found):
            self.publish(file)
            self.refresh("diagnostics")
        if file.path:
            self.problems.kernel_changed(file.path)
            await self.problems.publish()

    async def in_worker(self, file: OpenFile, purpose: Hashable, task: Callable[[Work], T]) -> T:
        """The task's result for the present text; it must not be None."""
        buffer, revision = file.buffer, file.buffer.revision
        result = await self.supervisor.run(file.uri, purpose, buffer.text, buffer.layers, task)
        if result is None or buffer.revision != revision:
            raise outdated()
        return result

    async def on_text(self, uri: str, text: str, task: Callable[[Work], T]) -> T:
        """The task's result for any kernel's text. The worker goes on remembering the open ones."""
        return cast(T, await self.supervisor.run("", uuid4(), text, self.layers(uri), task))

    async def settled_unless_refreshed(self, file: OpenFile, feature: str) -> None:
        """A client that cannot be told to ask again has to get the slow tier's part now."""
        if not self.can(f"workspace.{feature}.refresh_support"):
            await self.settled(file, PATIENCE_SECONDS)

    async def profiled(self, file: OpenFile) -> None:
        """Wait a while for the profile and its advice. Raises if the text changes meanwhile."""
        revision = file.buffer.revision
        if file.profiling:
            await asyncio.wait([file.profiling], timeout=PATIENCE_SECONDS)
        if file.buffer.revision != revision:
            raise outdated()

    async def settled(self, file: OpenFile, patience: float | None = None) -> None:
        """Wait for the slow tier. Raises if the text changes meanwhile."""
        revision = file.buffer.revision
        if file.checking and not file.buffer.is_settled:
            file.is_awaited.set()
            await asyncio.wait([file.checking], timeout=patience)
        if file.buffer.revision != revision:
            raise outdated()
