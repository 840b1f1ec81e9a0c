"""A barrier or flag orders nothing: without it, the kernel is still proved free of races."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from compiler.analysis.ordering.signals import drained_by, is_first_half, keys_of
from compiler.diagnostics import Fix
from compiler.dialect.interfaces.signals import Barrier, PipeFlag
from compiler.dialect.ir import Op
from compiler.pipeline.sync.reasons import Inserted
from compiler.profiler.launch import Launch
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.profile.advice.bench import MOST_TRIALS, Bench, is_proved
from pto_ls.analysis.text.editing import delete

_MOST_PROOFS = 16


def advise(bench: Bench) -> Iterator[Advice]:
    """Each is proved with the ones before it left out, so that all can be removed together."""
    if bench.options.sync != "manual":  # the compiler builds on the barriers that it finds
        return

    def stalled(group: Sequence[Op]) -> float:
        return sum(cost.stalled for op in group if (cost := bench.profile.cost_of(op)))

    groups = [group for part in bench.parts for group in _groups(part)]
    groups = [group for group in groups if all(_is_written_once(bench, op) for op in group)]
    if not groups or not bench.is_proved:
        return
    removed: list[Op] = []
    given = 0
    for group in sorted(groups, key=stalled, reverse=True)[:_MOST_PROOFS]:
        if given < MOST_TRIALS and is_proved(_without(bench.launch, [*removed, *group])):
            removed += group
            given += 1
            yield _advice(bench, group)


def _advice(bench: Bench, group: Sequence[Op]) -> Advice:
    wait = next(op for op in group if not is_first_half(op))
    what = "barrier" if drained_by(wait) else "flag"
    title = f"Remove this {what}"
    reason = f"this {what} orders nothing: the kernel is proved free of races without it"
    nodes = filter(None, map(bench.node_of, group))
    fix = Fix(title, tuple(delete(bench.document.text, node) for node in nodes))
    saving = bench.with_launch(_without(bench.launch, group))
    return Advice("needless-sync", wait.origin.span, title, reason, saving, fix)


def _is_written_once(bench: Bench, op: Op) -> bool:
    """A statement of a helper is not: its other callers may need it."""
    node = None if isinstance(op.origin, Inserted) else bench.node_of(op)
    return node is not None and node.function in bench.functions


def _groups(function: Op) -> Iterator[list[Op]]:
    """What can only go together: a barrier; a set and its wait; or else all uses of a flag."""
    ops = function.nested()
    # A barrier after the last work keeps the kernel from ending early.
    last = max((at for at, op in enumerate(ops) if op.spec.pipe and not op.spec.sync), default=0)
    yield from ([op] for op in ops[:last] if isinstance(op.spec.sync, Barrier) and drained_by(op))
    uses = defaultdict(list)
    for op in ops:
        for key in keys_of(op) if isinstance(op.spec.sync, PipeFlag) else ():
            uses[key].append(op)
    for same in uses.values():
        if any(op.operands for op in same) or all(map(is_first_half, same)):
            continue
        pairs = [
            [first, second]
            for first, second in pairwise(same)
            if is_first_half(first) and not is_first_half(second) and first.parent is second.parent
        ]
        yield from pairs if 2 * len(pairs) == len(same) else [same]


def _without(launch: Launch, ops: Sequence[Op]) -> Launch:
    *_, module = launch.parts[0].ancestors()
    copies = dict(zip(module.nested(), module.clone().nested(), strict=True))
    for op in ops:
        copies[op].remove()
    return launch._replace(parts=[copies[part] for part in launch.parts])
