"""The table of what each op does, and the decoding of functions into closures.

Most ops are given by a decoder, which runs once for each op and returns the op's action:

    @executes("pto.addptr")
    def _addptr(op: Op) -> Action:
        size = op.element("ptr").bytes
        return lambda ptr, offset: ptr.moved(offset * size)

An action's parameters are filled by name. `core` is the running core, and the others are the op's
operands: None if left out, a list if variadic. A parameter with a default need not be declared by
the op, and `*operands` takes them all in order. The action returns the result, or a sequence of
several. An action that may have to wait for another core is a generator.

Ops with regions or successors use `controls`, and work on the slots themselves.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from inspect import CO_GENERATOR, CO_VARARGS
from operator import itemgetter
from pkgutil import iter_modules
from typing import Any, TypeVar

from xdsl.ir import Block, Region

from compiler.dialect.ir import Op, Value, functions, ops_in
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core, Frame, Settings, Slots, Task

Action = Callable[..., Any]
Step = Callable[[Slots], Task | None]  # a step that returns a task is over when that is
Control = Callable[[Op, "Function"], Step]
Decoder = TypeVar("Decoder", bound=Callable[[Op], Action])
ControlDecoder = TypeVar("ControlDecoder", bound=Control)

NOTHING, CORE = 0, 1  # the slots that hold None and the running core
_PROGRESS_STEPS = 4096
_MOST_CALLS = 64
DECODERS: dict[str, Control] = {}


def controls(*names: str) -> Callable[[ControlDecoder], ControlDecoder]:
    def register(decoder: ControlDecoder) -> ControlDecoder:
        for name in names:
            if DECODERS.setdefault(name, decoder) is not decoder:
                raise ValueError(f"{name} has two decoders")
        return decoder

    return register


def executes(*names: str) -> Callable[[Decoder], Decoder]:
    def register(decoder: Decoder) -> Decoder:
        controls(*names)(lambda op, function: function.bind(op, decoder(op)))
        return decoder

    return register


def action(*names: str) -> Callable[[Action], Action]:
    """`executes`, for an action that is the same for every op."""

    def register(same: Action) -> Action:
        executes(*names)(lambda _: same)
        return same

    return register


@cache
def load_level(level: str) -> None:
    package = import_module(f"compiler.simulator.ops.{level}")
    for module in iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")


class Code:
    """The functions of one launch, decoded as they are reached, and how much of them has run."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.steps = 0
        self.next_check = 0
        self._functions: dict[Op, Function] = {}

    def function(self, op: Op) -> "Function":
        if op not in self._functions:
            self._functions[op] = Function(op, self)
        return self._functions[op]

    def callee(self, op: Op, name: str) -> "Function":
        """The function that `op` means by that name."""
        # A declaration may stand for a function of a sibling module, so the search widens.
        for module in op.ancestors():
            for found in functions(module) if module.name == "builtin.module" else ():
                if found.attr("sym_name") == name:
                    return self.function(found)
        raise Fault("unsupported", f"`@{name}` has no body in this file, so it cannot be run")

    def check_steps(self) -> None:
        limit = self.settings.step_limit
        if self.steps > limit:
            raise Fault("step-limit", f"the kernel is still running after {limit:,} ops")
        self.settings.progress(self.steps)
        self.next_check = min(self.steps + _PROGRESS_STEPS, limit)

    def counts(self) -> Counter[str]:
        """How often each op was executed, by name."""
        counts: Counter[str] = Counter()
        for function in self._functions.values():
            for body in function.bodies.values():
                for op in body.ops if body.runs else ():
                    counts[op.name] += body.runs
        return counts


