"""Requests about all the files of the workspace."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

from lsprotocol import types as lsp

from compiler.diagnostics import CompileError
from pto_ls import files
from pto_ls.analysis.background.supervisor import WorkerError
from pto_ls.analysis.background.tasks import all_findings
from pto_ls.analysis.symbols import function_names
from pto_ls.analysis.text.lines import Lines
from pto_ls.discovery import kernels_in
from pto_ls.flags import UsageError
from pto_ls.server.open_file import Translator, path_of
from pto_ls.server.routes import handles
from pto_ls.server.session import Session

_MOST_SYMBOLS = 500


def _closed_files(ls: Session) -> Iterator[str]:
    seen = {path_of(uri) for uri in ls.files}
    for folder in ls.folders:
        with suppress(UsageError):  # a folder that cannot be read has nothing to show
            for path in kernels_in(folder, ls.settings.configurations):
                if path not in seen:
                    seen.add(path)
                    yield path.as_uri()


def _text_of(uri: str) -> str:
    return files.read(str(path_of(uri))).text


@handles(lsp.WORKSPACE_SYMBOL)
async def workspace_symbols(
    ls: Session, params: lsp.WorkspaceSymbolParams
) -> list[lsp.SymbolInformation]:
    found: list[lsp.SymbolInformation] = []
    for uri in [*ls.files, *await asyncio.to_thread(lambda: list(_closed_files(ls)))]:
        await asyncio.sleep(0)
        with suppress(UsageError, CompileError):
            text = ls.files[uri].buffer.text if uri in ls.files else _text_of(uri)
            names = [
                (name, at) for name, at in function_names(text) if _matches(params.query, name)
            ]
            if names:
                file = Translator(uri, Lines(text, ls.encoding))
                found += (
                    lsp.SymbolInformation(file.location(span), name, lsp.SymbolKind.Function)
                    for name, span in names
                )
        if len(found) >= _MOST_SYMBOLS:
            break
    return found[:_MOST_SYMBOLS]


def _matches(query: str, name: str) -> bool:
    letters = iter(name.lower())
    return all(letter in letters for letter in query.lower().lstrip("@"))


@asynccontextmanager
async def _progress(ls: Session, title: str) -> AsyncIterator[str | None]:
    token = str(uuid4()) if ls.can("window.work_done_progress") else None
    if token:
        await ls.work_done_progress.create_async(token)
        ls.work_done_progress.begin(
            token, lsp.WorkDoneProgressBegin(title, cancellable=True, percentage=0)
        )
    try:
        yield token
    finally:
        if token:
            ls.work_done_progress.end(token, lsp.WorkDoneProgressEnd())


@handles("pto/checkWorkspace")
async def check_workspace(ls: Session, params: object) -> dict[str, object]:
    """The findings of the files that are not open; the open ones have theirs already."""
    uris = await asyncio.to_thread(lambda: list(_closed_files(ls)))
    checked = []
    async with _progress(ls, "Checking .pto files") as token:
        for number, uri in enumerate(uris):
            if token and ls.work_done_progress.tokens[token].cancelled():
                break
            if token:
                report = lsp.WorkDoneProgressReport(
                    message=f"{number} of {len(uris)}", percentage=100 * number // len(uris)
                )
                ls.work_done_progress.report(token, report)
            checked.append({"uri": uri, "diagnostics": await _findings(ls, uri)})
    return {"files": checked}


async def _findings(ls: Session, uri: str) -> list[dict[str, object]]:
    text = ""
    try:
        text = _text_of(uri)
        found = (
            await ls.supervisor.run("(workspace)", uri, text, ls.layers(uri), all_findings) or []
        )
    except CompileError as error:
        found = error.diagnostics
    except (UsageError, WorkerError) as error:
        ls.window_log_message(lsp.LogMessageParams(lsp.MessageType.Error, f"{uri}: {error}"))
        found = []
    return list(map(Translator(uri, Lines(text, ls.encoding)).diagnostic, found))
