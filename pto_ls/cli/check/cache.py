"""Remembers each file's findings, by its content, its options and the version of pto-ls.

There is one entry for each path, so the cache does not grow as files change. It may be deleted at
any time, and a cache that cannot be read or written only costs time.
"""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import compiler
import pto_ls
from pto_ls.cli.formats.findings import Finding
from pto_ls.version import VERSION


def _folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("PTO_LS_CACHE") or Path(base, "pto-ls"))


@cache
def _build() -> str:
    """A checkout changes without a new version number."""
    newest = max(
        (
            os.stat(os.path.join(folder, name)).st_mtime_ns
            for package in (compiler, pto_ls)
            for folder, _, names in os.walk(package.__path__[0])
            for name in names
            if name.endswith(".py")
        ),
        default=0,
    )
    return f"{VERSION} {newest}"


class Entry:
    def __init__(self, path: str, content: bytes, options: object) -> None:
        self._file = _folder() / hashlib.sha256(os.fsencode(os.path.abspath(path))).hexdigest()
        self._key = hashlib.sha256(ascii((_build(), path, options)).encode() + content).hexdigest()

    def load(self) -> list[Finding] | None:
        with suppress(OSError, ValueError):
            key, _, body = self._file.read_text("ascii").partition("\n")
            if key == self._key:
                findings: list[Finding] = json.loads(body)
                return findings
        return None

    def store(self, findings: list[Finding]) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text(f"{self._key}\n{json.dumps(findings)}", "ascii")
