"""The simulator's speed, and how many instructions our VPTO executes beside that of ptoas."""

import gzip
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pto_ls
from compiler.dialect.registry import lookup
from compiler.frontend.document import Document
from compiler.pipeline.driver import compile_program
from pto_ls.analysis.checks.reading import options_from
from pto_ls.flags import parse_flags


def _instructions(text: str, vectors: Path) -> int:
    """Runs the recorded launches, checks their numbers, and counts the VPTO ops executed."""
    from scoring.vectors import run_case

    program, counts = pto_ls.parse(text, arch="a5"), []

    def launch(kernel: str, arguments: list[object], blocks: int) -> None:
        executed = pto_ls.run(program, kernel, *arguments, blocks=blocks).counts
        counts.extend(n for name, n in executed.items() if lookup(name).level == "vpto")

    for case in json.loads((vectors / "cases.json").read_text())["cases"]:
        run_case(case, np.load(vectors / "data.npz"), launch)
    return sum(counts)


def _source(folder: Path, vectors: Path) -> tuple[str, str, list[str]]:
    """The name, text and flags of the kernel that these vectors are for."""
    recorded = json.loads((vectors / "cases.json").read_text())
    name = recorded["source"]
    return name, (folder / "corpus" / name).read_text(), recorded["flags"]


def _ratio(folder: Path, group: str) -> str:
    """Over the kernels for which both compilers' output gives the expected numbers."""
    from scoring.product import Mismatch

    rows = map(json.loads, (folder / "expected/vpto.jsonl").read_text().splitlines())
    outputs = {
        row["file"]: row["reference"]
        for row in rows
        if row.get("reference", "").startswith("reference/vpto/")
    }
    pairs = []
    for vectors in sorted((folder / "vectors" / group).iterdir()):
        name, text, flags = _source(folder, vectors)
        options = options_from(parse_flags([*flags, "--emit-vpto"]).settings)
        ours = compile_program(Document(text, options.chip).programs[0], options).text
        if ours and name in outputs:
            theirs = gzip.decompress((folder / outputs[name]).read_bytes()).decode()
            try:
                pairs.append((_instructions(ours, vectors), _instructions(theirs, vectors)))
            except (Mismatch, pto_ls.CompileError):
                continue
    our_sum, their_sum = map(sum, zip(*pairs, strict=True))
    return f"{our_sum / their_sum:.2f}× ({our_sum:,} to {their_sum:,}, {len(pairs)} files)"


def measure(folder: Path) -> Iterator[tuple[str, str, str]]:
    sys.path.append(str(folder))
    for name in ("softmax", "qk_matmul"):
        vectors, began = folder / "vectors/model" / name, time.perf_counter()
        _instructions(_source(folder, vectors)[1], vectors)
        yield f"parsing and simulating Qwen3 {name}", f"{time.perf_counter() - began:.2f} s", "2 s"
    for group, target in (("tile", "1.1×"), ("vmi", "1.15×")):
        yield f"instructions executed against ptoas, {group} kernels", _ratio(folder, group), target
