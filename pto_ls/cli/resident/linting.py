"""Runs the lints of the source on an idle core while the passes go on. They take about as long.

This bets that they find nothing, as is usual in a build. If they do, the caller compiles again.
"""

import os
import signal

from compiler.dialect.ir import Op
from compiler.pipeline.manager import SOURCE, Compilation
from pto_ls.analysis.lints import Linter

_QUIET = b"q"


def has_idle_core() -> bool:
    """The server does not count: it is running now, but only for a moment."""
    with open("/proc/loadavg", "rb") as file:
        running = int(file.read().split()[3].partition(b"/")[0])
    return len(os.sched_getaffinity(0)) > 1 and running - 1 < (os.cpu_count() or 1)


class ForkingLinter(Linter):
    def __init__(self) -> None:
        self._verdict: int | None = None  # the pipe from the forked process

    def reached(self, stage: str, module: Op, compilation: Compilation) -> None:
        if stage != SOURCE or self._verdict is not None:  # a file may hold any number of programs
            super().reached(stage, module, compilation)
            return
        self._verdict, writer = os.pipe()
        heartbeat = signal.getitimer(signal.ITIMER_REAL)[1]
        if os.fork() == 0:
            try:
                signal.setitimer(signal.ITIMER_REAL, heartbeat, heartbeat)  # a fork clears it
                count = len(compilation.diagnostics)
                super().reached(stage, module, compilation)
                if len(compilation.diagnostics) == count:
                    os.write(writer, _QUIET)
            finally:
                os._exit(0)
        os.close(writer)

    def has_missed_nothing(self) -> bool:
        """Waits for the lints. If they have failed, the answer is no."""
        if self._verdict is None:
            return True
        with open(self._verdict, "rb", buffering=0) as pipe:
            return pipe.read(1) == _QUIET
