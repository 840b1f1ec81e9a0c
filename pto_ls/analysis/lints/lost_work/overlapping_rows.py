"""A store goes through a window in which several elements are the same bytes."""

from collections.abc import Iterator
from math import prod

from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import owner
from compiler.dialect.routines import Transfers
from compiler.dialect.types import spell_shape
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.accesses:
        op, uses = step.op, step.instance.uses
        if not op.spec.has_fact(Transfers) or op.is_atomic:
            continue
        window = next((u.buffer for u in uses if u.effect.writes and not u.tile), None)
        tile = next((use.tile for use in uses if use.tile), None)
        if not window or not tile or None in (*window.shape, *tile.shape):
            continue
        sizes = [size or 0 for size in window.shape]
        if prod(sizes) != prod(size or 0 for size in tile.shape) or not (
            lines := window.lines(sizes)
        ):
            continue
        _, repeats = lines
        reach = (
            1 + sum((count - 1) * abs(pitch) for count, pitch in repeats) // window.element_bytes
        )
        if prod(sizes) > reach and (when := step.point.witness(window.value)) is not None:
            strides = ", ".join(str(stride or 0) for stride in window.strides)
            message = (
                f"the rows of this {spell_shape(window.shape)} window overlap{when}: with strides "
                f"[{strides}] it has room for {reach} of its {prod(sizes)} elements, so each row "
                "overwrites part of another; make each stride as long as what it steps over"
            )
            tensor = window.parent or window
            yield warning(
                op, "overlapping-rows", message, (owner(tensor.value), "the strides are set here")
            )
