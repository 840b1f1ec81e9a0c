"""Runs functions: each value has a slot in a list, and each op is decoded once into a step."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from xdsl.ir import Block, Region

from compiler.dialect.ir import Op, Value, arguments_of, functions, ops_in, values_defined_by
from compiler.dialect.vpto.barriers import access_class
from compiler.pipeline.vpto.infer_scopes import scope_starts
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core, Frame, Settings, Slots, Waiting
from compiler.simulator.machine.decoding import CORE, NOTHING, Step, decode
from compiler.simulator.machine.tracing import with_traces

_PROGRESS_STEPS = 4096
_MOST_CALLS = 64


class Code:
    """The functions of one launch, decoded as they are reached, and how much of them has run."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.steps = 0
        self.next_check = 0
        self._functions: dict[Op, Function] = {}
        self._symbols: dict[Op, dict[str, Op]] = {}  # by module

    def function(self, op: Op) -> "Function":
        if op not in self._functions:
            self._functions[op] = Function(op, self)
        return self._functions[op]

    def callee(self, op: Op, name: str) -> "Function":
        """The function that `op` means by that name."""
        # A declaration may stand for a function of a sibling module, so the search widens.
        for module in op.ancestors():
            if module.name != "builtin.module":
                continue
            if module not in self._symbols:
                self._symbols[module] = {f.attr("sym_name"): f for f in reversed(functions(module))}
            if found := self._symbols[module].get(name):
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
                for op in body.ops:
                    counts[op.name] += body.runs
        return +counts  # without the zeros

    def skipped(self) -> list[Op]:
        """The ops that touch memory, in blocks that have not run of functions that have."""
        skipped = []
        for function in self._functions.values():
            ran = {block for block, body in function.bodies.items() if body.runs}
            unreached = (op for op in function.op.nested() if ran and op.parent not in ran)
            skipped += [op for op in unreached if op.effects()]
        return skipped


class Function:
    """Numbers the values of a function, in program order. Each call has a list of that length."""

    def __init__(self, op: Op, code: Code) -> None:
        self.op = op
        self.code = code
        self.bodies: dict[Block, Body] = {}
        self.numbering: dict[Value, int] = {}
        for inner in (op, *op.nested()):
            for value in values_defined_by(inner):
                self.numbering[value] = len(self.numbering) + CORE + 1

    @cached_property
    def scope_starts(self) -> set[Op]:
        """Where a vector scope begins, if anyone watches the accesses in it."""
        is_watched = self.code.settings.observer and any(map(access_class, self.op.nested()))
        return scope_starts(self.op) if is_watched else set()

    def slot(self, value: Value | None) -> int:
        return NOTHING if value is None else self.numbering[value]

    def slots(self, values: Iterable[Value]) -> list[int]:
        return [self.numbering[value] for value in values]

    def body(self, block: Block) -> "Body":
        if block not in self.bodies:
            self.bodies[block] = Body(block, self)
        return self.bodies[block]

    def call(self, core: Core, arguments: Sequence[object]) -> Waiting[Sequence[object]]:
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

    def run_region(
        self, region: Region, slots: Slots, arguments: Sequence[object] = ()
    ) -> Waiting[Sequence[object]]:
        """Follows branches from block to block, and ends with the last terminator's operands."""
        block = region.first_block
        while block:
            body = self.body(block)
            arguments = yield from body.run(slots, arguments)
            block, arguments = body.branch(arguments)
        return arguments


class Body:
    """A block of ops. It is decoded when it first runs, so dead code may hold any op."""

    def __init__(self, block: Block, function: Function) -> None:
        self.block = block
        self.function = function
        self.ops = ops_in(block)
        self.runs = 0
        self.arguments = function.slots(arguments_of(block))
        self.terminator = self.ops[-1] if self.ops and self.ops[-1].spec.is_terminator else None
        self.results = function.slots(self.terminator.operands) if self.terminator else []
        self._steps: list[tuple[Op, Step]] | None = None

    def run(self, slots: Slots, arguments: Sequence[object] = ()) -> Waiting[Slots]:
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
        for core.op in self.ops:  # so that a fault in decoding is reported on its op
            if core.op is not self.terminator:
                steps.append((core.op, decode(core.op, self.function)))
        if stepper := self.function.code.settings.stepper:
            steps += [(self.terminator, lambda slots: None)] if self.terminator else []
            steps = [(op, stepper.watched(op, step)) for op, step in steps]
        if names := self.function.code.settings.traced:
            return with_traces(self.block, steps, names, self.function.numbering)
        return steps

    def branch(self, operands: Sequence[object]) -> tuple[Block | None, Sequence[object]]:
        """The block that the terminator goes to, if any, and the values that it passes."""
        op = self.terminator
        if op is None or not op.successors:
            return None, operands
        if op.name == "cf.br":
            return op.successors[0], operands
        selector, *passed = operands
        if op.name == "cf.cond_br":
            sizes, choice = op.operand_sizes[1:], 0 if selector else 1
        else:  # `cf.switch`, whose default comes first
            cases = op.attr("case_values") or ()
            sizes = (op.operand_sizes[1], *op.attr("case_operand_segments"))
            choice = cases.index(selector) + 1 if selector in cases else 0
        start = sum(sizes[:choice])
        return op.successors[choice], passed[start : start + sizes[choice]]
