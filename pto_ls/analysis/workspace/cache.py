"""Remembers each file's report, by its content, its options and the version of pto-ls.

There is one entry for each path, so the cache does not grow as files change. It may be deleted at
any time, and a cache that cannot be read or written only costs time. Findings quote the source,
so only the owner may read them.
"""

import hashlib
import json
import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import compiler
import pto_ls
from pto_ls.analysis.workspace.records import FileReport
from pto_ls.configuration import Layer, settings_of
from pto_ls.folders import OPEN_TO_OTHERS, cache_folder
from pto_ls.version import VERSION

_ENTRY_NAME = re.compile("[0-9a-f]{64}")


def make_private() -> None:
    """Closes a cache that others can read, such as release 0.1.0 left."""
    folder = Path(cache_folder())
    with suppress(OSError):
        mode = folder.stat().st_mode
        if os.name != "posix" or not mode & OPEN_TO_OTHERS:
            return
        names = os.listdir(folder)
        entries = [folder / name for name in names if _ENTRY_NAME.fullmatch(name)]
        for entry in entries:
            with suppress(OSError):  # it may be another user's
                if stat.S_ISREG(entry.lstat().st_mode):
                    entry.chmod(0o600)
        # `PTO_LS_CACHE` may name a folder that serves others too, such as `/tmp`.
        if len(entries) == len(names) and not mode & stat.S_ISVTX:
            folder.chmod(0o700)


@cache
def _build() -> bytes:
    """A digest of pto-ls's own source.

    A checkout changes with no new version number, and the copy in an editor's extension must share
    entries with the one on the `PATH`.
    """
    digest = hashlib.sha256(VERSION.encode())
    for package in (compiler, pto_ls):
        for folder, folders, names in os.walk(package.__path__[0]):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith(".py")):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    digest.update(file.read())
    return digest.digest()


class Entry:
    """Whoever names the file, in whatever way, finds the entry if the settings come to the same."""

    def __init__(self, path: str, content: bytes, layers: Sequence[Layer], stage: str) -> None:
        options = ascii((sorted(settings_of(layers).items()), stage)).encode()
        self._path = path
        self._file = (
            Path(cache_folder()) / hashlib.sha256(os.fsencode(os.path.abspath(path))).hexdigest()
        )
        self._key = hashlib.sha256(_build() + options + content).hexdigest()

    def load(self) -> FileReport | None:
        with suppress(OSError, ValueError):
            key, _, body = self._file.read_text("ascii").partition("\n")
            if key == self._key:
                report: FileReport = json.loads(body)
                for finding in report["findings"]:
                    finding["path"] = self._path
                return report
        return None

    def store(self, report: FileReport) -> None:
        """A failure of pto-ls is not kept, since it may have been for want of memory."""
        if any(finding["code"] == "internal-error" for finding in report["findings"]):
            return
        with suppress(OSError):
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._file.unlink(missing_ok=True)  # only a new file takes the mode
            with open(self._file, "xb", opener=partial(os.open, mode=0o600)) as file:
                file.write(f"{self._key}\n{json.dumps(report)}".encode())
