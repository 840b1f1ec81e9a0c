"""Views into the compiler: its output, memory maps, and the code lens that leads to them."""

from functools import partial

from lsprotocol import types as lsp

from pto_ls.analysis.background import profiling, tasks
from pto_ls.analysis.background.supervisor import WorkerError
from pto_ls.analysis.kernels import launchable
from pto_ls.analysis.views.compiled import CompiledView, pass_names
from pto_ls.analysis.views.insights import CostLens, Insight, Totals
from pto_ls.server.routes import given, handles, optional
from pto_ls.server.session import Session, outdated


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


@handles("pto/timeline")
async def timeline(ls: Session, params: object) -> dict[str, object]:
    """`{uri, line, function?, zoom?}` gives `{svg, error, function, line, remarks}`."""
    file, line = ls.opened(given(params, "uri", str)), given(params, "line", int)
    wanted = line, optional(params, "function", str), optional(params, "zoom", int) or 1
    try:
        view = await ls.costs.run(file, ("timeline", wanted), partial(profiling.timeline, *wanted))
    except WorkerError as error:
        view = profiling.TimelineView(error=error.apology)
    if view is None:
        raise outdated()
    return view._asdict() | {"remarks": [remark._asdict() for remark in view.remarks]}


@handles(lsp.TEXT_DOCUMENT_CODE_LENS, lsp.CodeLensOptions())
async def lenses(ls: Session, params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    file = ls.file(params)
    await ls.settled_unless_refreshed(file, "code_lens")
    if not ls.can("workspace.code_lens.refresh_support"):
        await ls.profiled(file)

    def lens(insight: Insight[Totals | CostLens], command: str) -> lsp.CodeLens:
        start = file.position(insight.span.start)
        shown = lsp.Command(insight.fact.summary, command, arguments=[file.uri, start.line])
        return lsp.CodeLens(lsp.Range(start, start), shown)

    # The totals come last, as they can be longer than the window is wide.
    return [
        *(lens(each, "pto.showTimeline") for each in file.buffer.costs.of_kind(CostLens)),
        *(lens(each, "pto.showMemoryMap") for each in file.buffer.insights.of_kind(Totals)),
    ]
