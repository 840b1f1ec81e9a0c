"""Modelled cycles of the A3 model kernels with our flags, against those with the flags of ptoas."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import pto_ls

_SLOWER = 1.01


class Timed(NamedTuple):
    name: str
    ratio: float  # of our cycles to theirs
    they_race: bool


def timed(folder: Path, pattern: str = "*") -> Iterator[Timed]:
    references = folder / "reference/synced"
    for reference in sorted(references.glob(f"samples/*A3/**/{pattern}.pto.gz")):
        name = reference.relative_to(references).with_suffix("")
        theirs = gzip.decompress(reference.read_bytes()).decode()
        # ptoas drops the names that mark the block's number, and both must get the same launch.
        source = (folder / "corpus" / name).read_text().replace("%__pypto_spmd_", "%spmd_")
        ours = pto_ls.compile(source, level="level3", sync="insert", output="pto-ir")
        cycles = [pto_ls.profile(text, sync="manual").profile.cycles for text in (ours, theirs)]
        ratio = cycles[0] / cycles[1] if cycles[1] else 1
        found = pto_ls.check(theirs, level="level3", sync="manual") if ratio > _SLOWER else []
        yield Timed(str(name), ratio, any(each.code == "sync-race" for each in found))


def measure(folder: Path) -> Iterator[tuple[str, str, str]]:
    kernels = list(timed(folder))
    mean = geometric_mean(each.ratio for each in kernels)
    what = f"Modelled cycles with our flags over those with ptoas's, {len(kernels)} A3 kernels"
    yield what, f"{mean:.3f} (geometric mean)", ""
    slower = [each.name for each in kernels if each.ratio > _SLOWER and not each.they_race]
    yield "Of those, more than 1% slower where ptoas leaves no race", str(len(slower)), "0"
