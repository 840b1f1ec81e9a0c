"""Loops, branches and calls."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Region

from compiler.dialect.ir import Op
from compiler.dialect.standard.func import KERNEL_KIND, SIMT_ENTRY
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Slots, Task
from compiler.simulator.machine.decoding import (
    CORE,
    Action,
    Step,
    action,
    assign,
    bind,
    controls,
    executes,
)
from compiler.simulator.machine.interpreter import Function


def region_step(op: Op, function: Function, region: Region) -> Step:
    """Runs a region once. It is given the op's operands if it takes any, and yields its results."""
    results = function.slots(op.results)
    takes_operands = region.first_block and region.first_block.args
    operands = function.slots(op.operands) if takes_operands else []

    def run(slots: Slots) -> Task:
        values = yield from function.run_region(region, slots, [slots[at] for at in operands])
        assign(slots, results, values)

    return run


@controls("scf.execute_region")
def _execute_region(op: Op, function: Function) -> Step:
    return region_step(op, function, op.regions[0])


@controls("scf.if")
def _if(op: Op, function: Function) -> Step:
    condition = function.slot(op["condition"])
    then, otherwise = (region_step(op, function, region) for region in op.regions)
    return lambda slots: then(slots) if slots[condition] else otherwise(slots)


@controls("scf.index_switch")
def _index_switch(op: Op, function: Function) -> Step:
    value = function.slot(op["value"])
    default, *others = (region_step(op, function, region) for region in op.regions)
    cases = dict(zip(op.attr("cases"), others, strict=True))
    return lambda slots: cases.get(slots[value], default)(slots)


@controls("scf.for")
def _for(op: Op, function: Function) -> Step:
    operands, results = function.slots(op.operands), function.slots(op.results)
    body = function.body(op.body)

    def run(slots: Slots) -> Task:
        lower, upper, step, *carried = (slots[at] for at in operands)
        if step <= 0 and lower < upper:
            raise Fault("invalid-value", f"the step of this loop is {step}, but must be positive")
        for index in range(lower, upper, max(step, 1)):
            carried = yield from body.run(slots, (index, *carried))
        assign(slots, results, carried)

    return run


@controls("scf.while")
def _while(op: Op, function: Function) -> Step:
    operands, results = function.slots(op.operands), function.slots(op.results)
    before, after = op.regions

    def run(slots: Slots) -> Task:
        carried: Sequence[object] = [slots[at] for at in operands]
        while True:
            goes_on, *passed = yield from function.run_region(before, slots, carried)
            if not goes_on:
                return assign(slots, results, passed)
            carried = yield from function.run_region(after, slots, passed)

    return run


@controls("func.call", "func.call_indirect")
def _call(op: Op, function: Function) -> Step:
    operands, results = function.slots(op.all("operands")), function.slots(op.results)
    direct = function.code.callee(op, op.attr("callee")) if op.name == "func.call" else None
    pointer = function.slot(op.get("callee"))

    def run(slots: Slots) -> Task:
        callee, core = direct or slots[pointer], slots[CORE]
        arguments = [slots[at] for at in operands]
        if callee.op.has(SIMT_ENTRY) and core.thread is None:
            from compiler.simulator.ops.vpto.threads import call_threads

            yield from call_threads(core, callee, arguments)
        # A function for one kind of core is empty on the other.
        elif callee.op.attr(KERNEL_KIND) in (None, core.kind) or results:
            assign(slots, results, (yield from callee.call(core, arguments)))

    return run


@controls("func.constant")
def _function_pointer(op: Op, function: Function) -> Step:
    callee = function.code.callee(op, op.attr("value"))
    return bind(op, function, lambda: callee)


@executes("cf.assert")
def _assert(op: Op) -> Action:
    def check(condition: int) -> None:
        if not condition:
            raise Fault("kernel-trap", f"the assertion fails: {op.attr('msg')}")

    return check


@action("builtin.unrealized_conversion_cast")
def _unchanged(inputs: list[Any]) -> Any:
    return inputs[0] if len(inputs) == 1 else inputs
