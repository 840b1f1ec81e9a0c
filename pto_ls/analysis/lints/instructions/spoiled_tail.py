"""A copy into UB fills up its last block, over bytes that were put there for a later read."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from compiler.analysis.byte_regions import ByteRegion, shared_bytes
from compiler.analysis.execution.traces import Skipped, Step, Trace, Untaken, Use
from compiler.chip import BLOCK_BYTES, REGISTER_BYTES, Pipe, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.reaches import Computed
from compiler.dialect.ir import Op
from compiler.dialect.types import space_of
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import once_per_statement, spell_bytes, warning

_LOOK_BACK = 64  # of the writes that nothing has read yet


class _Write(NamedTuple):
    op: Op
    region: ByteRegion


class _Loss(NamedTuple):
    copy: Step
    writer: Op
    region: ByteRegion


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    ops = context.shared.calls.ops_run_by(context.function)
    if any(isinstance(r, Computed) and r.payload for op in ops for r in op.reaches().values()):
        for trace in context.traces:
            yield from _losses(trace, context)


def _losses(trace: Trace, context: LintContext) -> Iterator[Diagnostic]:
    unread: deque[_Write] = deque(maxlen=_LOOK_BACK)
    lost: deque[_Loss] = deque(maxlen=_LOOK_BACK)
    for event in trace.events:
        if isinstance(event, Skipped | Untaken) or (
            isinstance(event, Step) and event.op.spec.is_call
        ):
            unread.clear()
            lost.clear()
        if not isinstance(event, Step):
            continue
        step = Step(event.instance.in_every_launch, event.point)
        for use in step.instance.uses:
            if space_of(use.value.type) is not Space.VEC:
                continue
            if use.effect.reads and use.region:
                yield from filter(None, (_finding(loss, step, use.region) for loss in lost))
            spoiled = list(_spoiled(step, use, unread))
            possible = _at_most(step, use, context)
            unread = deque((w for w in unread if not w.region.overlaps(possible)), _LOOK_BACK)
            if use.effect.writes:
                lost = deque(
                    (each for each in lost if not each.region.overlaps(possible)), _LOOK_BACK
                )
                lost += spoiled
                if written := _payload(step, use) or use.region:
                    unread.append(_Write(step.op, written))


def _at_most(step: Step, use: Use, context: LintContext) -> ByteRegion:
    """A mask that is not known, or a register that says how often, may let an op reach further."""
    reach = step.op.reaches().get(use.role)
    is_open = isinstance(reach, Computed) and not reach.is_complete
    is_sized = None not in (
        step.instance.number(n) for n in ("len_burst", "n_burst") if step.op.has(n)
    )
    if not (region := use.region) or is_open or not is_sized:
        return use.buffer.anywhere() if use.buffer else ByteRegion(Space.VEC)
    if step.op.pipe(context.arch) is Pipe.V:
        return region.between(region.start, max(region.end, region.start + REGISTER_BYTES))
    return region


def _payload(step: Step, use: Use) -> ByteRegion | None:
    reach = step.op.reaches().get(use.role)
    if not isinstance(reach, Computed) or not reach.payload or not (whole := use.region):
        return None
    if not (bursts := reach.payload(step.op, step.instance.number)):
        return None
    return ByteRegion.strided(whole.space, whole.root, whole.start, bursts.run, bursts.repeats)


def _spoiled(step: Step, use: Use, unread: deque[_Write]) -> Iterator[_Loss]:
    if not (payload := _payload(step, use)) or not (spare := -payload.run % BLOCK_BYTES):
        return
    start, rows = payload.start + payload.run, payload.axes
    tails = ByteRegion.strided(payload.space, payload.root, start, spare, rows)
    for write in reversed(unread) if payload.is_exact else ():
        if stretch := shared_bytes(tails, write.region):
            yield _Loss(step, write.op, tails.between(stretch.start, stretch.stop))
            return


def _finding(loss: _Loss, reader: Step, read: ByteRegion) -> Diagnostic | None:
    stretch = shared_bytes(loss.region, read)
    if not stretch or not reader.point.shares_a_run_with(loss.copy.point):
        return None
    message = (
        f"a copy into UB writes whole blocks of {BLOCK_BYTES} bytes, so this also overwrites "
        f"{spell_bytes(stretch)}{loss.copy.point}, which are read later; copy whole blocks, give "
        "it a `pad` value, or write those bytes after it"
    )
    ends = (loss.writer, "they are written here"), (reader.op, "they are read here")
    return warning(loss.copy.op, "live-data-overwritten", message, *ends)
