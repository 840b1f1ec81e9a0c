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
        self._folders = [folder for folder, _ in _own_folders()]
        self._folder_stamps = stamps(self._folders)
        self._own_files = own_files()
        self._files = [sys.executable, *self._own_files, *libraries]
        self._stamps = stamps(self._files)
        self.digest = hashlib.sha256(ascii((self._files, self._stamps)).encode()).hexdigest()

    def is_current(self) -> bool:
        try:
            return stamps(self._files) == self._stamps and not self._has_new_file()
        except OSError:
            return False

    def _has_new_file(self) -> bool:
        """A folder's stamp shows a new declaration, but also a new `__pycache__`."""
        now = stamps(self._folders)
        if now != self._folder_stamps and own_files() != self._own_files:
            return True
        self._folder_stamps = now
        return False
