"""Ties a function that one file declares to the file that defines it.

Kernels are compiled one by one, so nothing says which files end up in one binary, and a workspace
may hold several builds of the same functions. A declaration therefore means the nearest
definitions: those in or below its own folder, or else in or below the folder above, and so on.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pto_ls.analysis.workspace.records import FunctionRecord, ReportedFinding
from pto_ls.files import legible

MISMATCH = "signature-mismatch"


class FunctionIndex:
    """All its paths are absolute."""

    def __init__(self) -> None:
        self._functions: dict[Path, Sequence[FunctionRecord]] = {}
        self._declarers: dict[str, set[Path]] = defaultdict(set)
        self._definers: dict[tuple[str, Path], set[Path]] = defaultdict(set)  # by name and folder

    def update(self, path: Path, functions: Sequence[FunctionRecord]) -> set[Path]:
        """Takes a file's functions, and gives the other files whose findings may change."""
        former, self._functions[path] = self._functions.get(path, ()), functions
        old, new = ({(f["name"], f["has_body"]) for f in each} for each in (former, functions))
        for name, has_body in old ^ new:
            for members in self._sets_for(path, name, has_body):
                members ^= {path}
        changed = () if former == functions else old | new
        return {other for name, has_body in changed if has_body for other in self._declarers[name]}

    def _sets_for(self, path: Path, name: str, has_body: bool) -> list[set[Path]]:
        if has_body:
            return [self._definers[name, folder] for folder in path.parents]
        return [self._declarers[name]]

    def _nearest_definers(self, path: Path, name: str) -> set[Path]:
        below = (self._definers.get((name, folder)) for folder in path.parents)
        return next(filter(None, below), set())

    def definitions(self, path: Path, name: str) -> list[tuple[Path, FunctionRecord]]:
        """What a declaration of `name` in that file means."""
        return [
            (definer, function)
            for definer in sorted(self._nearest_definers(path, name))
            for function in self._functions[definer]
            if function["name"] == name
        ]

    def sharers(self, path: Path, name: str, has_body: bool) -> set[Path]:
        """The other files in which `name` is the same function as in that file."""
        definers = {path} if has_body else self._nearest_definers(path, name)
        declarers = {
            other
            for other in self._declarers[name]
            if self._nearest_definers(other, name) & definers or not definers
        }
        return (definers | declarers) - {path}

    def mismatches(self, path: Path) -> Iterator[ReportedFinding]:
        """A finding for each of the file's declarations that none of its definitions fits."""
        for declared in self._functions.get(path, ()):
            found = self.definitions(path, declared["name"]) if declared["is_checked"] else []
            if found and all(other["signature"] != declared["signature"] for _, other in found):
                yield _mismatch(path, declared, *found[0])


def _mismatch(
    path: Path, declared: FunctionRecord, definer: Path, defined: FunctionRecord
) -> ReportedFinding:
    where = legible(Path(os.path.relpath(definer, path.parent)).as_posix())
    return {
        "path": str(path),
        "severity": "warning",
        "code": MISMATCH,
        "line": declared["line"],
        "column": declared["column"],
        "end_line": declared["end_line"],
        "end_column": declared["end_column"],
        "message": (
            f"`@{declared['name']}` is declared as {declared['signature']}, but "
            f"{where}:{defined['line']} defines it as {defined['signature']}"
        ),
        "source_line": declared["source_line"],
        "related": [],
        "fixes": [],
        "origin": declared["origin"],
    }
