"""A tile is read when nothing can have written any of it."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.dialect.routines import ReadsInPart
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning
from pto_ls.analysis.lints.subject import Subject


@once_per_statement
def check(subject: Subject) -> Iterator[Diagnostic]:
    contents, reported = subject.contents, set()
    for read in contents.unwritten:
        op, moment, tile = read.step.op, read.step.moment, read.tile
        if op.name.startswith("pto.comm."):
            continue  # a collective fills its staging tiles before it reads them
        if tile.allocation in reported:
            continue
        if op.spec.fact(ReadsInPart) and contents.may_hold_data(tile):
            continue  # any written part may be enough
        if moment.doubtful_loops() and contents.may_hold_data(tile):
            continue  # a condition that we cannot decide may keep the read from the first trip
        if tile.root is None and subject.is_called:
            continue  # its caller may have filled a fixed address
        reported.add(tile.allocation)
        later = [write for write in contents.writes[tile.allocation] if write.time >= read.time]
        trip = f" ({moment.trips[-1].describe()})" if moment.trips and later else ""
        message = (
            f"`{op.name}` reads {name_of(read.touch.value, f'its `{read.touch.role}`')} before "
            f"anything has written it{trip}, and gets what the last kernel left there; load it, "
            "or fill it with `pto.texpands`"
        )
        notes = [(write.step.op, "it is first written here") for write in later[:1]]
        yield warning(op, "unwritten-tile", message, (tile.allocation, "allocated here"), *notes)
