"""Finds, reads and writes the user's files."""

import codecs
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from compiler.diagnostics import CompileError, Diagnostic, Span
from compiler.emit.bytecode.wire import MAGIC
from compiler.frontend.limits import MOST_BYTES, too_large
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

STANDARD_STREAM = "-"


class Source(NamedTuple):
    text: str
    has_bom: bool = False
    is_bytecode: bool = False  # then `text` is not what the file holds, and must not replace it

    def encoded(self) -> bytes:
        return self.text.encode("utf-8-sig" if self.has_bom else "utf-8")


def read_bytes(path: str) -> bytes:
    """At most one byte past the limit, so that a huge file is refused without being read."""
    if path == STANDARD_STREAM:
        return sys.stdin.buffer.read(MOST_BYTES + 1)
    try:
        with open(path, "rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def decode(data: bytes) -> Source:
    """Raises `CompileError` for what is too large, or is neither text nor bytecode."""
    if len(data) > MOST_BYTES:
        raise CompileError([too_large()])
    if data.startswith(MAGIC):
        from compiler.emit.bytecode.reader import decode_module

        return Source(decode_module(data), is_bytecode=True)
    try:
        return Source(data.decode("utf-8-sig"), data.startswith(codecs.BOM_UTF8))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = (
            f"the file is not UTF-8: byte 0x{error.object[error.start]:02X} on line {line} cannot "
            "be read; save it as UTF-8"
        )
        raise CompileError([Diagnostic("not-utf-8", message, Span(0, 0))]) from None


def cannot_rewrite(path: str) -> str:
    return f"{path} is bytecode, which is never rewritten; `pto-ls opt` prints it as text"


def write(path: str, data: bytes) -> None:
    """All or nothing. A file keeps its permissions, and a link keeps pointing to it."""
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        target = Path(path)
        if target.is_file():
            _replace(target.resolve(), data)
        else:  # a new file, or a device or pipe
            target.write_bytes(data)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".pto-ls-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.chmod(name, target.stat().st_mode)
        os.replace(name, target)
    finally:
        Path(name).unlink(missing_ok=True)


_Ignores = Sequence[tuple[Path, "GitIgnoreSpec"]]


def kernels_in(folder: Path) -> Iterator[Path]:
    """The `.pto` files below a folder, sorted, but for hidden folders and what git ignores."""
    place = folder.resolve()
    top = next((above for above in (place, *place.parents) if (above / ".git").exists()), place)
    inherited = [
        rules for above in place.parents if above.is_relative_to(top) for rules in _ignores(above)
    ]
    if _is_ignored(place, True, inherited):  # the user named it, and so wants it all the same
        inherited = []
    return _walk(folder, place, inherited)


def _walk(shown: Path, place: Path, outer: _Ignores) -> Iterator[Path]:
    ignores = [*_ignores(place), *outer]
    try:
        entries = sorted(os.scandir(place), key=lambda entry: entry.name)
    except OSError as error:
        raise UsageError(f"cannot read {shown}: {error.strerror}") from None
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        is_wanted = (
            entry.name[0] != "." if is_folder else entry.name.endswith(".pto") and entry.is_file()
        )
        if is_wanted and not _is_ignored(place / entry.name, is_folder, ignores):
            if is_folder:
                yield from _walk(shown / entry.name, place / entry.name, ignores)
            else:
                yield shown / entry.name


def _ignores(folder: Path) -> _Ignores:
    if not (rules := folder / ".gitignore").is_file():
        return []
    from pathspec import GitIgnoreSpec

    lines = os.fsdecode(rules.read_bytes()).splitlines()
    # As in git, a pattern that makes no sense matches nothing.
    return [(folder, GitIgnoreSpec.from_lines(filter(is_pattern, lines)))]


def is_pattern(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _is_ignored(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    """The nearest `.gitignore` that speaks of the path decides."""
    verdicts = (
        rules.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        for folder, rules in ignores
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)
