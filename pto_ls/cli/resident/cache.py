"""Remembers what a compilation printed and wrote. It may be deleted at any time.

The first byte of a key chooses one of 256 shelves, and a shelf that is full loses the entries that
were used least lately. So the size is bounded, and no call lists the whole cache.
"""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pto_ls.folders import open_private_folder

SHELF_BYTES = 512 * 1024
_BLOCK_BYTES = 4096  # what a file takes beyond its size, at most


class CallResult(NamedTuple):
    messages: str  # for standard error
    output: str | None  # None if the kernel was refused


class CachedResult:
    def __init__(self, content: bytes, *circumstances: object) -> None:
        """`circumstances` is all that the result depends on besides the file's content."""
        self._key = hashlib.sha256(f"{circumstances!a}\n".encode() + content).hexdigest()
        self._shelf = self._key[:2]
        self._path = f"{self._shelf}/{self._key}"
        self._folder: int | None = None
        with suppress(OSError):  # a cache that cannot be used only costs time
            self._folder = open_private_folder("compiled")
        self._opener = partial(os.open, mode=0o600, dir_fd=self._folder)

    def __enter__(self) -> "CachedResult":
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder is not None:
            os.close(self._folder)

    def load(self) -> CallResult | None:
        """An entry that is damaged, or half written, fails zlib's checksum."""
        if self._folder is not None:
            with suppress(OSError, zlib.error), open(self._path, "rb", opener=self._opener) as file:
                os.utime(file.fileno())
                return CallResult(*json.loads(zlib.decompress(file.read())))
        return None

    def store(self, result: CallResult) -> None:
        data = zlib.compress(json.dumps(result).encode(), 1)
        room = SHELF_BYTES - len(data) - _BLOCK_BYTES
        if self._folder is None or room < 0:
            return
        with suppress(OSError):
            with suppress(FileExistsError):
                os.mkdir(self._shelf, 0o700, dir_fd=self._folder)
            self._trim_shelf(room)
            with open(self._path, "wb", opener=self._opener) as file:
                file.write(data)

    def _trim_shelf(self, room: int) -> None:
        shelf = self._opener(self._shelf, os.O_RDONLY)
        try:
            for entry in sorted(os.scandir(shelf), key=lambda each: -each.stat().st_mtime_ns):
                room -= entry.stat().st_size + _BLOCK_BYTES
                if room < 0:
                    os.unlink(entry.name, dir_fd=shelf)
        finally:
            os.close(shelf)
