"""Views into the compiler: its output, memory maps, and the code lens that leads to them."""

from functools import partial
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from pto_ls.analysis.background import worker
from pto_ls.analysis.background.supervisor import WorkerError
from pto_ls.analysis.views.compiled import CompiledView, pass_names
from pto_ls.analysis.views.insights import Totals, of_kind
from pto_ls.server.routes import handles
from pto_ls.server.session import Session


def _given(params: Any, name: str, kind: type) -> Any:
    if not isinstance(value := getattr(params, name, None), kind):
        raise JsonRpcInvalidParams(f"`{name}` must be given, as {kind.__name__}")
    return value


def _bug(error: WorkerError) -> str:
    return f"the pipeline could not be run, which is a bug in pto-ls: {error}"


@handles("pto/compiled")
async def compiled(ls: Session, params: Any) -> dict[str, Any]:
    """`{uri, output}` gives `{text, language, sources, error}`."""
    file, output = ls.opened(_given(params, "uri", str)), _given(params, "output", str)
    try:
        view = await ls.in_worker(file, ("compiled", output), partial(worker.compiled, output))
    except WorkerError as error:
        view = CompiledView(None, "pto", error=_bug(error))
    return view._asdict()


@handles("pto/passes")
def passes(ls: Session, params: Any) -> dict[str, list[str]]:
    """`{uri}` gives `{passes}`; each can follow `after:` as an output."""
    return {"passes": pass_names(ls.opened(_given(params, "uri", str)).buffer.reading)}


@handles("pto/memoryMap")
async def memory_map(ls: Session, params: Any) -> dict[str, str | None]:
    """`{uri, line}` gives `{svg, error}`."""
    file, line = ls.opened(_given(params, "uri", str)), _given(params, "line", int)
    try:
        svg, why = await ls.in_worker(file, ("map", line), partial(worker.memory_picture, line))
    except WorkerError as error:
        svg, why = None, _bug(error)
    return {"svg": svg, "error": why}


@handles(lsp.TEXT_DOCUMENT_CODE_LENS, lsp.CodeLensOptions())
async def lenses(ls: Session, params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    file = ls.file(params)
    await ls.settled_unless_refreshed(file, "code_lens")
    found = []
    for span, totals, _ in of_kind(file.buffer.insights, Totals):
        start = file.position(span.start)
        command = lsp.Command(totals.summary, "pto.showMemoryMap", arguments=[file.uri, start.line])
        found.append(lsp.CodeLens(lsp.Range(start, start), command))
    return found
