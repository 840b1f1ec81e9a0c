"""Start and end, settings, and keeping the text and its diagnostics in step with the editor."""

from contextlib import suppress

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from compiler.diagnostics import Edit, Span
from pto_ls.analysis.buffer import TextBuffer
from pto_ls.configuration import FILE_NAMES, Configurations
from pto_ls.server.open_file import OpenFile
from pto_ls.server.routes import handles
from pto_ls.server.session import Session
from pto_ls.server.settings import SECTION


@handles(lsp.INITIALIZE)
def initialize(ls: Session, params: lsp.InitializeParams) -> None:
    ls.settings.take(params.initialization_options)
    # Pulling suits two tiers only if we can ask the client to pull again.
    can_push = ls.can("text_document.publish_diagnostics")
    can_refresh = ls.can("workspace.diagnostics.refresh_support")
    ls.pulls_diagnostics = ls.can("text_document.diagnostic") and (can_refresh or not can_push)
    if ls.pulls_diagnostics:
        ls.feature(lsp.TEXT_DOCUMENT_DIAGNOSTIC)(pull_diagnostics)


@handles(lsp.INITIALIZED)
def initialized(ls: Session, params: lsp.InitializedParams) -> None:
    watchers = [lsp.FileSystemWatcher(f"**/{name}") for name in FILE_NAMES]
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
        if file.checking:
            file.checking.cancel()
    await ls.supervisor.close()


async def _fetch_settings(ls: Session) -> None:
    if ls.can("workspace.configuration"):
        folders = ["", *ls.workspace.folders]
        items = [lsp.ConfigurationItem(folder or None, SECTION) for folder in folders]
        with suppress(JsonRpcException):
            answers = await ls.workspace_configuration_async(lsp.ConfigurationParams(items))
            ls.settings.by_folder = {"": ls.settings.by_folder[""]}
            for folder, answer in zip(folders, answers or (), strict=False):
                ls.settings.take(answer, folder)
    ls.reconfigure()


@handles(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
def settings_changed(ls: Session, params: lsp.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict):
        ls.settings.take(params.settings.get(SECTION))
    ls.spawn(_fetch_settings(ls))


@handles(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(ls: Session, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
    ls.spawn(_fetch_settings(ls))


@handles(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def configuration_files_changed(ls: Session, params: lsp.DidChangeWatchedFilesParams) -> None:
    ls.settings.configurations = Configurations()
    ls.reconfigure()


@handles(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: Session, params: lsp.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    _forget(ls, item.uri)
    ls.settings.configurations = Configurations()  # not every client watches files for us
    ls.files[item.uri] = OpenFile(
        item.uri, item.version, TextBuffer(item.text, ls.encoding, ls.layers(item.uri))
    )
    ls.changed(ls.files[item.uri])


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
        ls.publish(file, [])


def _forget(ls: Session, uri: str) -> OpenFile | None:
    file = ls.files.pop(uri, None)
    if file and file.checking:
        file.checking.cancel()
    return file


async def pull_diagnostics(ls: Session, params: lsp.DocumentDiagnosticParams) -> dict[str, object]:
    file = ls.files.get(params.text_document.uri)
    if file and not ls.can("workspace.diagnostics.refresh_support"):
        await ls.settled(file)
    return {
        "kind": "full",
        "items": list(map(file.diagnostic, file.buffer.diagnostics)) if file else [],
    }
