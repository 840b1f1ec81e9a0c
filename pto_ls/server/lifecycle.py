"""Start and end, settings, and keeping the text and its diagnostics in step with the editor."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from compiler.diagnostics import Edit, Span
from pto_ls.analysis.buffer import TextBuffer
from pto_ls.configuration import FILE_NAMES
from pto_ls.process import is_alive
from pto_ls.server import commands
from pto_ls.server.open_file import OpenFile, path_of
from pto_ls.server.routes import handles
from pto_ls.server.session import Session
from pto_ls.server.settings import SECTION

_RULE_FILES = (*FILE_NAMES, ".gitignore")  # they decide which kernels are checked, and how
_CLIENT_POLL_SECONDS = 1


@handles(lsp.INITIALIZE)
def initialize(ls: Session, params: lsp.InitializeParams) -> None:
    ls.settings.take(params.initialization_options)
    ls.locale = params.locale or ""
    ls.root_uri = None if params.workspace_folders else ls.workspace.root_uri
    # A client pulls only for the files that it shows, so we push wherever we may.
    can_push = ls.can("text_document.publish_diagnostics")
    ls.pulls_diagnostics = ls.can("text_document.diagnostic") and not can_push
    if ls.pulls_diagnostics:
        ls.feature(lsp.TEXT_DOCUMENT_DIAGNOSTIC)(pull_diagnostics)
    commands.offer_if_needed(ls)
    # A client that has just spoken, and yet cannot be seen, is outside our container.
    if params.process_id and params.process_id > 0 and is_alive(params.process_id):
        ls.spawn(_end_with(params.process_id))


async def _end_with(process_id: int) -> None:
    """Our input stays open if the client dies and a child of it holds the pipe."""
    while is_alive(process_id):
        await asyncio.sleep(_CLIENT_POLL_SECONDS)
    os._exit(1)  # an orderly exit would wait for the thread that reads; the workers follow us


@handles(lsp.INITIALIZED)
def initialized(ls: Session, params: lsp.InitializedParams) -> None:
    watchers = [
        *(lsp.FileSystemWatcher(f"**/{name}") for name in ("*.pto", *_RULE_FILES)),
        # A folder that is moved or deleted gives one event, under its own name.
        lsp.FileSystemWatcher("**/*", lsp.WatchKind.Create | lsp.WatchKind.Delete),
    ]
    wanted = {
        "did_change_watched_files": lsp.Registration(
            "files",
            lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES,
            lsp.DidChangeWatchedFilesRegistrationOptions(watchers),
        ),
        "did_change_configuration": lsp.Registration(
            "settings", lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, {"section": SECTION}
        ),
    }
    if possible := [
        r for name, r in wanted.items() if ls.can(f"workspace.{name}.dynamic_registration")
    ]:
        ls.client_register_capability(lsp.RegistrationParams(possible))
    ls.spawn(_fetch_settings(ls))


@handles(lsp.SHUTDOWN)
async def shutdown(ls: Session, params: None) -> None:
    for file in ls.files.values():
        file.stop_work()
    await ls.live.close()
    await ls.costs.close()
    await ls.supervisor.close()


async def _fetch_settings(ls: Session) -> None:
    if ls.can("workspace.configuration"):
        folders = ["", *ls.folder_uris]
        items = [lsp.ConfigurationItem(folder or None, SECTION) for folder in folders]
        with suppress(JsonRpcException):
            answers = await ls.workspace_configuration_async(lsp.ConfigurationParams(items))
            ls.settings.by_folder = {"": ls.settings.by_folder[""]}
            for folder, answer in zip(folders, answers or (), strict=False):
                ls.settings.take(answer, folder)
    ls.reconfigure()
    ls.live.start()


@handles(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
def settings_changed(ls: Session, params: lsp.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict):
        ls.settings.take(params.settings.get(SECTION))
    ls.spawn(_fetch_settings(ls))


@handles(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(ls: Session, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
    ls.spawn(_fetch_settings(ls))


@handles(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def files_changed(ls: Session, params: lsp.DidChangeWatchedFilesParams) -> None:
    paths = [path for change in params.changes if (path := path_of(change.uri))]
    if any(path.name in FILE_NAMES for path in paths):
        ls.reread_configurations()
    if any(map(_may_matter, paths)):
        ls.live.look_again(paths)


def _may_matter(path: Path) -> bool:
    """Most events are of git's own files, or of what a build writes."""
    if path.suffix in (".pto", ".py") or path.name in _RULE_FILES:
        return True
    return ".git" not in path.parts[:-1] and not os.path.isfile(path)


@handles(lsp.TEXT_DOCUMENT_DID_SAVE)
def saved(ls: Session, params: lsp.DidSaveTextDocumentParams) -> None:
    ls.live.look_again(filter(None, [path_of(params.text_document.uri)]))


@handles(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: Session, params: lsp.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    _forget(ls, item.uri)
    ls.reread_configurations()  # not every client watches files for us
    buffer = TextBuffer(item.text, ls.encoding, ls.layers(item.uri))
    file = ls.files[item.uri] = OpenFile(item.uri, item.version, buffer)
    ls.problems.opening(file)
    ls.changed(file)
    ls.live.look_again()


@handles(lsp.TEXT_DOCUMENT_DID_CHANGE)
def edited(ls: Session, params: lsp.DidChangeTextDocumentParams) -> None:
    if not (file := ls.files.get(params.text_document.uri)):
        return  # VS Code can send the edit that reverts a file after closing it
    file.version = params.text_document.version
    for change in params.content_changes:
        span = Span(0, len(file.buffer.text))
        if isinstance(change, lsp.TextDocumentContentChangePartial):
            span = file.span(change.range)
        file.buffer.edit(Edit(span, change.text))
    ls.changed(file)


@handles(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(ls: Session, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.settings.by_file.pop(params.text_document.uri, None)
    if file := _forget(ls, params.text_document.uri):
        ls.problems.closed(file)
        ls.live.look_again()


def _forget(ls: Session, uri: str) -> OpenFile | None:
    file = ls.files.pop(uri, None)
    if file:
        file.stop_work()
    return file


async def pull_diagnostics(ls: Session, params: lsp.DocumentDiagnosticParams) -> dict[str, object]:
    file = ls.files.get(params.text_document.uri)
    if file and not ls.can("workspace.diagnostics.refresh_support"):
        await ls.settled(file)
    return {
        "kind": "full",
        "items": list(map(file.diagnostic, file.buffer.diagnostics)) if file else [],
    }
