"""How often `--check` and `run` agree on model kernels with one planted mistake, and how many of
the kernels themselves are proved."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random

import pto_ls
from compiler.frontend.document import Document
from compiler.pipeline.driver import compile_program
from compiler.pipeline.options import Options
from compiler.simulator.machine.cores import Settings
from pto_ls.analysis.views.insights import Totals, of_kind
from pto_ls.analysis.views.recorder import Recorder
from pto_ls.api.arguments import choose_arguments
from pto_ls.api.calls import launch

_SAMPLE, _MUTANTS_EACH, _SEED = 60, 5, 0
_STEP_LIMIT = 20_000  # a longer run is left out
_ABOUT_DATA = {"not-finite", "backend-dependent"}
# For each kind of mistake, what it replaces, and by what.
_MISTAKES: dict[str, tuple[str, Callable[[re.Match[str]], str]]] = {
    "a pair of flags is dropped": (
        r".*pto\.set_flag(\[.*\]).*\n((?:.*\n)*?).*pto\.wait_flag\1.*\n",
        lambda m: m[2],
    ),
    "a set is dropped": (r".*pto\.set_flag\[.*\n", lambda m: ""),
    "a wait is dropped": (r".*pto\.wait_flag\[.*\n", lambda m: ""),
    "a barrier is dropped": (r".*pto\.barrier <PIPE_(V|MTE.)>.*\n", lambda m: ""),
    "a tile op is dropped": (r".*pto\.t(load|mov|extract|expands|cvt) .*\n", lambda m: ""),
    "a queue op is dropped": (r".*pto\.t(push|pop|free)\(.*\n", lambda m: ""),
    "a number is doubled": (
        r"(constant )([1-9]\d*)( : index)",
        lambda m: f"{m[1]}{2 * int(m[2])}{m[3]}",
    ),
    "a number is halved": (
        r"(constant )([1-9]\d+)( : index)",
        lambda m: f"{m[1]}{int(m[2]) // 2}{m[3]}",
    ),
    "an address is moved": (
        r"(constant )(\d+)( : i64)",
        lambda m: f"{m[1]}{int(m[2]) + 1024}{m[3]}",
    ),
}
# What only `--check` knows: a run goes through with these, and gives other numbers than were meant.
_ONLY_CHECKED = {"unread-result", "stored-twice", "live-data-overwritten", "store-window"}


def _mutant(text: str, random: Random) -> tuple[str, str]:
    places = {kind: list(re.finditer(pattern, text)) for kind, (pattern, _) in _MISTAKES.items()}
    kind = random.choice([kind for kind, found in places.items() if found])
    place = random.choice(places[kind])
    return kind, text[: place.start()] + _MISTAKES[kind][1](place) + text[place.end() :]


def _model_kernels(folder: Path) -> list[Path]:
    samples = folder / "corpus/samples"
    return sorted([*samples.glob("Qwen*/**/*.pto"), *samples.glob("Deepseek*/**/*.pto")])


def _faults(findings: Iterable[pto_ls.Finding]) -> set[str]:
    return {each.code for each in findings if each.severity in ("error", "warning")}


def _run(text: str) -> set[str]:
    program = pto_ls.parse(text)
    try:
        kernel = program.kernel(None)
        arguments = choose_arguments(kernel)
        found = launch(program, kernel, arguments, Settings(arguments.blocks, _STEP_LIMIT), True)
    except pto_ls.CompileError as error:
        return _faults(error.diagnostics) - _ABOUT_DATA
    return _faults(found) - _ABOUT_DATA


def _is_proved(path: Path) -> bool:
    options, recorder = Options(level="level3", sync="insert"), Recorder()
    compile_program(Document(path.read_text()).programs[0], options, [recorder])
    totals = [each.fact.summary for each in of_kind(recorder.insights, Totals)]
    return any("proved free" in each for each in totals) and "not proved" not in "".join(totals)


def outcomes(folder: Path, sample: int = _SAMPLE) -> Iterator[tuple[str, str, set[str], set[str]]]:
    """For each mutant that compiles and runs: its kind, its text, and what each tool reports."""
    random = Random(_SEED)
    for path in random.sample(_model_kernels(folder), sample):
        try:
            text = pto_ls.compile(path.read_text(), level="level3", sync="insert", output="pto-ir")
        except pto_ls.CompileError:
            continue
        if _faults(pto_ls.check(text)) or _run(text):
            continue
        for kind, mutant in (_mutant(text, random) for _ in range(_MUTANTS_EACH)):
            found = pto_ls.check(mutant, level="level3", sync="manual")
            if all(each.severity != "error" for each in found):
                yield kind, mutant, _faults(found), _run(mutant)


def measure(folder: Path) -> Iterator[tuple[str, str, str]]:
    counts: Counter[tuple[bool, bool]] = Counter()
    for _, _, checked, ran in outcomes(folder):
        if "step-limit" not in ran:
            counts[bool(checked if ran else checked - _ONLY_CHECKED), bool(ran)] += 1
    agreed, total = counts[True, True] + counts[False, False], counts.total()
    detail = f"{counts[True, True]} found by both, {counts[False, True]} only by `run`"
    yield "Mutants on which `--check` and `run` agree", f"{agreed} of {total}; {detail}", "95%"
    kernels = _model_kernels(folder)
    proved = sum(map(_is_proved, kernels))
    yield "Model kernels that are proved", f"{proved} of {len(kernels)}", "80%"
