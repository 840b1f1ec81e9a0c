"""A tile is read when nothing can have written any of it."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.dialect.routines import ReadsInPart
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    reported = set()
    for contents, read in ((each, read) for each in context.contents for read in each.unwritten):
        op, point, tile = read.step.op, read.step.point, read.tile
        if op.name.startswith("pto.comm."):
            continue  # a collective fills its staging tiles before it reads them
        if read.allocation in reported:
            continue
        if op.spec.fact(ReadsInPart) and contents.may_hold_data(tile):
            continue  # any written part may be enough
        if point.doubtful_loops() and contents.may_hold_data(tile):
            continue  # a condition that we cannot decide may keep the read from the first trip
        if tile.root is None and context.is_called:
            continue  # its caller may have filled a fixed address
        reported.add(read.allocation)
        later = [write for write in contents.writes[read.allocation] if write.time >= read.time]
        trip = f" ({point.iterations[-1].describe()})" if point.iterations and later else ""
        message = (
            f"`{op.name}` reads {name_of(read.use.value, f'its `{read.use.role}`')} before "
            f"anything has written it{trip}, and gets what the last kernel left there; load it, "
            "or fill it with `pto.texpands`"
        )
        notes = [(write.step.op, "it is first written here") for write in later[:1]]
        yield warning(op, "unwritten-tile", message, (read.allocation, "allocated here"), *notes)
