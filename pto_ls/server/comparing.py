"""Compares the numbers of the text in the editor with those of an earlier version."""

from functools import partial
from typing import NamedTuple

from compiler.diagnostics import CompileError, Span
from pto_ls.analysis.background.supervisor import WorkerError
from pto_ls.analysis.background.tasks import Work
from pto_ls.analysis.checks.reading import read
from pto_ls.analysis.views.memory_map import function_near
from pto_ls.configuration import Layer
from pto_ls.flags import UsageError
from pto_ls.server.routes import given, handles
from pto_ls.server.session import Session

# The worker also checks the text, so a kernel that never ends must not keep it for long.
_STEP_LIMIT = 1_000_000


class _Answer(NamedTuple):
    same: bool
    message: str
    span: Span | None = None  # of the first statement that differs


@handles("pto/compare")
async def compare(ls: Session, params: object) -> dict[str, object]:
    """`{uri, line, text, name}` gives `{same, message, range}`. `name` says what `text` is."""
    file, line = ls.opened(given(params, "uri", str)), given(params, "line", int)
    task = partial(_compare, given(params, "text", str), given(params, "name", str), line)
    try:
        same, message, span = await ls.in_worker(file, "compare", task)
    except WorkerError as error:
        same, message, span = False, error.apology, None
    return {"same": same, "message": message, "range": file.range(span) if span else None}


def _compare(text: str, name: str, line: int, work: Work) -> _Answer:
    """Runs in the worker. Of several kernels, it takes the one at `line`."""
    from compiler.simulator.machine import Settings
    from pto_ls.api.arguments import choose_arguments
    from pto_ls.api.comparing import Side, compare_sides, kernel_like
    from pto_ls.api.program import Program

    document = work.reading.document
    earlier = read(text, [Layer("", work.reading.settings)]).document
    for called, version in (("This text", document), (name.capitalize(), earlier)):
        if version.obstacles:
            return _Answer(False, f"{called} has an error: {version.obstacles[0].message}")
    old, new = Program(earlier), Program(document)
    function = function_near(document, line)
    kernel = function.symbol if function and len(new.entries) != 1 else None
    if kernel is None and len(new.entries) > 1:
        return _Answer(False, "Put the cursor in the kernel to compare.")
    kernel = kernel or next(iter(new.entries), None)
    try:
        first = Side(name, old, kernel_like(old, kernel, new))
        second = Side("this text", new, new.kernel(kernel))
        arguments = choose_arguments(first.kernel)
        found = compare_sides(first, second, arguments, Settings(arguments.blocks, _STEP_LIMIT))
    except CompileError as error:
        return _Answer(False, f"Cannot compare with {name}: {error.diagnostics[0].message}")
    except UsageError as error:
        return _Answer(False, f"Cannot compare with {name}: {error}")
    if found.same:
        return _Answer(True, f"The results are those of {name}: {found.message}")
    headline = "The results differ" if found.verdict == "different" else "Cannot tell"
    lines = [found.in_b.message] if found.in_b else []
    lines += [f"Line {found.in_a.line} of {name}: {found.in_a.message}"] if found.in_a else []
    message = "\n".join([*lines, f"{headline}: {found.message}"])
    return _Answer(False, message, found.in_b.span if found.in_b else None)
