"""Says so where the executor did not get to the end of a function, even on its first path."""

from collections.abc import Iterator
from itertools import islice

from compiler.analysis.execution.traces import Step
from compiler.diagnostics import Diagnostic, Severity
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    function = context.function
    for trace in context.shared.launch_of(function).usual.traces:
        if trace.core.function is function and not trace.is_finished:
            steps = (event.op for event in reversed(trace.events) if isinstance(event, Step))
            notes = [(op, "it got as far as this") for op in islice(steps, 1)]
            message = (
                "the search for races, deadlocks and bad addresses stopped before the end of this "
                "function; `pto-ls run` follows all of it for given arguments"
            )
            yield function.finding(
                "check-incomplete", message, *notes, severity=Severity.INFORMATION
            )
            return
