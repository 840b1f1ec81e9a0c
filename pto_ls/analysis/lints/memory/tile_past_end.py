"""A tile whose address leaves too little of its memory for it."""

from collections.abc import Iterator

from compiler.analysis.buffers import Buffer, slot_stride, tile_bytes
from compiler.chip import ON_CHIP_SPACES, Arch
from compiler.diagnostics import Diagnostic
from compiler.dialect.types import element_of
from compiler.wording import in_bytes
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.steps:
        op = step.op
        tile = step.instance.result if op.has("addr") and op.spec.view else None
        if not isinstance(tile, Buffer) or not tile.frame:
            continue
        if tile.root or tile.start is None or tile.space not in ON_CHIP_SPACES:
            continue
        more_slots = getattr(op.result.type, "count", 1) - 1
        size = more_slots * slot_stride(tile.tile, context.arch) + tile_bytes(tile.tile)
        room = _capacity(tile, context.arch)
        if 0 <= tile.start <= room - size or (when := step.point.witness(op["addr"])) is None:
            continue
        last = (room - size) - (room - size) % context.arch.memories[tile.space].alignment
        cure = f"it fits at addresses 0 to {last}" if size <= room else "it fits at no address"
        message = (
            f"{name_of(op.result)} takes {in_bytes(size)} from address {tile.start}{when} and so "
            f"ends at {tile.start + size}, but {tile.space} holds {in_bytes(room)} on "
            f"{context.arch.label}; {cure}"
        )
        yield warning(op, "tile-past-end", message)


def _capacity(tile: Buffer[int], arch: Arch) -> int:
    memory = arch.memories[tile.space]
    # MX scales are written as tiles in `scaling`, but live beside their matrices.
    if memory.installed and not element_of(tile.tile).is_low_precision:
        return memory.installed
    return memory.size + memory.reserved
