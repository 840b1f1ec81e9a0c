"""Prints chosen values each time they are written."""

from typing import Any

import numpy as np

from compiler.dialect.ir import Op, Value
from compiler.dialect.kinds import Effect
from compiler.simulator.machine.cores import Core, Slots, Task
from compiler.simulator.machine.decoding import CORE, Function, Step
from compiler.simulator.numerics.data import Data
from compiler.wording import closest, did_you_mean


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


def check_names(names: frozenset[str], kernel: Op) -> None:
    *_, module = kernel.ancestors()
    known = {value.name_hint or "" for op in module.nested() for value in _shown_after(op)}
    for name in sorted(names - known):
        hint = did_you_mean((guess := closest(name, known)) and f"%{guess}")
        problem = "a value needs a name to be traced" if name.isdecimal() else "no op writes it"
        raise kernel.error("invalid-launch", f"cannot trace `%{name}`: {problem}{hint}")


def _shown_after(op: Op) -> list[Value]:
    written = [value for _, value, effect in op.effects() if Effect.WRITE in effect]
    defined: list[Value] = [] if op.name.startswith("pto.alloc") else list(op.results)
    return list(dict.fromkeys(written + defined))


def traced(op: Op, function: Function, step: Step) -> Step:
    """The step, followed by the printing of each traced value that the op defines or writes."""
    shown = [
        value for value in _shown_after(op) if value.name_hint in function.code.settings.traced
    ]

    def run(slots: Slots) -> Task:
        yield from step(slots) or ()
        core = slots[CORE]
        core.op = op
        for value in shown:
            text = show(core, slots[function.slot(value)])
            head = f"%{value.name_hint} after {op.name}{core.whereabouts()}:"
            core.launch.settings.output(head + ("\n" if "\n" in text else " ") + text + "\n")

    return run if shown else step
