"""Views into the compiler: its output, memory maps, and the code lens that leads to them."""

from functools import partial

from lsprotocol import types as lsp

from pto_ls.analysis.background import tasks
from pto_ls.analysis.background.supervisor import WorkerError
from pto_ls.analysis.kernels import launchable
from pto_ls.analysis.views.compiled import CompiledView, pass_names
from pto_ls.analysis.views.insights import Totals
from pto_ls.server.routes import given, handles, optional
from pto_ls.server.session import Session


@handles("pto/compiled")
async def compiled(ls: Session, params: object) -> dict[str, object]:
    """`{uri, output}` gives `{text, language, sources, error}`."""
    file, output = ls.opened(given(params, "uri", str)), given(params, "output", str)
    try:
        view = await ls.in_worker(file, ("compiled", output), partial(tasks.compiled, output))
    except WorkerError as error:
        view = CompiledView(None, "pto", error=error.apology)
    return view._asdict()


@handles("pto/passes")
def passes(ls: Session, params: object) -> dict[str, list[str]]:
    """`{uri}` gives `{passes}`; each can follow `after:` as an output."""
    return {"passes": pass_names(ls.opened(given(params, "uri", str)).buffer.reading)}


@handles("pto/kernels")
def kernels(ls: Session, params: object) -> dict[str, list[dict[str, object]]]:
    """`{uri}` gives `{kernels: [{name, line}]}`: the functions that can be run."""
    file = ls.opened(given(params, "uri", str))
    found = launchable(file.buffer.reading.document)
    return {
        "kernels": [{"name": f.symbol, "line": file.position(f.span.start).line} for f in found]
    }


@handles("pto/memoryMap")
async def memory_map(ls: Session, params: object) -> dict[str, object]:
    """`{uri, line, function?, zoom?}` gives `{svg, error, function, line}`."""
    file, line = ls.opened(given(params, "uri", str)), given(params, "line", int)
    wanted = line, optional(params, "function", str), optional(params, "zoom", int) or 1
    try:
        view = await ls.in_worker(file, ("map", wanted), partial(tasks.memory_picture, *wanted))
    except WorkerError as error:
        view = tasks.MapView(error=error.apology)
    return view._asdict()


@handles(lsp.TEXT_DOCUMENT_CODE_LENS, lsp.CodeLensOptions())
async def lenses(ls: Session, params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    file = ls.file(params)
    await ls.settled_unless_refreshed(file, "code_lens")
    found = []
    for span, totals, _ in file.buffer.insights.of_kind(Totals):
        start = file.position(span.start)
        command = lsp.Command(totals.summary, "pto.showMemoryMap", arguments=[file.uri, start.line])
        found.append(lsp.CodeLens(lsp.Range(start, start), command))
    return found
