"""Breakpoints and stepping.

The launch runs on a thread of its own, and only while its caller waits: to stop is to block before
an op. A fault unwinds nothing of the cores, so they can be looked at after it too.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import Generic, NamedTuple, Self, TypeVar

from compiler.diagnostics import CompileError, Diagnostic, Severity, Span
from compiler.dialect.ir import Op, function_around
from compiler.simulator.debugging.expressions import Expression
from compiler.simulator.debugging.source import SourceMap, begins_statement
from compiler.simulator.debugging.stack import StackFrame, stack_of
from compiler.simulator.debugging.variables import InspectionError, Variable
from compiler.simulator.machine.cores import CUBE, Core, Slots, Step, Stepper, Task, Wait
from compiler.simulator.machine.decoding import CORE

Result = TypeVar("Result")
_LISTED_AHEAD = 256  # cores that are shown before they have started


class Motion(StrEnum):
    CONTINUE = "continue"
    INTO = "into"
    OVER = "over"
    OUT = "out"


class Reason(StrEnum):
    ENTRY = "entry"
    STEP = "step"
    BREAKPOINT = "breakpoint"
    PAUSE = "pause"
    WARNING = "warning"  # the run can go on
    FAULT = "fault"  # it cannot
    END = "end"


class Hazard(StrEnum):
    """The kinds of warning at which a run may stop."""

    RACE = "race"
    NAN = "nan"
    OTHER = "other"

    @staticmethod
    def of(finding: Diagnostic) -> "Hazard":
        if finding.code.startswith("sync-") or finding.code.endswith("-race"):
            return Hazard.RACE
        return Hazard.NAN if finding.code == "non-finite" else Hazard.OTHER


class Breakpoint(NamedTuple):
    line: int
    span: Span  # of the statement before which it stops
    condition: Expression | None


@dataclass(eq=False)
class CoreThread:
    number: int  # from 1
    core: Core  # in SIMT code, the thread of the core that ran last
    wait: Wait | None = None

    @property
    def name(self) -> str:
        core = self.core
        name = "cube core" if core.kind == CUBE else f"vector core {core.subblock}"
        return f"block {core.block.index}, {name}" if core.launch.settings.blocks > 1 else name

    @property
    def waits_for(self) -> str | None:
        return self.wait.reason if self.wait and not self.wait.is_over() else None


class Stop(NamedTuple):
    reason: Reason
    thread: CoreThread | None = None  # None at the end
    line: int | None = None
    message: str = ""
    finding: Diagnostic | None = None  # at a warning or a fault


class _Goal(NamedTuple):
    """Where a step ends: at the next statement of a core that is not inside a deeper call."""

    thread: CoreThread
    core: Core
    depth: int | None  # the most calls that may be running

    def is_met(self, thread: CoreThread) -> bool:
        core = thread.core
        is_sibling = core is not self.core and None not in (core.thread, self.core.thread)
        is_deeper = self.depth is not None and len(core.frames) > self.depth
        return thread is self.thread and not is_sibling and not is_deeper


class _Abandoned(BaseException):
    """Unwinds a launch whose session is closed."""


class Debugger(Generic[Result]):
    """A launch that is held before its first op. `stop` says where it is, or is None meanwhile."""

    def __init__(
        self,
        source: SourceMap,
        launch: Callable[[Stepper], Result],
        first_non_finite: Callable[[], Diagnostic | None],
    ) -> None:
        """Raises what `launch` raises before any op has run.

        `first_non_finite` gives the warning about a NaN or an infinity, once one has been stored.
        """
        self._first_non_finite = first_non_finite
        self.source = source
        self.stops_at = set(Hazard)
        self.breakpoints: dict[Span, Breakpoint] = {}
        self.stop: Stop | None = None
        self._threads: dict[int, CoreThread] = {}
        self._running: CoreThread
        self._place: tuple[Op, bool] | None = None  # of the stop, and whether that op has run
        self._goal: _Goal | None = None
        self._next_reason: Reason | None = None  # for which to stop as soon as can be
        self._is_closed = False
        self._told: set[Hashable] = set()
        self._warnings_seen = 0
        self._outcome: Callable[[], Result] | None = None
        self._go, self._stops = Semaphore(0), SimpleQueue[Stop]()
        self._worker = Thread(target=self._work, args=[launch], name="kernel", daemon=True)
        self._worker.start()
        if self.wait().reason is Reason.END:
            self.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Running

    def break_at(self, line: int, condition: str | None = None) -> Breakpoint:
        """Stop before the statement on that line, or the next one, whenever the condition holds."""
        if not (span := self.source.statement_from(line)):
            raise InspectionError(f"no statement of a function is on line {line}, or follows it")
        parsed = Expression(condition) if condition and condition.strip() else None
        self.breakpoints[span] = Breakpoint(self.source.line_at(span.start), span, parsed)
        return self.breakpoints[span]

    def resume(self) -> Stop:
        return self._move(Motion.CONTINUE, None)

    def step_into(self, thread: CoreThread | None = None) -> Stop:
        """To the next statement of a core; by default, of the one that stopped."""
        return self._move(Motion.INTO, thread)

    def step_over(self, thread: CoreThread | None = None) -> Stop:
        return self._move(Motion.OVER, thread)

    def step_out(self, thread: CoreThread | None = None) -> Stop:
        return self._move(Motion.OUT, thread)

    def start(self, motion: Motion, thread: CoreThread | None = None) -> None:
        """Lets all cores run, and returns at once. `wait` must follow."""
        stop = self.stopped()
        if stop.reason is Reason.END:
            raise InspectionError("the run has ended")
        self._goal = self._next_reason = None
        if motion is not Motion.CONTINUE and (thread := thread or stop.thread):
            depth = len(thread.core.frames)
            most = {Motion.OVER: depth, Motion.OUT: depth - 1}.get(motion) if depth else None
            self._goal = _Goal(thread, thread.core, most)
        self.stop = None
        self._go.release()

    def wait(self) -> Stop:
        self.stop = self._stops.get()
        return self.stop

    def pause(self) -> None:
        """May be called from any thread."""
        self._next_reason = Reason.PAUSE

    def close(self) -> None:
        """Ends the run where it is."""
        self._is_closed = True
        self._go.release()
        self._worker.join()
        self.stop = Stop(Reason.END)

    def result(self) -> Result:
        """What the launch returned. After a fault, this raises what it raised."""
        if self._outcome is None:
            raise InspectionError("the run has not come to its end")
        return self._outcome()

    def _move(self, motion: Motion, thread: CoreThread | None) -> Stop:
        self.start(motion, thread)
        try:
            return self.wait()
        except KeyboardInterrupt:  # leave a session that can be looked at
            self.pause()
            self.wait()
            raise

    # Looking

    @property
    def threads(self) -> list[CoreThread]:
        """The cores that have not ended."""
        return list(self._threads.values())

    def stack(self, thread: CoreThread | None = None) -> list[StackFrame]:
        """From the innermost call out; by default, of the core that stopped."""
        stop = self.stopped()
        if not (thread := thread or stop.thread):
            return []
        core = thread.wait.core if thread.wait else thread.core
        place = self._place if thread is stop.thread else None
        return stack_of(self.source, core, *place or (core.op, False))

    def evaluate(self, text: str) -> Variable:
        """In the innermost function of the core that stopped."""
        if not (stack := self.stack()):
            raise InspectionError("no statement is running")
        return stack[0].evaluate(text)

    def stopped(self) -> Stop:
        """`stop`, for a caller that needs the run to be at one."""
        if self.stop is None:
            raise InspectionError("the kernel is running; pause it first")
        return self.stop

    # On the kernel's thread

    def _work(self, launch: Callable[[Stepper], Result]) -> None:
        try:
            try:
                result = launch(self)
                self._outcome = lambda: result
            except Exception as error:
                self._fail(error)
        except _Abandoned:
            pass
        self._threads = {}
        self._stops.put(Stop(Reason.END))

    def _fail(self, error: Exception) -> None:
        def raise_it() -> Result:
            raise error

        self._outcome = raise_it
        if isinstance(error, CompileError) and self._threads:
            if self._running.wait:  # every core waits, and the first of them is blamed
                self._running = self.threads[0]
            finding = error.diagnostics[0]
            self._halt(Reason.FAULT, finding.message, finding)

    def attended(self, tasks: Iterable[tuple[Core, Task]]) -> Iterator[tuple[Core, Task]]:
        numbered, ahead = enumerate(tasks, start=1), deque[tuple[Core, Task]]()
        while True:
            for number, (core, task) in islice(numbered, _LISTED_AHEAD - len(ahead)):
                self._threads[number] = CoreThread(number, core)
                ahead.append((core, self._followed(self._threads[number], task)))
            if not ahead:
                return
            yield ahead.popleft()

    def _followed(self, thread: CoreThread, task: Task) -> Task:
        self._running = thread
        if thread.number == 1:
            self._halt(Reason.ENTRY)
        for thread.wait in task:
            yield thread.wait
            self._running, thread.wait = thread, None
        del self._threads[thread.number]
        if self._goal and self._goal.thread is thread:
            self._next_reason = Reason.STEP

    def watched(self, op: Op, step: Step) -> Step:
        span = op.origin.span if begins_statement(op) else None
        is_return = op.spec.is_terminator and not op.successors
        is_return &= op.parent_op() is function_around(op)

        def run(slots: Slots) -> Task | None:
            self._running.core = core = slots[CORE]
            self._arrive(core, span)
            if task := step(slots):
                return self._finished(core, task)
            self._tell_findings(core, is_return and len(core.frames) == 1)
            return None

        return run

    def _finished(self, core: Core, task: Task) -> Task:
        for wait in task:
            yield wait
            self._running.core = core
        self._running.core = core
        self._tell_findings(core, has_returned=False)

    def _arrive(self, core: Core, statement: Span | None) -> None:
        """A loop may hold no statement, so a pause does not wait for one."""
        if self._is_closed:
            raise _Abandoned
        point = self.breakpoints.get(statement) if statement else None
        if point and (message := self._hit(point, core)) is not None:
            self._halt(Reason.BREAKPOINT, message)
        elif self._next_reason:
            self._halt(self._next_reason)
        elif statement and self._goal and self._goal.is_met(self._running):
            self._halt(Reason.STEP)

    def _hit(self, point: Breakpoint, core: Core) -> str | None:
        """None to go on. A condition that has no value stops the run, with a message."""
        if not point.condition:
            return ""
        frame = StackFrame(self.source, core, core.frames[-1], core.op)
        try:
            return "" if point.condition.holds(frame.lookup) else None
        except InspectionError as error:
            return f"the condition `{point.condition.text}` has no value: {error}"

    def _tell_findings(self, core: Core, has_returned: bool) -> None:
        found, warnings = core.observer.news(core, has_returned), core.launch.findings
        if len(warnings) > self._warnings_seen:
            found = [*islice(warnings.values(), self._warnings_seen, None), *found]
            self._warnings_seen = len(warnings)
        if Hazard.NAN in self.stops_at and (non_finite := self._first_non_finite()):
            found = [*found, non_finite]
        for finding in found:
            is_error = finding.severity is Severity.ERROR
            if (key := (finding.span, finding.code)) not in self._told:
                self._told.add(key)
                if is_error or Hazard.of(finding) in self.stops_at:
                    self._place = _blamed(core.op, finding), True
                    self._halt(
                        Reason.FAULT if is_error else Reason.WARNING, finding.message, finding
                    )

    def _halt(self, reason: Reason, message: str = "", finding: Diagnostic | None = None) -> None:
        thread = self._running
        op = self._place[0] if self._place else (thread.wait or thread).core.op
        line = self.source.line_at(op.origin.span.start)
        if finding and (blamed := self.source.line_at(finding.span.start)) != line:
            message = f"line {blamed}: {message}"
        self._stops.put(Stop(reason, thread, line, message, finding))
        self._go.acquire()
        self._place = None
        if self._is_closed:
            raise _Abandoned


def _blamed(op: Op, finding: Diagnostic) -> Op:
    """A wait that nothing ends shows only when its core returns; then the stop is shown there."""
    function = function_around(op)
    if not (op.spec.is_terminator and function):
        return op
    return next((each for each in function.nested() if each.origin.span == finding.span), op)
