"""Reads and writes the user's files."""

import codecs
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from compiler.diagnostics import CompileError, Diagnostic, Span
from compiler.emit.bytecode.wire import MAGIC
from compiler.frontend.limits import MOST_BYTES, too_large
from pto_ls.flags import UsageError

STANDARD_STREAM = "-"


class Source(NamedTuple):
    text: str
    has_bom: bool = False
    is_bytecode: bool = False  # then `text` is not what the file holds, and must not replace it

    def encoded(self) -> bytes:
        return self.text.encode("utf-8-sig" if self.has_bom else "utf-8")


def shown_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


def read(path: str) -> Source:
    return decode(read_bytes(path))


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


def write_text(path: str, text: str) -> None:
    """A string in the source may hold bytes that are not UTF-8; they are written as they came."""
    write(path, text.encode("utf-8", "surrogateescape"))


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
    target.open("ab").close()  # replacing it would get round its being read-only
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".pto-ls-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.chmod(name, target.stat().st_mode)
        os.replace(name, target)
    finally:
        Path(name).unlink(missing_ok=True)
