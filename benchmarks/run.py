"""Runs the benchmarks, and prints a Markdown table: `make benchmarks CORPUS=FOLDER`.

FOLDER is the conformance folder, which holds the real kernels. Without it, only the benchmarks on
generated input run. Names after FOLDER choose some of the groups.
"""

import sys
from pathlib import Path

import commands
import editor
import flags
import growth
import kernels
import launcher
import mutants
import profiler
import scaling

GROUPS = {
    "commands": commands.measure,
    "editor": editor.measure,
    "growth": lambda _: growth.measure(),
    "kernels": kernels.measure,
    "launcher": launcher.measure,
    "mutants": mutants.measure,
    "flags": flags.measure,
    "profiler": profiler.measure,
    "scaling": lambda _: scaling.measure(),
}

if __name__ == "__main__":
    corpus = Path(sys.argv[1]).resolve() if sys.argv[1:] else None
    print("| What | Measured | Target |\n|---|---|---|")
    for group in sys.argv[2:] or (GROUPS if corpus else ["growth", "scaling"]):
        for row in GROUPS[group](corpus):
            print(f"| {' | '.join(row)} |", flush=True)