class Function:
    """Gives each value of a function a slot in a list, which a call copies."""

    def __init__(self, op: Op, code: Code) -> None:
        self.op = op
        self.code = code
        self.bodies: dict[Block, Body] = {}
        self.numbering: dict[Value, int] = {}
        for inner in (op, *op.nested()):
            blocks = (block for region in inner.regions for block in region.blocks)
            for value in (*inner.results, *(arg for block in blocks for arg in block.args)):
                self.numbering[value] = len(self.numbering) + CORE + 1

    def slot(self, value: Value | None) -> int:
        return NOTHING if value is None else self.numbering[value]

    def slots(self, values: Iterable[Value]) -> list[int]:
        return [self.numbering[value] for value in values]

    def body(self, block: Block) -> "Body":
        if block not in self.bodies:
            self.bodies[block] = Body(block, self)
        return self.bodies[block]

    def call(self, core: Core, arguments: Sequence[Any]) -> Task:
        """Ends with the list of the function's results."""
        if len(core.frames) >= _MOST_CALLS:
            raise Fault("step-limit", f"calls nest more than {_MOST_CALLS} deep")
        slots: Slots = [None, core, *[None] * len(self.numbering)]
        caller = core.op
        core.frames.append(Frame(caller if core.frames else None, self.numbering, slots))
        results = yield from self.run_region(self.op.regions[0], slots, arguments)
        core.frames.pop()
        core.op = caller
        return results

    def run_region(self, region: Region, slots: Slots, arguments: Sequence[Any] = ()) -> Task:
        """Follows branches from block to block, and ends with the last terminator's operands."""
        block = region.first_block
        while block:
            body = self.body(block)
            arguments = yield from body.run(slots, arguments)
            block, arguments = body.branch(arguments)
        return arguments

    def bind(self, op: Op, action: Action) -> Step:
        """The step that calls an action with the op's operands, and keeps its results."""
        call, results = self._caller(op, action), self.slots(op.results)
        first = results[0] if results else NOTHING

        def keep(slots: Slots, values: Any) -> None:
            for slot, value in zip(results, [values] if len(results) == 1 else values, strict=True):
                slots[slot] = value

        def may_wait(slots: Slots) -> Task:
            values = yield from call(slots)
            keep(slots, values if results else ())

        def one_result(slots: Slots) -> None:
            slots[first] = call(slots)

        def no_result(slots: Slots) -> None:
            call(slots)

        if action.__code__.co_flags & CO_GENERATOR:
            return may_wait
        if len(results) > 1:
            return lambda slots: keep(slots, call(slots))
        return one_result if results else no_result

    def _caller(self, op: Op, action: Action) -> Callable[[Slots], Any]:
        code = action.__code__
        names = code.co_varnames[: code.co_argcount]
        required = len(names) - len(action.__defaults__ or ())
        sources: list[int | list[int]] = []
        for position, name in enumerate(names):
            if name == "core":
                sources.append(CORE)
            elif position >= required and name not in op.spec.operands:
                sources.append(NOTHING)
            elif op.spec.operands[name].most == 1:
                sources.append(self.slot(op.get(name)))
            else:
                sources.append(self.slots(op.all(name)))
        if code.co_flags & CO_VARARGS:
            sources += self.slots(op.operands)
        if len(sources) > 1 and all(isinstance(source, int) for source in sources):
            fetch = itemgetter(*sources)
            return lambda slots: action(*fetch(slots))
        return lambda slots: action(
            *[slots[at] if isinstance(at, int) else [slots[i] for i in at] for at in sources]
        )

    def decode(self, op: Op) -> Step:
        load_level(op.spec.level)
        if op.name not in DECODERS:
            raise op.unsupported("in the simulator")
        step = DECODERS[op.name](op, self)
        if self.code.settings.traced:
            from compiler.simulator.machine.tracing import traced

            return traced(op, self, step)
        return step


class Body:
    """A block of ops. It is decoded when it first runs, so dead code may hold any op."""

    def __init__(self, block: Block, function: Function) -> None:
        self.function = function
        self.ops = ops_in(block)
        self.runs = 0
        self.arguments = function.slots(block.args)
        self.last = self.ops[-1] if self.ops and self.ops[-1].spec.is_terminator else None
        self.results = function.slots(self.last.operands) if self.last else []
        self._steps: list[tuple[Op, Step]] | None = None

    def run(self, slots: Slots, arguments: Sequence[Any] = ()) -> Task:
        """Ends with the list of the terminator's operands."""
        core, code = slots[CORE], self.function.code
        for slot, value in zip(self.arguments, arguments, strict=True):
            slots[slot] = value
        if self._steps is None:
            self._steps = self._decode(core)
        self.runs += 1
        code.steps += len(self.ops)
        if code.steps > code.next_check:
            core.op = self.ops[0]
            code.check_steps()
        for core.op, step in self._steps:
            if task := step(slots):
                yield from task
        return [slots[slot] for slot in self.results]

    def _decode(self, core: Core) -> list[tuple[Op, Step]]:
        steps = []
        for core.op in self.ops:
            if core.op is not self.last:
                steps.append((core.op, self.function.decode(core.op)))
        return steps

    def branch(self, operands: Sequence[Any]) -> tuple[Block | None, Sequence[Any]]:
        """The block that the terminator goes to, if any, and the values that it passes."""
        op = self.last
        if op is None or not op.successors:
            return None, operands
        if op.name == "cf.br":
            return op.successors[0], operands
        if op.name == "cf.cond_br":
            sizes, choice = op.operand_sizes[1:], 0 if operands[0] else 1
        else:
            cases = op.attr("case_values") or ()
            sizes = (op.operand_sizes[1], *op.attr("case_operand_segments"))
            choice = cases.index(operands[0]) + 1 if operands[0] in cases else 0
        start = 1 + sum(sizes[:choice])
        return op.successors[choice], operands[start : start + sizes[choice]]
