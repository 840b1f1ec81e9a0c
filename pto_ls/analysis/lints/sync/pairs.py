"""Flags and buffer locks whose halves do not pair up, on some path or at some trip count."""

from collections.abc import Iterator

from compiler.analysis.ordering.faults import Mistake
from compiler.diagnostics import Diagnostic
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    if not context.has_own_signals:
        return
    for misuse in context.shared.faults_of(context.function).misuses_in(context.function):
        is_own_fault = misuse.mistake in (Mistake.SET_TWICE, Mistake.TAKEN_TWICE)
        if is_own_fault or not context.is_called:  # a caller may have the other half
            yield misuse.finding()
