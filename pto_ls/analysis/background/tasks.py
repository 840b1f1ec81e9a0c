"""What the server asks of the worker. A task, and what it gives, must be fit to be pickled."""

from functools import partial
from typing import NamedTuple

from compiler.diagnostics import Diagnostic, Edit
from compiler.pipeline.manager import Observer
from pto_ls.analysis.checks.checking import check, presented
from pto_ls.analysis.checks.fixing import findings_in, fix_all
from pto_ls.analysis.checks.pipeline_stage import PipelineStage, Results
from pto_ls.analysis.checks.reading import Reading
from pto_ls.analysis.checks.unused import unused_values
from pto_ls.analysis.text.editing import smallest_edit
from pto_ls.analysis.views.compiled import CompiledView, compiled_view
from pto_ls.analysis.views.memory_map import function_at_line, memory_map
from pto_ls.analysis.views.memory_picture import picture
from pto_ls.analysis.views.write_flags import flag_edits
from pto_ls.configuration import Layer


class Work(NamedTuple):
    """What a task works with. Give `watcher` to each compilation: it ends one that is outdated."""

    reading: Reading
    stage: PipelineStage
    watcher: Observer


def late_results(work: Work) -> Results:
    document, options, settings, _ = work.reading
    found, insights = work.stage.run(document, options, work.watcher)
    return Results(presented(document, [*found, *unused_values(document)], settings), insights)


def all_findings(work: Work) -> list[Diagnostic]:
    return check(work.reading.document, work.reading.options, settings=work.reading.settings)


def every_safe_fix(work: Work) -> list[Edit]:
    text, layers = work.reading.document.text, [Layer("", work.reading.settings)]
    fixed, count = fix_all(text, partial(findings_in, layers=layers, infer=True))
    return [smallest_edit(text, fixed)] if count else []


def written_flags(work: Work) -> list[Edit] | str:
    return flag_edits(work.reading, work.watcher)


def compiled(output: str, work: Work) -> CompiledView:
    return compiled_view(work.reading, output, work.watcher)


def memory_picture(line: int, work: Work) -> tuple[str | None, str | None]:
    """The SVG, or why there is none."""
    function = function_at_line(work.reading.document, line)
    if function is None:
        return None, f"line {line + 1} is in no function"
    plan = memory_map(work.reading, function, work.watcher)
    return (None, plan) if isinstance(plan, str) else (picture(plan), None)
