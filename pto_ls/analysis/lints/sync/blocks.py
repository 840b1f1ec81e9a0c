"""The blocks of a kernel race for global memory.

This is for a kernel with no signals of its own, which needs no second run after flags are inserted.
`cores.py` judges all others.
"""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    if not context.is_called and not context.has_own_signals:
        yield from context.shared.faults_of(context.function, has_signals=False).between_cores
