"""`--check` and `compile`, each as a new process."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import LONGEST_FUNCTION, MOST_FUNCTIONS, TYPICAL, cost_of

_MODEL = re.compile("samples/(Qwen|Deepseek)")
_AS_PYPTO = ("compile", "--enable-insert-sync", "--pto-level=level3")
_TO_VPTO = ("compile", "--pto-arch=a5", "--pto-backend=vpto", "--emit-vpto")
_VERIFY = ("--check", "--no-cache", "--stage=verify")


def measure(folder: Path) -> Iterator[tuple[str, str, str]]:
    samples = folder / "corpus/samples"
    rows = map(json.loads, (folder / "expected/emitc.jsonl").read_text().splitlines())
    accepted = {row["file"] for row in rows if "cpp" in row}
    models = [folder / "corpus" / name for name in sorted(accepted) if _MODEL.match(name)]
    softmax, all_models = (
        samples / "Qwen3DecodeA5/kernels/softmax.pto",
        f"{len(models)} model kernels",
    )
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PTO_LS_CACHE"] = cache
        for what, target, runs, arguments in [
            ("`--check --stage=verify`, 101 lines", 0.6, 5, [*_VERIFY, folder / TYPICAL]),
            (f"`--check --stage=verify`, {all_models}", 15, 1, [*_VERIFY, *models]),
            (f"`--check`, {all_models}", 11, 1, ["--check", *models]),
            ("the same, with nothing changed", 2, 3, ["--check", *models]),
            ("`compile` to C++, 101 lines", 0.3, 5, [*_AS_PYPTO, folder / TYPICAL]),
            ("`compile` to C++, 1,602 lines", 3, 3, [*_AS_PYPTO, folder / LONGEST_FUNCTION]),
            ("`compile` to VPTO, Qwen3 softmax", 1, 5, [*_TO_VPTO, *_AS_PYPTO[1:], softmax]),
            ("`compile` to VPTO, 251 conversions", 12, 1, [*_TO_VPTO, folder / MOST_FUNCTIONS]),
        ]:
            yield what, f"{cost_of(*arguments, runs=runs).seconds:.2f} s", f"{target} s"
