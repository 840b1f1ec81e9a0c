"""Applies all the fixes of a file, round by round, and never leaves it worse."""

from bisect import bisect_left, insort
from collections.abc import Callable, Sequence

from compiler.diagnostics import Diagnostic, Fix, Span, apply_edits, errors
from pto_ls.analysis.checks.checking import Stage, check
from pto_ls.analysis.checks.reading import read
from pto_ls.configuration import Layer

# The findings of a text: those of the verifier alone, and all.
Checker = Callable[[str], tuple[Sequence[Diagnostic], Sequence[Diagnostic]]]
_MOST_ROUNDS = 50
_MOST_SINGLE_TRIES = 20


def findings_in(
    text: str, layers: Sequence[Layer], infer: bool, stage: Stage = "pipeline"
) -> tuple[Sequence[Diagnostic], Sequence[Diagnostic]]:
    """A `Checker`, once it is given all but the text."""
    document, options, settings, _ = read(text, layers, infer=infer)
    return document.diagnostics, check(document, options, stage, settings)


def fix_all(text: str, checker: Checker, *, unsafe: bool = False) -> tuple[str, int]:
    """The fixed text, and how many fixes it took."""
    verified, found = checker(text)
    applied = 0
    for _ in range(_MOST_ROUNDS):
        fixes = [d.fixes[0] for d in found if d.fixes and (unsafe or d.fixes[0].safe)]
        # Fixes that are each sound can still clash; then take one, and look again.
        alone = [[fix] for fix in fixes[:_MOST_SINGLE_TRIES]] if fixes[1:] else []
        for batch in [_apart(fixes), *alone] if fixes else []:
            changed = apply_edits(text, (edit for fix in batch for edit in fix.edits))
            now_verified, now_found = checker(changed)
            # A later pass may now be reached, and have findings that were hidden before.
            codes = {d.code for d in found if d.fixes and d.fixes[0] in batch}
            was, now = (sum(d.code in codes for d in side) for side in (found, now_found))
            if now < was and len(errors(now_verified)) <= len(errors(verified)):
                text, verified, found = changed, now_verified, now_found
                applied += len(batch)
                break
        else:
            break
    return text, applied


def _apart(fixes: Sequence[Fix]) -> list[Fix]:
    """As many as do not overlap."""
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
