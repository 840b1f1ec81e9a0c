"""A read does not get what was written, and what it gets instead reaches global memory.

It looks at another pitch than the writer's, or beyond the elements that were written.
"""

from collections.abc import Iterable, Iterator, Sequence

from compiler.analysis.contents.entries import Entry
from compiler.analysis.contents.misreads import Misread, Misreads
from compiler.analysis.contents.sweeps import valid_shape
from compiler.analysis.execution.paths import Path
from compiler.analysis.execution.traces import Step
from compiler.chip import Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.indexing import Pitch, is_compact, line_axis
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.types import spell_shape
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning

MAKE_COMPACT = "give its type `compact=1`"


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    """Kernels with queues are looked at later, once the ends of each queue are known."""
    if not any(isinstance(op.spec.sync, QueueUse) for op in context.ops):
        paths = context.shared.paths_of(context.function)
        yield from misreads(context, [(path, ()) for path in paths])


def misreads(
    context: LintContext, paths: Iterable[tuple[Path, Sequence[Entry]]]
) -> Iterator[Diagnostic]:
    """Those of the cores that run the function. Each path comes with its queue entries."""
    shared = context.shared
    is_library = context.backend == "emitc"
    found = Misreads(context.arch, shared.possible_writes, shared.calls.called, is_library)
    for path, entries in paths:
        found.follow(path.traces, entries)
    for misread, store in found.used:
        step, tile = misread.step, misread.read.tile
        if misread.core.function is not context.function:
            continue
        sizing = (v for use in step.instance.uses if use.buffer for v in use.buffer.sizing)
        if (when := step.point.witness(tile.value, *sizing)) is None:
            continue
        yield (
            _at_another_pitch(misread, store, when, context)
            if misread.pitch
            else _beyond(misread, store, when)
        )


def _at_another_pitch(misread: Misread, store: Step, when: str, context: LintContext) -> Diagnostic:
    op, read, writer = misread.step.op, misread.read, misread.writer.op
    name, tile = name_of(read.use.value), read.tile.tile
    lines = ("rows", "columns")[line_axis(tile)]
    instances = (step.instance.in_every_launch for step in (misread.step, misread.writer))
    if any(None in valid_shape(use.tile) for each in instances for use in each.uses if use.tile):
        when += " in some launches"
    indexing = op.indexing(context.arch)
    heeds_mode = indexing and indexing.pitches[read.use.role] is Pitch.BY_MODE
    is_operand = tile.space is not Space.ACC
    if not is_compact(tile) and (is_operand or heeds_mode) and not read.tile.parent:
        cure = MAKE_COMPACT
    else:
        cure = f"give it the same number of {lines}, all valid, at both"
    message = (
        f"`{op.name}` reads {name} as packed for {read.pitch} {lines}{when}, but `{writer.name}` "
        f"packed it for {misread.pitch}, so {misread.area} come from other places; {cure}"
    )
    notes = (writer, f"{name} is written here"), (store.op, "the wrong elements are stored here")
    return warning(op, "pitch-mismatch", message, *notes)


def _beyond(misread: Misread, store: Step, when: str) -> Diagnostic:
    op, read, writer = misread.step.op, misread.read, misread.writer.op
    name = name_of(read.use.value)
    if op.spec.sync is QueueUse.POP:
        fault = f"takes {misread.area} of {name}{when}, which no push has sent"
        cure = "make the valid shapes of the two ends agree"
    else:
        fault = f"reads {misread.area} of {name}{when}, which `{writer.name}` has left unwritten"
        valid = valid_shape(read.tile)
        fault += (
            f" (its valid shape is {spell_shape(valid)})" if valid != read.tile.tile.shape else ""
        )
        cure = "work on the written part only, or fill the rest with `pto.tfillpad`"
    message = f"`{op.name}` {fault}, and what was left there reaches global memory; {cure}"
    notes = (writer, "the rest is written here"), (store.op, "the stale elements are stored here")
    return warning(op, "read-beyond-written", message, *notes)
