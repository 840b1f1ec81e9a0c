"""The functions that a stopped core is in, and all that can be seen from each."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

from compiler.dialect.ir import Op, Value, arguments_of, constant_op, function_around, ops_in, owner
from compiler.simulator.debugging.elements import of_data
from compiler.simulator.debugging.expressions import Expression
from compiler.simulator.debugging.source import SourceMap
from compiler.simulator.debugging.variables import InspectionError, Variable, holding, variable
from compiler.simulator.machine.cores import Core, Frame
from compiler.simulator.ops.tile.queues import Backlog, backlogs
from compiler.simulator.ops.tile.sync import flags_sent_to
from compiler.simulator.ops.vpto.control import Registers
from compiler.wording import closest, did_you_mean


class Scope(NamedTuple):
    name: str
    variables: list[Variable]


class StackFrame:
    """It is good until the run goes on."""

    def __init__(
        self, source: SourceMap, core: Core, frame: Frame, op: Op, has_run: bool = False
    ) -> None:
        """`op` is the op that the function is at; with `has_run`, its results are there."""
        self._source, self._core, self._frame = source, core, frame
        self._op, self._has_run = op, has_run
        self.span = op.origin.span
        self.line = source.line_at(self.span.start)

    @property
    def function(self) -> str:
        return str((function_around(self._op) or self._op).attr("sym_name"))

    @property
    def name(self) -> str:
        """The function, the indices of the loops that it is in, and the SIMT thread."""
        loops = (op for op in self._op.ancestors() if op.name == "scf.for")
        indices = (self._source.name_of(arguments_of(loop.body)[0]) for loop in loops)
        parts = [f"{name} = {self.lookup(name).text}" for name in indices if name][::-1]
        parts += [str(self._core.thread)] if self._core.thread else []
        parts += filter(None, [self._op.origin.elsewhere])
        return f"@{self.function} ({', '.join(parts)})" if parts else f"@{self.function}"

    def scopes(self) -> list[Scope]:
        """Those that are not empty. Among the values, the latest comes first."""
        groups: dict[str, list[Variable]] = {"Values": [], "Arguments": [], "Constants": []}
        for name, value in self._values.items():
            is_argument = owner(value).spec.is_function
            group = "Arguments" if is_argument else "Constants" if constant_op(value) else "Values"
            groups[group].append(self.lookup(name))
        groups["Arguments"].reverse()
        groups |= {"Flags": self._flags(), "Queues": self._queues(), "Registers": self._registers()}
        return [Scope(name, found) for name, found in groups.items() if found]

    def evaluate(self, text: str) -> Variable:
        # A name may hold a `-`, which an expression would take for a minus.
        return self.lookup(text) if text in self._values else Expression(text).value(self.lookup)

    def lookup(self, name: str) -> Variable:
        """A value, whose `%` may be left out, or the `block` or `subblock` of the core."""
        places = {"block": self._core.block.index, "subblock": self._core.subblock}
        if name in places:
            return variable(name, places[name])
        name = "%" + name.removeprefix("%")
        if not (value := self._values.get(name)):
            guess = did_you_mean(closest(name, self._values))
            raise InspectionError(f"{name} has no value on line {self.line}{guess}")
        return variable(name, self._frame.slots[self._frame.numbering[value]], value.type)

    @cached_property
    def _values(self) -> dict[str, Value]:
        _, numbering, slots = self._frame
        found: dict[str, Value] = {}
        for value in self._defined():
            if slots[numbering[value]] is not None and (name := self._source.name_of(value)):
                found.setdefault(name, value)
        return found

    def _defined(self) -> Iterator[Value]:
        """From the op backwards and outwards. Other blocks of a region hold what they last did."""
        if self._has_run:
            yield from self._op.results
        for op in (self._op, *self._op.ancestors()):
            if op.spec.is_function or not (own := op.parent) or not own.parent:
                return
            for block in (own, *(other for other in own.parent.blocks if other is not own)):
                ops = ops_in(block)
                for earlier in reversed(ops[: ops.index(op)] if block is own else ops):
                    yield from reversed(earlier.results)
                yield from reversed(arguments_of(block))

    def _flags(self) -> list[Variable]:
        held = self._core.observer.held(self._core)
        lines = {str(key): self._source.line_at(op.origin.span.start) for key, op in held.items()}
        return [
            *(Variable(name, f"since line {line}") for name, line in lines.items()),
            *(variable(name, count) for name, count in flags_sent_to(self._core).items()),
        ]

    def _queues(self) -> list[Variable]:
        return [_queue(backlog) for backlog in backlogs(self._core)]

    def _registers(self) -> list[Variable]:
        """The control registers, which only instructions show."""
        if not self._core.has_state(Registers):
            return []
        return [
            Variable(name, f"{word % 2**64:#x}", number=word)
            if isinstance(word, int)
            else variable(name, word)
            for name, word in self._core.state(Registers).items()
        ]


def _queue(backlog: Backlog) -> Variable:
    slots = [
        holding(f"slot {slot}", of_data(data, None))
        if data
        else Variable(f"slot {slot}", "filled in global memory")
        for slot, data in backlog.entries.items()
    ]
    return Variable(
        backlog.name, f"{len(slots)} of {backlog.slots} slots wait to be popped", members=slots
    )


def stack_of(source: SourceMap, core: Core, op: Op, has_run: bool) -> list[StackFrame]:
    """The innermost frame comes first, and is at `op`."""
    frames = []
    for frame in reversed(core.frames):
        frames.append(StackFrame(source, core, frame, op, has_run))
        op, has_run = cast(Op, frame.caller), False
    return frames
