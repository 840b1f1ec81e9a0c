"""A kernel in one line: "UB 64 of 248 KiB, 23 flags; proved free of races and deadlocks"."""

from collections import Counter

from compiler.analysis.proof.launch import left_out
from compiler.chip import KIB, Arch, Space
from compiler.dialect.ir import Op
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.rounding import ceil_div
from compiler.wording import counted
from pto_ls.analysis.lints.context import ModuleContext
from pto_ls.analysis.views.occupancy import Extent, by_space, capacity, occupied


def summary(function: Op, extents: list[Extent], arch: Arch) -> str:
    """A function's totals in one line; empty if it has no tile, flag or barrier."""
    parts = [
        usage(space, size, capacity(space, arch))
        for space, own in by_space(extents).items()
        if (size := occupied(extent.addresses for extent in own))
    ]
    if unplaced := sum(not extent.addresses for extent in extents):
        parts.append(f"{counted(unplaced, 'tile')} placed at run time")
    ops = Counter(op.name for op in function.nested())
    counts = {"flag": ops["pto.set_flag"] + ops["pto.set_flag_dyn"], "barrier": ops["pto.barrier"]}
    return ", ".join([*parts, *(counted(count, noun) for noun, count in counts.items() if count)])


def assurance(function: Op, shared: ModuleContext) -> str:
    """What it means if no race or deadlock is reported. A helper is judged with its callers."""
    if function in shared.calls.called or function.has(SIMT_ENTRY):
        return ""
    if not any(op.spec.pipe or op.spec.sync or op.has("callee") for op in function.nested()):
        return ""
    obstacle = left_out(
        shared.launch_of(function), lambda: shared.faults_of(function), shared.executor
    )
    return f"not proved: {obstacle.what}" if obstacle else "proved free of races and deadlocks"


def usage(space: Space, size: int, limit: int) -> str:
    return f"{space.hardware_name.upper()} {in_kib(size)} of {in_kib(limit)} KiB"


def in_kib(size: int) -> str:
    """Rounded up, so that too much never looks as if it fitted."""
    return f"{ceil_div(size * 10, KIB) / 10:.1f}".removesuffix(".0")
