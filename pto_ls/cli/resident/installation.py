"""Tells when the code on disk is no longer the code that a resident process has loaded."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator

import compiler
import pto_ls

Stamp = tuple[int, int, int, int]


def stamps(paths: Iterable[str]) -> list[Stamp]:
    return [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, paths)]


def _own_folders() -> Iterator[tuple[str, list[str]]]:
    for package in (compiler, pto_ls):
        for folder, folders, names in os.walk(package.__path__[0]):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            yield folder, sorted(names)


def own_files() -> list[str]:
    return [
        os.path.join(folder, name)
        for folder, names in _own_folders()
        for name in names
        if name.endswith((".py", ".json", ".lark", ".hpp", ".so"))
    ]


class Installation:
    """pto-ls, Python, and the libraries that are loaded, as they are now."""

    def __init__(self) -> None:
        others = {*sys.stdlib_module_names, "compiler", "pto_ls"}
        libraries = [
            path
            for name, module in sorted(sys.modules.items())
            if name.partition(".")[0] not in others and (path := getattr(module, "__file__", None))
        ]
        files = [sys.executable, *own_files(), *libraries]
        # A folder's stamp shows a new file, such as a pass.
        self._paths = [*files, *(folder for folder, _ in _own_folders())]
        self._stamps = stamps(self._paths)
        self.digest = hashlib.sha256(
            ascii([*zip(files, self._stamps, strict=False)]).encode()
        ).hexdigest()

    def is_current(self) -> bool:
        try:
            return stamps(self._paths) == self._stamps
        except OSError:
            return False
