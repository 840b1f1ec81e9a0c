"""Follows one element of a buffer back through the ops that made it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op
from compiler.simulator.machine.cores import Settings
from compiler.simulator.provenance.dependence import Source, sources_of
from compiler.simulator.provenance.places import byte_of, numbers_of, place
from compiler.simulator.provenance.record import (
    Element,
    Execution,
    ForgottenError,
    Recorder,
    position_of_byte,
    recalled,
)
from compiler.simulator.tensors import Tensor, non_finite

Rerun = Callable[[Settings], object]  # runs the launch again, on fresh arguments
_MOST_BYTES = 1 << 29  # of recorded data
_MOST_REPEATS = 2  # of one op in a history


class Link(NamedTuple):
    """One op in the history of an element."""

    op: Op
    whereabouts: str
    result: str  # as "%sum[3, 0] = 7.5"
    sources: list[str]


class History(NamedTuple):
    links: list[Link]  # the store first; empty if nothing stored the element
    has_gaps: bool = False  # further trips through the same ops are left out


class _Watch(Recorder):
    """Keeps the last store that `pick` finds an element in, and all that ran before it."""

    def __init__(self, pick: Callable[[Execution], Element | None], stops: bool) -> None:
        super().__init__(_MOST_BYTES)
        self.found: Element | None = None
        self._pick, self._stops = pick, stops
        self._kept: list[Execution] = []

    def ended(self, execution: Execution) -> None:
        if element := self._pick(execution):
            self.found, self._kept = element, list(self.executions)
            if self._stops:
                raise _FoundError

    def watch(self, rerun: Rerun, settings: Settings) -> Element | None:
        quiet = replace(settings, traced=frozenset(), output=lambda text: None)
        with suppress(_FoundError):
            rerun(replace(quiet, observer=self, stepper=self))
        return self.found

    def origin(self, source: Source) -> Element | None:
        """What made the chief element of a source. None if it was there before the launch."""
        port = source.port
        if port.access:
            memory = port.access.start.memory
            return self.writer(memory, byte_of(port, source.chief), port.earlier_writes)
        if not port.maker or not port.value:
            return None
        maker, content = recalled(port.maker), source.execution.held[port.value]
        made = (p for p in maker.outputs if p.value and maker.held[p.value] is content)
        return next((Element(maker, each, source.chief) for each in made), None)


class _FoundError(Exception):
    """Ends a run that has shown what it was to show."""


def _number(element: Element) -> np.generic:
    found: np.generic = numbers_of(element.port)[element.position]
    return found


def _stated(element: Element) -> str:
    return f"{place(*element)} = {_number(element)!s}"


def _described(source: Source, remark: str) -> str:
    execution, port, first, last, chief, is_exact = source
    one = f"{place(execution, port, chief)} = {source.number!s}{remark}"
    if first == last:
        return one
    many = ("" if is_exact else "some of ") + place(execution, port, first, last)
    return f"{many} (such as {one})"


def in_words(element: Element) -> str:
    """An element with its number, and those that went into it."""
    sources: list[Source] = []
    with suppress(ForgottenError):
        sources = sources_of(element)
    causes = " and ".join(dict.fromkeys(_described(source, "") for source in sources))
    return f"{_stated(element)}{causes and f', from {causes}'}{element.execution.whereabouts}"


def _is_launch_constant(element: Element) -> bool:
    """A literal, or a mask that no data went into: its value says all."""
    execution, port, _ = element
    if port.data.values.dtype == bool and not port.is_scalar:
        return all(each.is_scalar for each in execution.inputs)
    return port.is_scalar and not execution.inputs


def history_of(buffer: str, byte: int, rerun: Rerun, settings: Settings) -> History:
    """Of the element at a byte of the buffer with this `%name`, as the launch leaves it."""

    def pick(execution: Execution) -> Element | None:
        for port in reversed(execution.outputs):
            access = port.access
            if access and access.start.memory.backing and access.start.memory.name == buffer:
                is_near = byte in range(*access.reach())
                if is_near and (position := position_of_byte(access, byte)) is not None:
                    return Element(execution, port, position)
        return None

    watch = _Watch(pick, stops=False)
    if not (store := watch.watch(rerun, settings)):
        return History([])
    links, has_gaps, order = [], False, count()
    waiting, seen, shown = [(0, 0, store)], {store}, Counter[Op]()
    while waiting:  # the latest first, so that each line explains one above it
        *_, element = heappop(waiting)
        op = element.execution.op
        shown[op] += 1
        if shown[op] > _MOST_REPEATS:
            has_gaps = True
            continue
        sources = []
        for text, origin in _explained(element, watch):
            sources.append(text)
            if origin and origin not in seen:
                seen.add(origin)
                heappush(waiting, (-origin.execution.serial, next(order), origin))
        sources = list(dict.fromkeys(sources))
        links.append(Link(op, element.execution.whereabouts, _stated(element), sources))
    return History(links, has_gaps)


def _explained(element: Element, watch: _Watch) -> Iterator[tuple[str, Element | None]]:
    """Each source in words, and what made it if that deserves a line of its own."""
    try:
        sources = sources_of(element)
    except ForgottenError:
        yield "another core, too long ago", None
        return
    for source in sources:
        try:
            origin, access = watch.origin(source), source.port.access
        except ForgottenError:
            yield _described(source, ", written too long ago"), None
            continue
        if origin and _is_launch_constant(origin):
            if origin.port.is_scalar:
                yield _described(source, ""), None
            continue
        is_unwritten = not origin and access and access.start.memory.written is not None
        yield _described(source, ", never written" if is_unwritten else ""), origin


def _first_non_finite(execution: Execution) -> Element | None:
    for port in execution.outputs:
        if port.access and isinstance(tensor := port.access.start.memory.backing, Tensor):
            marks = non_finite(port.data, tensor.element)
            if marks is not None:
                return Element(execution, port, int(marks.argmax()))
    return None


def _first_of_its_kind(element: Element, watch: _Watch) -> tuple[Element, list[Source]]:
    """The earliest element on the way that is a NaN, or an infinity, as this one is."""
    is_alike = np.isnan if np.isnan(_number(element)) else np.isinf
    sources: list[Source] = []
    with suppress(ForgottenError):
        while True:
            sources = sources_of(element)
            passed = next((source for source in sources if is_alike(source.number)), None)
            origin = watch.origin(passed) if passed else None
            if not origin or _is_launch_constant(origin):
                break
            element = origin
    return element, sources


def non_finite_finding(rerun: Rerun, settings: Settings) -> Diagnostic | None:
    """A warning at the op that made the first NaN or infinity that reaches global memory."""
    watch = _Watch(_first_non_finite, stops=True)
    if not (store := watch.watch(rerun, settings)):
        return None
    maker, sources = _first_of_its_kind(store, watch)
    is_nan = bool(np.isnan(_number(store)))
    is_alike = np.isnan if is_nan else np.isinf
    verb = "brings in" if any(is_alike(source.number) for source in sources) else "makes"
    causes = " and ".join(dict.fromkeys(_described(source, "") for source in sources))
    message = (
        f"this {verb} {'a NaN' if is_nan else 'an infinity'} that reaches {place(*store)}: "
        f"{_stated(maker)}{causes and f', from {causes}'}{maker.execution.whereabouts}"
    )
    notes = []
    infinite = next((source for source in sources if is_nan and np.isinf(source.number)), None)
    with suppress(ForgottenError):
        if infinite and (origin := watch.origin(infinite)):
            earlier, _ = _first_of_its_kind(origin, watch)
            notes.append((earlier.execution.op, f"the infinity starts here: {_stated(earlier)}"))
    if store != maker:
        notes.append((store.execution.op, f"it is stored here{store.execution.whereabouts}"))
    return maker.execution.op.finding("non-finite", message, *notes, severity=Severity.WARNING)
