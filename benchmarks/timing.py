"""What the benchmarks share: the files that they time, and how a command is timed."""

import os
import statistics
import subprocess
import time
from typing import NamedTuple

TYPICAL = "corpus/samples/Qwen3DecodeA5/kernels/qk_matmul.pto"
LONGEST_FUNCTION = "corpus/samples/Qwen3_14BPrefillA3/kernels/qk_pv_online_phase.pto"
MOST_FUNCTIONS = "corpus/tilelang_st/npu/a5/src/st/testcase/tcvt/tcvt.pto"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(*arguments: object, runs: int = 5) -> Cost:
    """The median wall time of `pto-ls ARGUMENTS`, start-up included, and its peak memory."""
    times, peak = [], 0
    for _ in range(runs):
        began = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(["pto-ls", *map(str, arguments)], stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - began)
        peak = max(peak, usage.ru_maxrss)
        if status:
            raise SystemExit(f"pto-ls {' '.join(map(str, arguments[:6]))} failed")
    return Cost(statistics.median(times), peak / 1024)


def processor_seconds(*arguments: object) -> float:
    """What `pto-ls ARGUMENTS` uses, start-up included. It may find something to change."""
    process = subprocess.Popen(["pto-ls", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"pto-ls {' '.join(map(str, arguments[:6]))} failed")
    return usage.ru_utime + usage.ru_stime
