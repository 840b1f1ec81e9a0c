"""A tile whose address leaves too little of its memory for it."""

from collections.abc import Iterator

from compiler.analysis.regions import slot_stride, tile_bytes
from compiler.analysis.rehearsal.tiles import Tile
from compiler.chip import INSTALLED_BYTES, MEMORIES, ON_CHIP_SPACES, RESERVED_UB_BYTES, Arch, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.tile.storage.buffers import ALLOCATIONS
from compiler.dialect.types import element_of
from compiler.wording import in_bytes
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning
from pto_ls.analysis.lints.subject import Subject


@once_per_statement
def check(subject: Subject) -> Iterator[Diagnostic]:
    for step in subject.rehearsal.distinct:
        op = step.op
        tile = step.at("result") if op.name in (*ALLOCATIONS, "pto.tassign") else None
        if not tile or tile.root or tile.start is None or tile.type.space not in ON_CHIP_SPACES:
            continue
        more_slots = getattr(op.result.type, "count", 1) - 1
        size = more_slots * slot_stride(tile.type, subject.arch) + tile_bytes(tile.type)
        room = _capacity(tile, subject.arch)
        if 0 <= tile.start <= room - size or (when := step.moment.witness(op["addr"])) is None:
            continue
        last = (room - size) - (room - size) % MEMORIES[subject.arch][tile.type.space].alignment
        cure = f"it fits at addresses 0 to {last}" if size <= room else "it fits at no address"
        message = (
            f"{name_of(op.result)} takes {in_bytes(size)} from address {tile.start}{when} and so "
            f"ends at {tile.start + size}, but {tile.type.space} holds {in_bytes(room)} on "
            f"{subject.arch.label}; {cure}"
        )
        yield warning(op, "tile-past-end", message)


def _capacity(tile: Tile, arch: Arch) -> int:
    space = tile.type.space
    # MX scales are written as tiles in `scaling`, but live beside their matrices.
    if space in INSTALLED_BYTES[arch] and not element_of(tile.type).is_low_precision:
        return INSTALLED_BYTES[arch][space]
    return MEMORIES[arch][space].size + (RESERVED_UB_BYTES[arch] if space is Space.VEC else 0)
