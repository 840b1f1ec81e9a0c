"""Says of each pointer that a vector loop builds anew on every trip what the compiler makes of it.

It asks the post-update pass itself, just where that runs, so the two cannot disagree.
"""

from collections import defaultdict
from collections.abc import Iterator

from compiler.analysis.integers import AffineForms
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.vpto.vector.rules import SCOPES
from compiler.pipeline.cleanup.scopes import may_run_early
from compiler.pipeline.vpto.addresses.access import Obstacle, StridedAccess
from compiler.pipeline.vpto.addresses.loops import VectorLoop
from pto_ls.analysis.lints.context import LintContext


def check(context: LintContext) -> Iterator[Diagnostic]:
    by_loop: dict[Op, list[StridedAccess]] = defaultdict(list)
    for access in filter(None, map(StridedAccess.of, context.ops)):
        loop = access.op.enclosing("scf.for")
        # A template's loop has the origin of its tile op, and is not the user's to change.
        is_written = loop and loop.origin.span != access.op.origin.span and loop.enclosing(*SCOPES)
        if loop and is_written and producer(access.base, "pto.castptr", "pto.addptr"):
            by_loop[loop].append(access)
    forms = AffineForms(context.integers)
    for op, accesses in by_loop.items():
        planner, varying = VectorLoop(op, forms, context.arch), _varying(op)
        for access in accesses:
            if access.base in varying:
                yield from _hint(access, planner, context.options.soft_post_update)


def _varying(loop: Op) -> set[Value]:
    """The values that cannot be computed once, in front of the loop."""
    found: set[Value] = set(loop.body.args)
    for op in loop.nested():
        if not (may_run_early(op) and found.isdisjoint(op.operands)):
            found.update(op.results)
    return found


def _hint(access: StridedAccess, loop: VectorLoop, is_enabled: bool) -> Iterator[Diagnostic]:
    related = [(owner(access.base), "the pointer is built here")]
    try:
        step = loop.step_of(access) * access.unit
    except Obstacle as obstacle:
        verdict = f"cannot become post-update, because {obstacle.reason}"
        related += [(obstacle.culprit, "this is what prevents it")] if obstacle.culprit else []
    else:
        if not step:
            return
        size = "computed at run time" if step.terms else f"of {step.constant} bytes"
        verdict = f"becomes post-update, with a step {size}"
        verdict += "" if is_enabled else ", if compiled with `--enable-vpto-soft-postupdate`"
    message = f"this address is rebuilt on every trip; the access {verdict}"
    yield access.op.finding("rebuilt-address", message, *related, severity=Severity.HINT)
