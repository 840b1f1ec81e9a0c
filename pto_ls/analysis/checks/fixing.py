"""Applies all the fixes of a file, round by round, and never leaves it worse."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from compiler.diagnostics import Diagnostic, Fix, Span, apply_edits, errors
from pto_ls.analysis.checks.checking import Stage, amended, raw_findings, verifier_findings, wanted
from pto_ls.analysis.checks.reading import read
from pto_ls.configuration import Layer

_MOST_ROUNDS = 50
_MOST_SINGLE_TRIES = 20


class CheckResult(NamedTuple):
    verified: Sequence[Diagnostic]  # those of the verifier alone, unfiltered
    all: Sequence[Diagnostic]  # also past the limit of what is shown, or progress would not show


Checker = Callable[[str], CheckResult]


def findings_in(
    text: str, layers: Sequence[Layer], infer: bool, stage: Stage = "pipeline"
) -> CheckResult:
    """A `Checker`, once it is given all but the text."""
    document, options, settings, _ = read(text, layers, infer=infer)
    found = wanted(document, raw_findings(document, options, stage), settings)
    found.sort(key=lambda finding: finding.span)
    return CheckResult(verifier_findings(document), [amended(document, each) for each in found])


def fix_all(text: str, checker: Checker, *, unsafe: bool = False) -> tuple[str, int]:
    """The fixed text, and how many fixes it took."""
    findings, applied = checker(text), 0
    for _ in range(_MOST_ROUNDS):
        best = (found.fixes[0] for found in findings.all if found.fixes)
        for batch in _batches([fix for fix in best if unsafe or fix.safe]):
            changed = apply_edits(text, (edit for fix in batch for edit in fix.edits))
            if _is_better(now := checker(changed), findings, set(batch)):
                text, findings, applied = changed, now, applied + len(batch)
                break
        else:
            break
    return text, applied


def _batches(fixes: Sequence[Fix]) -> Iterator[list[Fix]]:
    """Fixes that are each sound can still clash; then one is taken, and we look again."""
    if len(fixes) > 1:
        yield _apart(fixes)
    yield from ([fix] for fix in fixes[:_MOST_SINGLE_TRIES])


def _is_better(after: CheckResult, before: CheckResult, batch: set[Fix]) -> bool:
    """Whether a batch of fixes helped. Only its own codes count, as later passes may find more."""
    codes = {found.code for found in before.all if found.fixes and found.fixes[0] in batch}
    now, was = (sum(found.code in codes for found in side.all) for side in (after, before))
    return now < was and len(errors(after.verified)) <= len(errors(before.verified))


def _apart(fixes: Sequence[Fix]) -> list[Fix]:
    """A selection of the fixes in which no two overlap."""
    taken: list[Span] = []

    def is_free(span: Span) -> bool:
        at = bisect_left(taken, span)
        neighbours = taken[max(at - 1, 0) : at + 1]
        return not any(n == span or (n.start < span.end and span.start < n.end) for n in neighbours)

    chosen = []
    for fix in fixes:
        if all(is_free(edit.span) for edit in fix.edits):
            chosen.append(fix)
            for edit in fix.edits:
                insort(taken, edit.span)
    return chosen
