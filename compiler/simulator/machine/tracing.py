"""Prints chosen values each time they are written."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from xdsl.ir import Block

from compiler.dialect.ir import Op, Value, arguments_of
from compiler.dialect.kinds import Effect
from compiler.dialect.types import Type, element_of
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core, Observer, Slots
from compiler.simulator.machine.decoding import CORE, Step
from compiler.simulator.numerics.conversions import as_numbers
from compiler.simulator.numerics.data import Data
from compiler.wording import closest, did_you_mean


def show(core: Core, value: Any, type: Type) -> str:
    """A value as text. Elements that come from never-written memory are shown as `--`."""
    if hasattr(value, "read"):  # a tile or a view
        observer, core.observer = core.observer, Observer()  # looking is no access of the kernel's
        try:
            value = value.read(core)
        finally:
            core.observer = observer
    if not isinstance(value, Data):
        return str(value)
    values, junk = as_numbers(value, element_of(type))
    return str(values if junk is None else np.ma.array(values, mask=junk))


def block_arguments(op: Op) -> list[Value]:
    return [value for region in op.regions for block in region.blocks for value in block.args]


def _written_by(op: Op) -> list[Value]:
    written = [value for _, value, effect in op.effects() if Effect.WRITE in effect]
    is_empty = op.name.startswith("pto.alloc") or op.name == "pto.declare_tile"
    return list(dict.fromkeys(written if is_empty else [*written, *op.results]))


def check_names(names: frozenset[str], kernel: Op) -> None:
    *_, module = kernel.ancestors()
    values = (value for op in module.nested() for value in _written_by(op) + block_arguments(op))
    known = {value.name_hint for value in values if value.name_hint}
    for name in sorted(names - known):
        guess = closest(name, known)
        problem = "a value needs a name to be traced" if name.isdecimal() else "no op writes it"
        message = f"cannot trace `%{name}`: {problem}{did_you_mean(guess and f'%{guess}')}"
        raise kernel.error("invalid-launch", message)


def _printing(value: Value, slot: int, occasion: str) -> Step:
    def put(slots: Slots) -> None:
        core = slots[CORE]
        try:
            text = show(core, slots[slot], value.type)
        except Fault as fault:  # a view may be larger than its buffer
            text = f"cannot be shown, as {fault.message}"
        gap = "\n" if "\n" in text else " "
        head = f"%{value.name_hint} {occasion}{core.whereabouts()}:"
        core.launch.settings.output(f"{head}{gap}{text}\n")

    return put


def with_traces(
    block: Block, steps: list[tuple[Op, Step]], names: frozenset[str], slots: Mapping[Value, int]
) -> list[tuple[Op, Step]]:
    """A block's steps, and after each write of a value with one of these names, its printing."""
    first, on_entry = cast(Op, block.first_op), f"in {cast(Op, block.parent_op()).name}"
    arguments = (value for value in arguments_of(block) if value.name_hint in names)
    traced = [(first, _printing(value, slots[value], on_entry)) for value in arguments]
    for op, step in steps:
        traced.append((op, step))
        for value in _written_by(op):
            if value.name_hint in names:
                traced.append((op, _printing(value, slots[value], f"after {op.name}")))
    return traced
