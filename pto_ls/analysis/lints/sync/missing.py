"""A function that needs flags has none, and the compiler was not asked to add them."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    if context.is_unsynchronised and (races := context.races):
        first = min(races, key=lambda race: race.later.at.op.origin.span)
        advice = "the function has no flags, so compile it with `--enable-insert-sync` or add them"
        yield first.finding("sync-missing", advice)
