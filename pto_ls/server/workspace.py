"""Requests about all the files of the workspace."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp

from pto_ls.analysis.background import tasks
from pto_ls.analysis.links import files_cited
from pto_ls.analysis.symbols import function_names
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.workspace.origins import SourceFiles
from pto_ls.configuration import Configurations
from pto_ls.discovery import kernels_in
from pto_ls.flags import UsageError
from pto_ls.server.open_file import Translator, path_of
from pto_ls.server.routes import given, handles
from pto_ls.server.session import Session

_MOST_SYMBOLS = 500


async def _texts(ls: Session) -> AsyncIterator[tuple[str, str]]:
    """The URI and the text of each kernel, the open ones first. It waits for no check."""
    opened, folders = list(ls.files.values()), ls.folders

    def closed_kernels() -> list[Path]:
        configurations, found = Configurations(is_tolerant=True), list[Path]()
        for folder in folders:
            with suppress(UsageError):  # a folder that cannot be read has nothing to show
                found += kernels_in(folder, configurations, failures=[])
        shown = {file.path for file in opened}
        return [path for path in dict.fromkeys(found) if path not in shown]

    for file in opened:
        yield file.uri, file.buffer.text
    for path in await asyncio.to_thread(closed_kernels):
        await asyncio.sleep(0)
        yield ls.text_at(path)


@handles(lsp.WORKSPACE_SYMBOL)
async def workspace_symbols(
    ls: Session, params: lsp.WorkspaceSymbolParams
) -> list[lsp.SymbolInformation]:
    found: list[lsp.SymbolInformation] = []
    async for uri, text in _texts(ls):
        names = [(name, at) for name, at in function_names(text) if _matches(params.query, name)]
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


@handles("pto/checkWorkspace")
async def check_workspace(ls: Session, params: object) -> dict[str, object]:
    """Looks at the disk now, and answers when all is checked, with the files that are not open."""
    ls.live.look_again()
    await ls.live.settled()
    for file in list(ls.files.values()):
        if file.checking and not file.checking.done():
            file.is_awaited.set()
            await asyncio.wait([file.checking])
    closed = (path for path in sorted(ls.problems.saved) if not ls.open_at(path))
    return {"files": [{"uri": p.as_uri(), "diagnostics": ls.problems.of_closed(p)} for p in closed]}


@handles("pto/generatedStatements")
async def generated_statements(ls: Session, params: object) -> dict[str, list[lsp.Location]]:
    """`{uri, line}` of a Python file gives the `{locations}` of the statements that it became."""
    source, line = path_of(given(params, "uri", str)), given(params, "line", int) + 1
    if source is None:
        return {"locations": []}
    wanted, source_files = os.path.realpath(source), SourceFiles(ls.folders)
    locations: list[lsp.Location] = []
    async for uri, text in _texts(ls):
        cited = {name: source_files.named(name, path_of(uri)) for name in files_cited(text, line)}
        if names := [n for n, path in cited.items() if path and os.path.realpath(path) == wanted]:
            spans = await ls.on_text(uri, text, partial(tasks.generated_statements, names, line))
            locations += map(Translator(uri, Lines(text, ls.encoding)).location, spans)
    return {"locations": locations}
