"""Prints chosen values each time they are written."""

from typing import Any

import numpy as np

from compiler.dialect.ir import Op, Value
from compiler.dialect.kinds import Effect
from compiler.simulator.data import Data
from compiler.simulator.decoding import CORE, Function, Step
from compiler.simulator.machine import Core, Slots, Task


def show(core: Core, value: Any) -> str:
    """A value as text. Elements that come from never-written memory are shown as `--`."""
    if hasattr(value, "read"):
        observer, core.observer = core.observer, None  # looking is no access of the kernel's
        value = value.read(core)
        core.observer = observer
    if isinstance(value, Data):
        values = value.values if value.values.dtype.kind in "iub" else value.values.astype("f4")
        return str(values if value.junk is None else np.ma.array(values, mask=value.junk))
    return str(value)


def traced(op: Op, function: Function, step: Step) -> Step:
    """The step, followed by the printing of each traced value that the op defines or writes."""
    names = function.code.settings.traced
    written = [value for _, value, effect in op.effects() if Effect.WRITE in effect]
    defined: list[Value] = [] if op.name.startswith("pto.alloc") else list(op.results)
    shown = [value for value in dict.fromkeys(written + defined) if value.name_hint in names]

    def run(slots: Slots) -> Task:
        yield from step(slots) or ()
        core = slots[CORE]
        core.op = op
        for value in shown:
            text = show(core, slots[function.slot(value)])
            head = f"%{value.name_hint} after {op.name}{core.whereabouts()}:"
            core.launch.settings.output(head + ("\n" if "\n" in text else " ") + text + "\n")

    return run if shown else step
