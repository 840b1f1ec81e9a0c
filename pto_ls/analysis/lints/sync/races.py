"""Two ops touch the same bytes, and nothing orders them."""

from collections.abc import Iterator
from dataclasses import replace

from compiler.analysis.ordering.faults import Lock, Race
from compiler.analysis.ordering.signals import keys_of
from compiler.chip import Flag
from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    if context.is_unsynchronised or not context.races:
        return
    used = {key for op in context.flags_and_locks for key in keys_of(op)}
    for race in context.races:
        found = race.finding()
        if lines := _cure(race, used, context.arch.event_ids):
            start = found.span.start
            edits = tuple(Edit(Span(start, start), f"{line}\n") for line in lines)
            found = replace(found, fixes=(Fix(f"Insert {race.cure}", edits, safe=True),))
        yield found


def _cure(race: Race, used: set[Flag | Lock], event_ids: int) -> list[str]:
    source, target = race.earlier.pipe, race.later.pipe
    if source is target:
        return [f"pto.barrier <{source}>"]
    free = (event for event in range(event_ids) if Flag(source, target, event) not in used)
    if (event := next(free, None)) is None:
        return []
    return [
        f"pto.{verb}_flag[<{source}>, <{target}>, <EVENT_ID{event}>]" for verb in ("set", "wait")
    ]
