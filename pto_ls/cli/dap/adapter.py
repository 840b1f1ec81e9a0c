"""One debugging session, request by request."""

from collections.abc import Callable
from functools import partial
from threading import Thread

from compiler.simulator.debugging.debugger import CoreThread, Hazard, Motion, Reason, Stop
from compiler.simulator.debugging.stack import StackFrame
from compiler.simulator.debugging.variables import InspectionError, Variable
from pto_ls.analysis.checks.checking import internal_error
from pto_ls.cli.dap.debuggee import Debuggee
from pto_ls.cli.dap.inspection import References, heat_map, page
from pto_ls.cli.dap.wire import Arguments, Connection, Json, RequestError

_FILTERS = {
    Hazard.RACE: ("Races", "Stop where pipes or cores are left unordered."),
    Hazard.NAN: ("NaN and infinity", "Stop when the first one reaches global memory."),
    Hazard.OTHER: ("Other warnings", "Stop at never-written data, a misaligned tile and the like."),
}
_CAPABILITIES: Json = {
    "supportsConfigurationDoneRequest": True,
    "supportsConditionalBreakpoints": True,
    "supportsEvaluateForHovers": True,
    "supportsExceptionInfoRequest": True,
    "exceptionBreakpointFilters": [
        {"filter": hazard, "label": label, "description": about, "default": True}
        for hazard, (label, about) in _FILTERS.items()
    ],
}


