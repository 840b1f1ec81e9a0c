"""A timeline in the Trace Event format, with a process for each core and a thread for each pipe."""

import json
from collections.abc import Iterator

from compiler.profiler.results import PipeUse
from pto_ls.analysis.profile.report import Report, remarks

_Event = dict[str, object]


def trace(report: Report) -> str:
    pipes = report.profile.pipes
    cores = list(dict.fromkeys(use.lane.core_name for use in pipes))
    events: list[_Event] = [
        {"ph": "M", "name": "process_name", "pid": number, "args": {"name": f"{name} core"}}
        for number, name in enumerate(cores, 1)
    ]
    for number, use in enumerate(pipes, len(cores) + 1):
        thread = {"pid": cores.index(use.lane.core_name) + 1, "tid": number}
        events += (event | thread for event in _events(report, use))
    about = {"estimate": report.headline, "extrapolated": report.profile.is_extrapolated}
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns", "metadata": about}) + "\n"


def _events(report: Report, use: PipeUse) -> Iterator[_Event]:
    def interval(start: float, end: float) -> _Event:
        """In microseconds. Perfetto keeps whole nanoseconds, and slices must not overlap."""
        first, last = (
            round(time * 1e9 / report.profile.arch.timing.hertz) for time in (start, end)
        )
        return {"ph": "X", "ts": first / 1000, "dur": (last - first) / 1000}

    yield {"ph": "M", "name": "thread_name", "args": {"name": use.lane.pipe_name}}
    for span in use.spans:
        if stall := span.stall:
            why = {"cycles": round(stall.cycles), "reason": report.explain(stall)}
            yield {"name": "stall", "cat": "stall", "args": why} | interval(stall.start, stall.end)
        price, place = span.price, span.op.origin.source
        details: _Event = {"line": report.line_of(span.op), "cycles": round(price.cycles)}
        optional: _Event = {
            "source": place and place.file and f"{place.file}:{place.line}",
            "bytes": price.bytes,
            "bursts": price.bursts,
            "executions that it stands for": span.weight > 1 and span.weight,
        }
        details |= {name: value for name, value in optional.items() if value}
        marks = remarks(price.is_guess, price.is_scalar_path)
        name = f"{span.op.name} ({marks})" if marks else span.op.name
        yield {"name": name, "cat": "op", "args": details} | interval(span.start, span.end)
