"""Transfers between devices. Here the memory of another device is just another argument."""

from functools import reduce
from math import prod
from typing import Any

import numpy as np

from compiler.dialect.ir import Op
from compiler.simulator.faults import Fault
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import Core, Task
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.arithmetic import COMPARISONS, OPERATIONS
from compiler.simulator.numerics.data import Data, lanewise
from compiler.simulator.numerics.elements import as_element


def _flat(core: Core, view: View) -> Data:
    return view.read(core).moved(np.ravel)


def _put(core: Core, view: View, data: Data) -> None:
    if (room := prod(view.shape)) != data.values.size:
        message = f"this moves {data.values.size} elements into a view of {room}"
        raise Fault("out-of-bounds", message)
    view.write(core, data)


@executes("pto.comm.tput", "pto.comm.tget", "pto.comm.tput_async", "pto.comm.tget_async")
def _copy(op: Op) -> Action:
    def copy(core: Core, dst: View, src: View) -> None:
        data = _flat(core, src)
        if op.attr("atomicType") == "atomic_add":
            data = lanewise(np.add, _flat(core, dst), data)
        _put(core, dst, data)

    return copy


@executes("pto.comm.tnotify")
def _notify(op: Op) -> Action:
    def notify(core: Core, signal: View, value: int) -> None:
        word = core.load(signal.start, signal.dtype, (1,)).values
        kept = word if op.attr("notifyOp") == "atomic_add" else np.zeros_like(word)
        core.store(signal.start, Data(kept + as_element(value, signal.dtype)))

    return notify


@executes("pto.comm.twait", "pto.comm.ttest")
def _poll(op: Op) -> Action:
    def test(core: Core, signal: View, cmp_value: int) -> int:
        return int(COMPARISONS[op.attr("cmp")](signal.read(core).values, cmp_value).all())

    def wait(core: Core, signal: View, cmp_value: int) -> Task:
        reason = f"a signal that is {op.attr('cmp')} {cmp_value}"
        yield from core.until(lambda: test(core, signal, cmp_value), reason)

    return test if op.results else wait


@action("pto.comm.tbroadcast")
def _broadcast(core: Core, src: View, group: list[View]) -> None:
    data = _flat(core, src)
    for member in group:
        _put(core, member, data)


def _share(whole: View, member: View, rank: int) -> View:
    """The rows of `whole` that belong to one member of a group."""
    axis = max(len(whole.shape) - 2, 0)
    offsets = [rank * extent * (at == axis) for at, extent in enumerate(member.shape)]
    return whole.window(offsets, member.shape)


@action("pto.comm.tscatter")
def _scatter(core: Core, src: View, group: list[View]) -> None:
    for rank, member in enumerate(group):
        member.write(core, _share(src, member, rank).read(core))


@action("pto.comm.tgather")
def _gather(core: Core, dst: View, group: list[View]) -> None:
    for rank, member in enumerate(group):
        _share(dst, member, rank).write(core, member.read(core))


@executes("pto.comm.treduce")
def _reduce(op: Op) -> Action:
    combine = OPERATIONS["add" if op.attr("reduceOp") == "sum" else op.attr("reduceOp")]

    def compute(core: Core, dst: View, group: list[View]) -> None:
        root = op.attr("root")  # the library starts with it, which shows in how floats round
        parts = (_flat(core, member) for member in (group[root], *group[:root], *group[root + 1 :]))
        _put(core, dst, reduce(lambda total, part: lanewise(combine, total, part), parts))

    return compute


@action("pto.comm.build_async_session", "pto.make_prefetch_async_context")
@action("pto.get_prefetch_async_session", "pto.tprefetch_async")
def _handle() -> Any:
    """Transfers complete at once and there is no cache, so a handle has nothing to hold."""


action("pto.comm.wait_async_event", "pto.comm.test_async_event")(lambda: 1)
