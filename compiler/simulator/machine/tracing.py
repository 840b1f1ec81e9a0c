"""Prints chosen values each time they are written, by their own name or through another."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Protocol, cast, runtime_checkable

import numpy as np
from xdsl.ir import Block

from compiler.analysis.value_flow import viewed_by
from compiler.dialect.interfaces.views import Allocates
from compiler.dialect.ir import Op, Value, arguments_of, block_of, owner, users, values_defined_by
from compiler.dialect.types import TileType, Type, ViewType, element_of, space_of
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core, Observer, Slots
from compiler.simulator.machine.decoding import CORE, Step
from compiler.simulator.machine.memory import Access, Memory, Pointer
from compiler.simulator.numerics.conversions import as_numbers
from compiler.simulator.numerics.data import Data
from compiler.wording import closest, did_you_mean


@runtime_checkable
class _Readable(Protocol):
    """A tile or a view."""

    def read(self, core: Core) -> Data: ...


class _Looking(Observer):
    """Looking is no access of the kernel's, so the launch's observer must not see it."""

    def __init__(self) -> None:
        self.seen: list[Access] = []

    def access(self, core: Core, access: Access, is_write: bool) -> None:
        self.seen.append(access)


def _look(core: Core, handle: _Readable) -> tuple[Data, list[Access]]:
    looking = _Looking()
    observer, core.observer = core.observer, looking
    try:
        return handle.read(core), looking.seen
    finally:
        core.observer = observer


def show(core: Core, value: object, type: Type) -> str:
    """A value as text. Elements that come from never-written memory are shown as `--`."""
    if isinstance(value, _Readable):
        value, _ = _look(core, value)
    if not isinstance(value, Data):
        return str(value)
    values, junk = as_numbers(value, element_of(type))
    return str(values if junk is None else np.ma.array(values, mask=junk))


def _values_in(root: Op) -> Iterator[Value]:
    return (value for op in (root, *root.nested()) for value in values_defined_by(op))


def check_names(names: frozenset[str], kernel: Op) -> None:
    *_, module = kernel.ancestors()
    known = {value.name_hint for value in _values_in(module) if value.name_hint}
    for name in sorted(names - known):
        guess = None if name.isdecimal() else closest(name, known)
        hint = did_you_mean(guess and f"%{guess}")
        raise kernel.error(
            "invalid-launch", f"cannot trace `%{name}`: there is no such value{hint}"
        )


def _written_by(op: Op) -> list[Value]:
    return [value for _, value, effect in op.effects() if effect.writes]


def _made_by(op: Op) -> list[Value]:
    """Its results, but for a new tile that an op will write: nothing is in that yet."""
    is_new = isinstance(op.spec.view, Allocates)
    return [v for v in op.results if not (is_new and any(v in _written_by(u) for u in users(v)))]


def _base(value: Value) -> Value:
    while source := viewed_by(value):
        value = source
    return value


def _may_change(op: Op, written: Value, traced: Value) -> bool:
    """Whether a write can show in another value. A tile's address is free after its last use."""
    block = block_of(traced)
    here = block and block.find_ancestor_op_in_block(op)
    if not block or not here or space_of(written.type) is not space_of(traced.type):
        return False
    if (maker := owner(traced)).parent is block and not maker.is_before_in_block(here):
        return False
    uses = (block.find_ancestor_op_in_block(user) for user in users(traced))
    is_live = any(use and not use.is_before_in_block(here) for use in uses)
    return is_live or _base(written) is _base(traced)


def _spans(core: Core, handle: object) -> list[tuple[Memory, range]]:
    if isinstance(handle, Pointer):
        return [(handle.memory, range(handle.offset, handle.memory.size))]
    seen = _look(core, handle)[1] if isinstance(handle, _Readable) else []
    return [(access.start.memory, range(*access.reach())) for access in seen]


def _overlap(core: Core, first: object, second: object) -> bool:
    try:
        mine, theirs = _spans(core, first), _spans(core, second)
    except Fault:  # one has no address yet, or is larger than its buffer
        return False
    return any(
        memory is other and a.start < b.stop and b.start < a.stop
        for memory, a in mine
        for other, b in theirs
    )


def _printing(value: Value, slot: int, occasion: str, alias: int | None = None) -> Step:
    """With the slot of an `alias`, it prints only if the two share bytes."""

    def put(slots: Slots) -> None:
        core = slots[CORE]
        if alias is not None and not _overlap(core, slots[slot], slots[alias]):
            return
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
    handles = [v for v in slots if v.name_hint in names and isinstance(v.type, TileType | ViewType)]
    for op, step in steps:
        traced.append((op, step))
        written = _written_by(op)
        for value in dict.fromkeys([*written, *_made_by(op)]):
            if value.name_hint in names:
                traced.append((op, _printing(value, slots[value], f"after {op.name}")))
        for value, alias in product(handles, dict.fromkeys(written)):
            if value not in written and _may_change(op, alias, value):
                occasion = f"after {op.name} to %{alias.name_hint or 'another name'}"
                traced.append((op, _printing(value, slots[value], occasion, slots[alias])))
    return traced
