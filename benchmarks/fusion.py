"""Modelled cycles with `--enable-op-fusion` against those without it. No device is used.

    python benchmarks/fusion.py [--sample N] [--validate] FILE...

The files are kernels for A5. Those that have no vector work, or that the VPTO back end refuses, are
left out. Both versions are timed as VPTO, by the same model, on the arguments that `run` chooses.
"""

import argparse
import random
import re
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import pto_ls
from compiler.chip import Pipe
from compiler.dialect.ir import Op, functions
from compiler.pipeline import backends, vpto
from compiler.pipeline.driver import compile_program
from compiler.pipeline.manager import Compilation
from compiler.pipeline.options import Options
from compiler.profiler.launch import profile_kernel
from compiler.simulator.comparison.results import Tolerance
from compiler.simulator.comparison.versions import Verdict, Version, judge, run_pair
from compiler.simulator.machine.cores import Settings
from pto_ls.api.arguments import Arguments, choose_arguments
from pto_ls.api.profiling import integers_and_contents
from pto_ls.api.program import Kernel

_STEP_LIMIT = 20_000  # a longer run is left undecided
_PLACED_TILE = re.compile(r"pto\.alloc_tile addr")


class Cycles(NamedTuple):
    vector: float  # for which the vector pipe is busy
    whole: float  # of a block, with its transfers and waits


def lowered(kernel: Kernel, options: Options) -> Version | None:
    found: list[Op] = []

    def lower(module: Op, compilation: Compilation) -> str:
        backends.run_shared_passes(module, compilation)
        compilation.run(vpto.passes(options), module)
        found.extend(functions(module))
        return ""

    if compile_program(kernel.part, options, work=lower).text is None:
        return None
    names = {part.attr("sym_name") for part in kernel.parts}
    parts = [function for function in found if function.attr("sym_name") in names]
    return Version("fused" if options.op_fusion else "unfused", parts, kernel.arch, races=True)


def modelled(version: Version, arguments: Arguments) -> Cycles:
    given = integers_and_contents(arguments)
    profile = profile_kernel(version.parts, version.arch, given, arguments.blocks, "vpto")
    busy = max((use.busy for use in profile.pipes if use.lane.pipe is Pipe.V), default=0)
    return Cycles(busy, profile.block_cycles)


def compared(plain: Version, fused: Version, arguments: Arguments) -> tuple[Verdict, str]:
    """The same bits, and no race or missing barrier that the unfused kernel does not have."""
    settings = Settings(arguments.blocks, step_limit=_STEP_LIMIT)
    before, after = run_pair(plain, fused, arguments.values, settings)
    if before.fault:
        return Verdict.UNDECIDED, before.fault.code
    known = {finding.code for finding in before.findings}
    if new := [finding.message for finding in after.findings if finding.code not in known]:
        return Verdict.DIFFERENT, new[0]
    verdict, summary, *_ = judge(before, after, Tolerance())
    return verdict, "" if verdict is Verdict.SAME else summary


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--sample", type=int, metavar="N", help="take so many of the files")
    parser.add_argument("--validate", action="store_true", help="also compare the results")
    given = parser.parse_args()
    files = random.Random(0).sample(given.files, given.sample) if given.sample else given.files
    gains, is_wrong = list[Cycles](), False
    for path in files:
        text = path.read_text()
        level = "level3" if _PLACED_TILE.search(text) else "level2"
        options = Options("a5", level, "vpto", "insert", "vpto")
        program = pto_ls.parse(text, "a5")
        kernel = program.kernel(program.entries[0])
        plain, arguments = lowered(kernel, options), choose_arguments(kernel)
        if not plain or not (before := modelled(plain, arguments)).vector:
            continue
        fused = lowered(kernel, replace(options, op_fusion=True))
        assert fused, f"{path} compiles only without fusion"
        after = modelled(fused, arguments)
        ratios = (old / max(new, 1) for old, new in zip(before, after, strict=True))
        gains.append(gain := Cycles(*ratios))
        verdicts = compared(plain, fused, arguments) if given.validate else ()
        is_wrong |= Verdict.DIFFERENT in verdicts
        figures = f"{before.vector:9.0f} {after.vector:9.0f} {gain.vector:5.2f} {gain.whole:5.2f}"
        print(figures, path, *verdicts, flush=True)
    if gains:
        vector, whole = map(geometric_mean, zip(*gains, strict=True))
        print(f"{len(gains)} kernels, modelled: {vector:.2f} times fewer vector cycles,", end=" ")
        print(f"{whole:.2f} times fewer in all")
    return int(is_wrong)


if __name__ == "__main__":
    raise SystemExit(main())
