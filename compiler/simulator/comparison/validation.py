"""Holds a compilation to its source: both are run, and must give the same results.

The IR is run where the shared passes end, and where the VPTO passes do. Only if that shows a
difference is the kernel compiled again, to run what each pass made of it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from compiler.diagnostics import CompileError, Diagnostic, errors
from compiler.dialect.ir import Op, functions
from compiler.frontend.document import Program
from compiler.pipeline import backends, sync, vpto
from compiler.pipeline.driver import compile_program
from compiler.pipeline.manager import SEAM, Compilation, Observer
from compiler.pipeline.options import Options
from compiler.simulator.comparison.divergence import find_divergence
from compiler.simulator.comparison.versions import (
    Judgement,
    Run,
    Values,
    Verdict,
    Version,
    judge,
    run_version,
)
from compiler.simulator.machine.cores import Settings
from compiler.syntax.printer import print_op


class Validated(NamedTuple):
    verdict: Verdict
    summary: str
    culprit: str | None = None  # the first pass that changed the results
    finding: Diagnostic | None = None  # unless they are the same


class _Snapshot(NamedTuple):
    made_by: str
    module: Op
    is_ordered: bool  # a pass has promised that its pipes do not race


class _Snapshots(Observer):
    """Copies the IR after each pass that changes it, or only at the ends of the pipelines."""

    def __init__(self, after_each_pass: bool) -> None:
        self.after_each_pass = after_each_pass
        self.taken: list[_Snapshot] = []
        self.is_for_vpto = False
        self._last_pass, self._text, self._is_ordered = "", "", False

    def after(self, name: str, module: Op, compilation: Compilation) -> None:
        self._last_pass = name
        self._is_ordered |= name in sync.PASSES
        if self.after_each_pass and (
            (text := print_op(module)) != self._text or name in sync.PASSES
        ):
            self._text = text
            self._take(module)

    def reached(self, stage: str, module: Op, compilation: Compilation) -> None:
        if stage != SEAM:
            self._text = print_op(module) if self.after_each_pass else ""
        elif not self.after_each_pass:
            self._take(module)

    def run_passes(self, module: Op, compilation: Compilation) -> str:
        chosen = backends.run_shared_passes(module, compilation)
        self.is_for_vpto = "emitc" not in chosen.values()
        if self.is_for_vpto and compilation.options.output != "pto-ir":
            compilation.run(vpto.passes(compilation.options), module)
            if not self.after_each_pass:
                self._take(module)
        return ""

    def _take(self, module: Op) -> None:
        self.taken.append(_Snapshot(self._last_pass, module.clone(), self._is_ordered))


class Validator:
    """Compiles a program, which raises `CompileError` if it is refused, and checks its kernels."""

    def __init__(self, program: Program, options: Options) -> None:
        self._program, self._options = program, options
        self._ends = self._compile(after_each_pass=False)

    def _compile(self, after_each_pass: bool) -> _Snapshots:
        snapshots = _Snapshots(after_each_pass)
        compiled = compile_program(
            self._program, self._options, [snapshots], work=snapshots.run_passes
        )
        if compiled.text is None:
            raise CompileError(errors(compiled.diagnostics))
        return snapshots

    def check(self, source: Version, values: Values, settings: Settings) -> Validated:
        settings = replace(settings, backend="vpto" if self._ends.is_for_vpto else "emitc")
        expected = run_version(source._replace(races=False), values, settings)
        itself = judge(expected, expected)
        if itself.verdict is not Verdict.SAME:
            return _undecided(expected, itself.summary)
        for end in self._ends.taken:
            _, judgement = _trial(expected, end)
            if judgement.verdict is Verdict.UNDECIDED:
                return _undecided(expected, judgement.summary)
            if judgement.verdict is Verdict.DIFFERENT:
                return self._blame(expected)
        return Validated(Verdict.SAME, judgement.summary)

    def _blame(self, expected: Run) -> Validated:
        """Half-lowered IR may not run. A fault counts only if no later pass mends it."""
        suspects: list[tuple[str, Run | None, Judgement]] = []
        for name, run, judgement in self._trials(expected):
            if judgement.verdict is Verdict.SAME:
                suspects.clear()
                continue
            suspects.append((name, run, judgement))
            if judgement.verdict is Verdict.DIFFERENT and run and not run.fault:
                break
        first = next(n for n, each in enumerate(suspects) if each[2].verdict is Verdict.DIFFERENT)
        name, run, judgement = suspects[first]
        unseen = ", ".join(f"`{each}`" for each, _, _ in suspects[:first])
        culprit = f"`{name}`" + (f" (or {unseen}, whose IR cannot be run)" if unseen else "")
        summary = f"the pass {culprit} changes the results: {judgement.summary}"
        fault = run and (run.fault or _race(run))
        place = fault or (run and find_divergence(expected, run, judgement)[1])
        span = place.span if place else expected.version.parts[0].origin.span
        return Validated(Verdict.DIFFERENT, summary, name, Diagnostic("miscompiled", summary, span))

    def _trials(self, expected: Run) -> Iterator[tuple[str, Run | None, Judgement]]:
        for snapshot in self._compile(after_each_pass=True).taken:
            yield snapshot.made_by, *_trial(expected, snapshot)


def _trial(expected: Run, snapshot: _Snapshot) -> tuple[Run | None, Judgement]:
    source = expected.version
    names = dict.fromkeys(part.attr("sym_name") for part in source.parts)
    parts = [f for name in names for f in functions(snapshot.module) if f.attr("sym_name") == name]
    made = Version(f"the IR after `{snapshot.made_by}`", parts, source.arch, snapshot.is_ordered)
    if not parts:
        return None, Judgement(Verdict.UNDECIDED, f"{made.name} does not have this function")
    try:
        run = run_version(made, expected.values, expected.settings)
    except CompileError as error:
        why = error.diagnostics[0].message
        return None, Judgement(Verdict.UNDECIDED, f"{made.name} cannot be launched: {why}")
    judgement = judge(expected, run)
    # The simulator computes in program order, so a missing flag never shows in the numbers.
    if judgement.verdict is Verdict.SAME and (race := _race(run)):
        return run, Judgement(Verdict.DIFFERENT, f"{made.name} races: {race.message}")
    return run, judgement


def _race(run: Run) -> Diagnostic | None:
    return next((found for found in run.findings if found.code == "sync-race"), None)


def _undecided(expected: Run, reason: str) -> Validated:
    function = expected.version.parts[0]
    summary = f"cannot validate `@{function.attr('sym_name')}`: {reason}"
    span = expected.fault.span if expected.fault else function.origin.span
    return Validated(Verdict.UNDECIDED, summary, None, Diagnostic("not-validated", summary, span))
