"""A queue's slots do not fit the buffer that is reserved for them."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import producer
from compiler.dialect.tile.queues.links import HANDLE_MAKERS, RESERVE
from compiler.wording import counted, in_bytes
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import warning


def check(context: LintContext) -> Iterator[Diagnostic]:
    for end in (op for op in context.ops if op.name in HANDLE_MAKERS):
        slots, each = end.attr("local_slot_num") or end.attr("slot_num"), end.attr("slot_size")
        for address in (*end.all("local_addr"), *end.all("peer_local_addr")):
            reserved = producer(address, RESERVE)
            if reserved and (size := reserved.attr("size")) < slots * each:
                message = (
                    f"this reserves {in_bytes(size)}, but the queue has {counted(slots, 'slot')} "
                    f"of {in_bytes(each)} here, so entry {size // each + 1} can overwrite what "
                    f"follows; reserve {in_bytes(slots * each)}, or use fewer slots"
                )
                note = end, "the queue is set up here"
                yield warning(reserved, "sync-queue-size", message, note)
