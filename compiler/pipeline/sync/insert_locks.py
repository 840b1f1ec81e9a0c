"""Orders the pipes with buffer ids: an op holds the id of each buffer that it uses.

    pto.get_buf "PIPE_MTE2", 0
    pto.tload ... outs(%a)
    pto.rls_buf "PIPE_MTE2", 0
    pto.get_buf "PIPE_V", 0
    pto.texp ins(%a) ...

An id is granted in program order, so this is right in any control flow. Buffers that a lock cannot
guard, such as those of the scalar pipe and global memory, are left to flags.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from compiler.analysis.byte_regions import ByteRegion, hulls
from compiler.analysis.calls import CallGraph
from compiler.analysis.footprints import Access, Footprints, footprints_by_function
from compiler.chip import BUFFER_IDS, Pipe, Space
from compiler.dialect.interfaces.signals import BufferLock
from compiler.dialect.ir import Op, returns_in
from compiler.pipeline.manager import Compilation
from compiler.pipeline.sync.event_ids import BorrowedIds
from compiler.pipeline.sync.inject_barriers import beside, full_barrier
from compiler.pipeline.sync.insert_sync import synchronise


def run(module: Op, compilation: Compilation) -> None:
    calls, arch = CallGraph(module), compilation.arch
    borrowed = BorrowedIds(calls, arch)
    # Any id of ours could be one that the kernel holds, or chooses at run time.
    has_own_locks = any(isinstance(op.spec.sync, BufferLock) for op in module.nested())
    for function, footprints in footprints_by_function(calls, arch):
        if arch.has_buffer_locks and not has_own_locks and function not in calls.called:
            _lock(function, footprints, arch.in_order_pipes)
        synchronise(function, footprints, calls, borrowed, compilation)
        if function in calls.called:
            borrowed.record(function)


def _lock(function: Op, footprints: Footprints, in_order_pipes: Sequence[Pipe]) -> None:
    ids: dict[tuple[Op, Pipe], set[int]] = defaultdict(set)
    guarded: set[Access] = set()
    contested = (
        accesses
        for accesses in _buffers(footprints.within(function))
        if all(map(_can_lock, accesses)) and _is_contested(accesses, in_order_pipes)
    )
    for number, accesses in enumerate(contested):
        guarded.update(accesses)
        for access in accesses:
            ids[access.op, access.pipe].add(number % BUFFER_IDS)
    for (op, pipe), own in ids.items():
        for id in sorted(own):
            beside(op, is_after=False).op("pto.get_buf", op_type=pipe, buf_id=id)
            beside(op, is_after=True).op("pto.rls_buf", op_type=pipe, buf_id=id)
    footprints.leave_out(guarded)
    for end in returns_in(function) if guarded else ():
        full_barrier(end)


def _buffers(accesses: Sequence[Access]) -> Iterator[list[Access]]:
    """The accesses to each stretch of a memory that they cover without a gap."""
    memories: dict[tuple[Space, Hashable], list[tuple[ByteRegion, Access]]] = defaultdict(list)
    for access in accesses:
        for hull in hulls(access.regions):
            memories[hull.space, hull.root].append((hull, access))
    for placed in memories.values():
        placed.sort(key=lambda each: each[0].start)
        buffer: list[Access] = []
        end = placed[0][0].end
        for region, access in placed:
            if region.start >= end:
                yield buffer
                buffer = []
            buffer.append(access)
            end = max(end, region.end)
        yield buffer


def _can_lock(access: Access) -> bool:
    """Whether it is to one buffer on the chip, by an op that one pipe runs from start to end."""
    op, memories = access.op, {(region.space, region.root) for region in access.regions}
    return (
        access.pipe is access.last_pipe is not Pipe.S
        and len(memories) == 1
        and access.regions[0].space is not Space.GM
        and not (access.spreads or access.is_release or access.only_waits or op.has("callee"))
        and not any(outer.spec.is_sealed for outer in op.ancestors())
    )


def _is_contested(accesses: Sequence[Access], in_order_pipes: Sequence[Pipe]) -> bool:
    first, *others = {access.pipe for access in accesses}
    return any(access.writes for access in accesses) and bool(others or first not in in_order_pipes)
