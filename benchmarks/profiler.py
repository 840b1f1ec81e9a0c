"""How far `profile` is from recorded cycle counts, and its processor time once it is loaded."""

import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from timing import LONGEST_FUNCTION

import pto_ls
from pto_ls.process import collect_garbage_rarely


def measure(folder: Path) -> Iterator[tuple[str, str, str]]:
    collect_garbage_rarely()
    errors, seconds = defaultdict(list), defaultdict(list)
    for row in map(json.loads, (folder / "expected/cycles.jsonl").read_text().splitlines()):
        began = time.process_time()
        program = pto_ls.parse(folder / row["file"], row["arch"])
        found = pto_ls.profile(program, None, *row["arguments"], blocks=row["blocks"]).as_json()
        seconds[row["group"]].append(time.process_time() - began)
        if "line" in row:
            found = next(each for each in found["lines"] if each["line"] == row["line"])
        errors[row["group"]].append((abs(found["cycles"] / row["cycles"] - 1), row["within"]))
    for group, pairs in errors.items():
        median = statistics.median(error for error, _ in pairs)
        close = sum(error <= within for error, within in pairs)
        yield f"`profile`, median error of `{group}`", f"{median:.1%}; {close}/{len(pairs)}", ""
    yield "`profile`, median model kernel", f"{statistics.median(seconds['kernel']):.2f} s", "0.3 s"
    yield "`profile`, the slowest recorded", f"{max(map(max, seconds.values())):.2f} s", "3 s"
    began = time.process_time()
    pto_ls.profile(folder / LONGEST_FUNCTION)
    yield (
        "`profile`, 1,602 lines, with chosen arguments",
        f"{time.process_time() - began:.2f} s",
        "3 s",
    )
