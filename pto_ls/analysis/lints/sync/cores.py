"""The cores and blocks of a launch wait for ever, race, or disagree about a queue."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    function, shared = context.function, context.shared
    # A helper is judged with its callers, and a kernel of two functions only once.
    if not context.is_called and function is shared.launch_of(function).kernel.functions[0]:
        yield from shared.faults_of(function).between_cores
