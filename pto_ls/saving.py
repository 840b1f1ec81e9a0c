"""Saves a regular file whole or not at all, and changes nothing about it but its content."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


class ChangedMeanwhileError(Exception):
    """The file no longer holds what the new content was made from."""


def save(path: Path, data: bytes, *, based_on: bytes | None = None) -> None:
    """Writes a file, through any link. With `based_on`, it must still hold those bytes."""
    target = Path(os.path.realpath(path))
    if based_on is None and not target.exists():
        with _draft_beside(target, 0o666) as draft:
            draft.write_bytes(data)
            draft.replace(target)
        return
    os.close(os.open(target, os.O_WRONLY))  # a rename would get round its being read-only
    if os.access(target.parent, os.W_OK):
        with _draft_beside(target, 0o600) as draft:
            if _can_stand_in(draft.stat(), target.stat()):
                shutil.copystat(target, draft)
                draft.write_bytes(data)
                if based_on is not None:
                    _require_unchanged(target.read_bytes(), based_on, data)
                draft.replace(target)
                return
    _overwrite(target, data, based_on)


def write_all(file: BinaryIO, data: bytes) -> None:
    """An unbuffered file may take only a part, and reports a full disk only at the next call."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]


@contextmanager
def _draft_beside(target: Path, mode: int) -> Iterator[Path]:
    """An empty file that can be renamed to the target, and is removed if it is not."""
    draft = target.parent / f".pto-ls-{os.urandom(8).hex()}"
    try:
        open(draft, "xb", opener=partial(os.open, mode=mode)).close()
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _can_stand_in(draft: os.stat_result, target: os.stat_result) -> bool:
    """A rename would cut the target's hard links, and give it the draft's owner and group."""
    fields = ("st_nlink", "st_uid", "st_gid", "st_dev")
    return all(getattr(draft, field) == getattr(target, field) for field in fields)


def _overwrite(target: Path, data: bytes, based_on: bytes | None) -> None:
    """Writes in place. After a failure the old content is put back, which takes no new room."""
    with open(target, "r+b", buffering=0) as file:

        def fill(content: bytes) -> None:
            file.seek(0)
            write_all(file, content)
            file.truncate()

        old = file.readall()
        if based_on is not None:
            _require_unchanged(old, based_on, data)
        try:
            fill(data)
        except BaseException:
            with suppress(OSError):  # it stops where the first write stopped
                fill(old)
            raise


def _require_unchanged(current: bytes, based_on: bytes, data: bytes) -> None:
    """A file with two names may have been given the new content under the other one."""
    if current not in (based_on, data):
        raise ChangedMeanwhileError