class Adapter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._launched: Debuggee | None = None
        self._references = References()
        self._first_line = self._first_column = 1
        self._paths_are_uris = False
        self._after_response: Callable[[], object] | None = None
        self._handlers: dict[object, Callable[[Arguments], Json | None]] = {
            "initialize": self._initialize,
            "launch": self._launch,
            "setBreakpoints": self._set_breakpoints,
            "setExceptionBreakpoints": self._set_exception_breakpoints,
            "configurationDone": self._configuration_done,
            "continue": partial(self._move, Motion.CONTINUE),
            "next": partial(self._move, Motion.OVER),
            "stepIn": partial(self._move, Motion.INTO),
            "stepOut": partial(self._move, Motion.OUT),
            "pause": self._pause,
            "threads": self._threads,
            "stackTrace": self._stack_trace,
            "scopes": self._scopes,
            "variables": lambda given: {"variables": self._references.children(given)},
            "evaluate": self._evaluate,
            "exceptionInfo": self._exception_info,
            "pto/heatMap": self._heat_map,
            "disconnect": lambda _: None,
        }

    def serve(self) -> None:
        """Until the client disconnects. The kernel ends with the process."""
        for request in self._connection.requests():
            self._handle(request)
            if request["command"] == "disconnect":
                return

    def _handle(self, request: Json) -> None:
        command, self._after_response = request["command"], None
        try:
            if command not in self._handlers:
                raise RequestError(f"pto-ls does not support the request `{command}`")
            body = self._handlers[command](Arguments(request.get("arguments")))
        except (RequestError, InspectionError) as error:
            self._connection.refuse(request, str(error), shows_user=command == "launch")
        except Exception as error:
            self._connection.refuse(request, internal_error(error).message, shows_user=True)
        else:
            self._connection.respond(request, body)
            if self._after_response:  # the protocol wants the events of a request to follow it
                self._after_response()

    @property
    def _debuggee(self) -> Debuggee:
        if not self._launched:
            raise RequestError("no kernel is launched")
        return self._launched

    # Setting up

    def _initialize(self, given: Arguments) -> Json:
        self._first_line = int(given.get("linesStartAt1", bool, True))
        self._first_column = int(given.get("columnsStartAt1", bool, True))
        self._paths_are_uris = given.get("pathFormat", str) == "uri"
        return _CAPABILITIES

    def _launch(self, given: Arguments) -> None:
        if self._launched:
            raise RequestError("a kernel is launched already")
        self._launched = Debuggee(given, self._print)
        # Only now can a breakpoint be placed on a statement.
        self._after_response = partial(self._connection.event, "initialized")

    def _set_breakpoints(self, given: Arguments) -> Json:
        debuggee = self._debuggee
        path = Arguments(given.need("source", dict)).get("path", str, "")
        wanted = [Arguments(each, "breakpoints") for each in given.get("breakpoints", list, [])]
        if not debuggee.is_debugged or not debuggee.is_source(path, self._paths_are_uris):
            return {"breakpoints": [_unverified("this file is not being debugged") for _ in wanted]}
        debuggee.session.breakpoints.clear()
        return {"breakpoints": [self._breakpoint(each) for each in wanted]}

    def _breakpoint(self, given: Arguments) -> Json:
        line = given.need("line", int) + 1 - self._first_line
        try:
            placed = self._debuggee.session.break_at(line, given.get("condition", str))
        except InspectionError as error:
            return _unverified(str(error))
        return {"verified": True, "line": placed.line - 1 + self._first_line}

    def _set_exception_breakpoints(self, given: Arguments) -> Json:
        filters = given.need("filters", list)
        if self._debuggee.is_debugged:
            self._debuggee.session.stops_at = {hazard for hazard in Hazard if hazard in filters}
        return {"breakpoints": [{"verified": each in list(Hazard)} for each in filters]}

    def _configuration_done(self, _: Arguments) -> None:
        if self._stop.reason is not Reason.ENTRY:
            raise RequestError("the kernel has started already")
        motion = Motion.INTO if self._debuggee.stops_on_entry else Motion.CONTINUE
        self._after_response = partial(self._start, motion, None)

    # Running

    def _move(self, motion: Motion, given: Arguments) -> Json | None:
        if self._stop.reason is Reason.END:
            raise RequestError("the run has ended")
        thread = None if motion is Motion.CONTINUE else self._thread(given)
        self._after_response = partial(self._start, motion, thread)
        return {"allThreadsContinued": True} if motion is Motion.CONTINUE else None

    def _pause(self, _: Arguments) -> None:
        self._after_response = self._debuggee.session.pause

    def _start(self, motion: Motion, thread: CoreThread | None) -> None:
        is_first = self._stop.reason is Reason.ENTRY
        self._references.forget()
        self._debuggee.session.start(motion, thread)
        Thread(target=self._announce_stop, args=[is_first], daemon=True).start()

    def _announce_stop(self, is_first: bool) -> None:
        debuggee, send = self._debuggee, self._connection.event
        stop = debuggee.session.wait()
        while stop.reason is Reason.FAULT and not debuggee.is_debugged:
            stop = debuggee.session.resume()
        if not stop.thread:
            status = 1
            try:
                status = debuggee.report()
            except Exception as error:
                self._print(internal_error(error).message + "\n", "stderr")
            send("exited", exitCode=status)
            send("terminated")
            return
        body: Json = {"reason": "entry" if is_first and stop.reason is Reason.STEP else stop.reason}
        if stop.finding:
            code = stop.finding.code
            body = {"reason": "exception", "description": f"Paused on {code}", "text": stop.message}
        elif stop.message:
            self._print(f"line {stop.line}: {stop.message}\n", "important")
        send("stopped", threadId=stop.thread.number, allThreadsStopped=True, **body)

    def _print(self, text: str, category: str) -> None:
        self._connection.event("output", category=category, output=text)

    # Looking

    @property
    def _stop(self) -> Stop:
        return self._debuggee.session.stopped()

    def _thread(self, given: Arguments) -> CoreThread:
        number = given.need("threadId", int)
        for thread in self._debuggee.session.threads:
            if thread.number == number:
                return thread
        raise RequestError(f"thread {number} does not exist, or has ended")

    def _threads(self, _: Arguments) -> Json:
        session = self._launched and self._launched.session
        found = []
        for thread in session.threads if session else ():
            reason = thread.waits_for if session and session.stop else None
            name = f"{thread.name} waits for {reason}" if reason else thread.name
            found.append({"id": thread.number, "name": name})
        return {"threads": found}

    def _stack_trace(self, given: Arguments) -> Json:
        stack = self._debuggee.session.stack(self._thread(given))
        shown = page(stack, given.get("startFrame", int, 0), given.get("levels", int, 0))
        return {"stackFrames": [self._frame(frame) for frame in shown], "totalFrames": len(stack)}

    def _frame(self, frame: StackFrame) -> Json:
        path = self._debuggee.path
        line, column = self._debuggee.lines.position(frame.span.start)
        return {
            "id": self._references.add(frame),
            "name": frame.name,
            "source": {
                "name": path.name,
                "path": path.as_uri() if self._paths_are_uris else str(path),
            },
            "line": line + self._first_line,
            "column": column + self._first_column,
        }

    def _scopes(self, given: Arguments) -> Json:
        frame = self._references.find(given, "frameId", StackFrame)
        return {"scopes": self._references.scopes(frame)}

    def _evaluate(self, given: Arguments) -> Json:
        found = self._value(given)
        return {"result": found.text, **self._references.described(found)}

    def _heat_map(self, given: Arguments) -> Json:
        return heat_map(self._value(given), given.get("row", int, 0), given.get("column", int, 0))

    def _value(self, given: Arguments) -> Variable:
        if given.get("variablesReference", int):
            return self._references.find(given, "variablesReference", Variable)
        text = given.need("expression", str).strip()
        if given.get("frameId", int) is None:
            return self._debuggee.session.evaluate(text)
        return self._references.find(given, "frameId", StackFrame).evaluate(text)

    def _exception_info(self, _: Arguments) -> Json:
        if not (finding := self._stop.finding):
            raise RequestError("the kernel has not stopped at a fault or a warning")
        line_at = self._debuggee.session.source.line_at
        notes = (f"line {line_at(span.start)}: {note}" for span, note in finding.related)
        description = "\n".join([self._stop.message, *notes])
        return {"exceptionId": finding.code, "description": description, "breakMode": "always"}


def _unverified(problem: str) -> Json:
    return {"verified": False, "message": problem, "reason": "failed"}
