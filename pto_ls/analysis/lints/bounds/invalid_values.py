"""An op is given a number that it cannot work with: an id, a slot, an index or a divisor."""

from collections.abc import Iterator

from compiler.analysis.execution.inputs import certain
from compiler.analysis.execution.traces import Step, Undefined
from compiler.chip import BUFFER_IDS, Arch, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.reaches import Element
from compiler.dialect.interfaces.signals import BufferLock, PipeFlag
from compiler.dialect.interfaces.views import Allocates, Slices
from compiler.dialect.types import MultiTileType
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.steps:
        for code, role, choices, what in _limits(step, context.arch):
            number, value = step.instance.number(role), step.op[role]
            if number is None or number in choices or (when := step.point.witness(value)) is None:
                continue
            name, last = name_of(value, f"`{role}`"), choices[-1]
            message = f"{name} is {number}{when}, but {what} 0 to {last}"
            yield warning(step.op, code, message)
        if step.instance.effects:
            yield from _misplaced(step)
    for trace in context.traces:
        for event in [event for event in trace.events if type(event) is Undefined]:
            yield from _undefined(event)


def _limits(step: Step, arch: Arch) -> Iterator[tuple[str, str, range, str]]:
    """Each is a code, an operand, the numbers that it may be, and how a message brings those in."""
    op = step.op
    if isinstance(op.spec.sync, PipeFlag) and op.operands:
        yield "invalid-value", "event_id", range(arch.event_ids), f"{arch.label} has event ids"
    if isinstance(op.spec.sync, BufferLock) and op.operands:
        yield "invalid-value", "buf_id", range(BUFFER_IDS), "there are buffer ids"
    if isinstance(view := op.spec.view, Slices) and isinstance(
        slots := op[view.source].type, MultiTileType
    ):
        yield "out-of-bounds", view.offsets, range(slots.count), "the buffer has slots"
    reaches = op.reaches()
    for use in step.instance.uses if reaches else ():
        if isinstance(reach := reaches.get(use.role), Element) and use.tile and use.tile.frame:
            rows, cols = use.tile.frame.shape
            yield "out-of-bounds", reach.offset, range(rows * cols), "the tile has elements"


def _misplaced(step: Step) -> Iterator[Diagnostic]:
    for use in step.instance.uses:
        if not (buffer := use.buffer) or not use.region:
            continue
        view = buffer.allocation.spec.view if buffer.allocation else None
        is_unplaced = (
            isinstance(view, Allocates) and view.is_declared and buffer.root is buffer.maker.result
        )
        is_before = (
            buffer.space is Space.GM
            and buffer.root
            and step.op.is_scalar_access
            and use.region.start < 0
        )
        if is_unplaced and not step.point.assumptions:
            message = f"this uses {name_of(use.value)}, which is declared, but has no address yet"
            yield warning(step.op, "invalid-value", message, (buffer.maker, "it is declared here"))
        elif is_before and (when := step.point.witness(*step.op.operands)) is not None:
            message = f"this touches byte {use.region.start} of its buffer{when}, which starts at 0"
            yield warning(step.op, "out-of-bounds", message)


def _undefined(event: Undefined) -> Iterator[Diagnostic]:
    op, last = event.instance.op, event.instance.operands[-1]
    number = certain(last) if isinstance(last, int) else None
    if number is not None and (when := event.point.witness(op.operands[-1])) is not None:
        message = f"`{op.name}` has no result where its second operand is {number}{when}"
        yield warning(op, "invalid-value", message)
