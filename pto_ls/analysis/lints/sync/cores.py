"""The cores and blocks of a launch wait for ever, race, or disagree about a queue."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    function, shared = context.function, context.shared
    if context.is_called or not context.has_own_signals:  # a helper is judged with its callers
        return
    if function is shared.launch_of(function).kernel.functions[0]:
        yield from shared.faults_of(function).between_cores
