"""Finds the elements of an op's inputs on which one element of its output depends.

Every op already carries the mark of never-written data from its inputs to the results that they
touch. So the op is run again on its recorded inputs, with some elements marked, and bisection finds
those whose mark arrives. No op needs a rule of its own, be it a gather, a sort or a product.
"""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.types import INDEX, element_of
from compiler.simulator.faults import Fault
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.machine.cores import Core, Frame, Observer, Slots
from compiler.simulator.machine.memory import Access
from compiler.simulator.numerics.data import Array, Data
from compiler.simulator.provenance.places import byte_of, numbers_of
from compiler.simulator.provenance.record import (
    Element,
    Execution,
    Port,
    as_data,
    position_of_byte,
    recalled,
)


class Source(NamedTuple):
    """The elements of one input that an element depends on, by their linear indices."""

    execution: Execution  # that read them
    port: Port
    first: int
    last: int
    chief: int  # the one to follow: a NaN, else one that was passed on, else the largest
    is_exact: bool = True  # else it depends on some of them, and which is not known

    @property
    def number(self) -> np.generic:
        found: np.generic = numbers_of(self.port)[self.chief]
        return found


class _DivergedError(Exception):
    """The op did not do again what it did, as when a control register has changed since."""


class _Replay(Core):
    """Gives an op the data that it read before, and keeps what it writes."""

    def run(self, execution: Execution, marked: Port, marks: Array) -> list[Data]:
        """The outputs, when only these elements of one input have the mark."""

        def data_of(port: Port) -> Data:
            return Data(port.data.values.copy(), marks if port is marked else None)

        self.observer, self._states = Observer(), execution.core._states
        self._reads = iter([(p.access, data_of(p)) for p in execution.inputs if p.access])
        self._written: list[Data] = []
        numbering = execution.numbering
        slots: Slots = [None, self, *[None] * len(numbering)]
        self.frames = [Frame(None, numbering, slots)]
        for value in execution.op.operands:
            slots[numbering[value]] = execution.held[value]
        for port in execution.inputs:
            if port.value and not port.access and isinstance(execution.held[port.value], Data):
                slots[numbering[port.value]] = data_of(port)
        if execution.step(slots):
            raise _DivergedError
        results = (as_data(slots[numbering[value]]) for value in execution.op.results)
        return [*self._written, *(data for data in results if data is not None)]

    def _read(self, access: Access) -> Data:
        if 0 in access.shape:
            return Data(np.zeros(access.shape, access.dtype))
        before, data = next(self._reads, (None, None))
        if not before or not data or (before.start, *before.shape) != (access.start, *access.shape):
            raise _DivergedError
        return data

    def _write(self, access: Access, data: Data) -> None:
        if 0 not in access.shape:
            self._written.append(data.moved(lambda array: np.broadcast_to(array, access.shape)))


def _arrives(element: Element, port: Port, marked: Array) -> bool:
    """Whether the element depends on any of these elements of an input."""
    execution, output, position = element
    marks, core = np.zeros(port.data.values.shape, bool), execution.core
    marks.flat[marked] = True
    replay = _Replay(core.block, core.kind, core.subblock, execution.op, thread=core.thread)
    with np.errstate(all="ignore"):
        outputs = replay.run(execution, port, marks)
    if [data.values.shape for data in outputs] != [p.data.values.shape for p in execution.outputs]:
        raise _DivergedError
    junk = outputs[execution.outputs.index(output)].junk
    return junk is not None and bool(junk.flat[position])


def _by_interest(port: Port, element: Element) -> Array:
    """All its indices: of NaNs, of what equals the element, and then by falling magnitude."""
    numbers, result = numbers_of(port), numbers_of(element.port)[element.position]
    with np.errstate(invalid="ignore"):  # junk may be a signalling NaN
        magnitudes = np.nan_to_num(np.abs(numbers.astype(np.float64)), posinf=np.inf)
        return np.lexsort((-magnitudes, numbers != result, ~np.isnan(numbers)))


def _whole(execution: Execution, port: Port, element: Element) -> Source:
    size = port.data.values.size
    return Source(
        execution, port, 0, size - 1, int(_by_interest(port, element)[0]), is_exact=size == 1
    )


def _traced(element: Element, port: Port) -> Source | None:
    arrives, every = partial(_arrives, element, port), np.arange(port.data.values.size)

    def first_of(order: Array) -> int:
        lengths = range(1, order.size)
        return int(order[bisect_left(lengths, True, key=lambda n: arrives(order[:n]))])

    if not arrives(every):
        return None
    same = element.position  # most ops keep each element in its place
    if same < every.size and not arrives(np.delete(every, same)):
        return Source(element.execution, port, same, same, same)
    first, last = first_of(every), first_of(every[::-1])
    chief = first if first == last else first_of(_by_interest(port, element))
    return Source(element.execution, port, first, last, chief)


def is_data(scalar: Port, element: Element) -> bool:
    """Whether a scalar operand goes into the result, and is no address or size."""
    execution, output, _ = element
    assert scalar.value
    if not any(port.access or not port.is_scalar for port in (*execution.inputs, output)):
        return True
    type = scalar.value.type
    is_alike = output.value is not None and type == element_of(output.value.type) != INDEX
    return is_alike or scalar.data.values.dtype.kind not in "iub"


def _from_queue(element: Element) -> Iterator[Source]:
    """A popped tile is a pushed one, a half of one, or two side by side."""
    execution, output, position = element
    pushes = [(s, p) for s in map(recalled, execution.senders) for p in s.inputs if p.access]
    mine = execution.held[output.value] if output.value else None
    for sender, port in pushes:
        theirs = sender.held[port.value] if port.value else None
        if not (isinstance(mine, Tile) and isinstance(theirs, Tile) and output.access):
            continue
        spot = np.array(mine.coordinates(byte_of(output, position)) or (-1, -1))
        own, other = np.array(mine.valid), np.array(theirs.valid)
        spot += (other > own) * own * execution.core.subblock
        spot -= (other < own) * other * sender.core.subblock
        if port.access and (spot >= 0).all() and (spot < other).all():
            at = position_of_byte(port.access, theirs.at(*spot).offset)
            wanted = numbers_of(output)[position]
            if at is not None and np.array_equal(numbers_of(port)[at], wanted, equal_nan=True):
                yield Source(sender, port, at, at, at)
                return
    yield from (_whole(sender, port, element) for sender, port in pushes)


def sources_of(element: Element) -> list[Source]:
    execution, output, _ = element
    if isinstance(execution.op.spec.sync, QueueUse):
        return list(_from_queue(element))
    arrays = [port for port in execution.inputs if not port.is_scalar]
    scalars = [port for port in execution.inputs if port.is_scalar and is_data(port, element)]
    found: list[Source] | None = None
    if output.access or isinstance(output.value and execution.held[output.value], Data):
        with suppress(_DivergedError, Fault):
            found = [source for port in arrays if (source := _traced(element, port))]
    if found is None:
        found = [_whole(execution, port, element) for port in arrays]
    return found + [_whole(execution, port, element) for port in scalars]
