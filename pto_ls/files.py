"""Reads and writes the user's files."""

import codecs
import errno
import os
import re
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TextIO

from compiler.diagnostics import CompileError, Diagnostic, Span
from compiler.emit.bytecode.wire import MAGIC
from compiler.frontend.limits import MOST_BYTES, too_large
from pto_ls.flags import UsageError
from pto_ls.saving import ChangedMeanwhileError, save, write_all

STANDARD_STREAM = "-"
# A comment or a string may hold a NUL, so a match that starts at one takes the rest of its line.
_NUL_IN_CODE = rb'(?://|").*|(\0)'
_MOST_LINKS = 40  # that Linux follows in one path
# Python keeps each byte of a name that is not UTF-8 as a lone surrogate.
_STRAY_BYTES = {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)}


class Source(NamedTuple):
    text: str
    has_bom: bool = False
    is_bytecode: bool = False  # then `text` is not what the file holds, and must not replace it

    def encoded(self) -> bytes:
        return self.text.encode("utf-8-sig" if self.has_bom else "utf-8")


def shown_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


def legible(text: str) -> str:
    r"""Valid Unicode, in which a byte of a file name that is not UTF-8 reads like `\xff`."""
    return text.translate(_STRAY_BYTES)


def read(path: str) -> Source:
    return decode(read_bytes(path))


def read_bytes(path: str) -> bytes:
    """Reads at most one byte past the limit, so that a huge file is refused unread."""
    try:
        if path == STANDARD_STREAM:
            return sys.stdin.buffer.read(MOST_BYTES + 1)
        with open(path, "rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise cannot_read(shown_name(path), error) from None


def cannot_read(path: str | Path, error: OSError) -> UsageError:
    return UsageError(f"cannot read {path}: {error.strerror}")


def decode(data: bytes) -> Source:
    """Raises `CompileError` for what is too large, or is neither text nor bytecode."""
    if len(data) > MOST_BYTES:
        raise CompileError([too_large()])
    if data.startswith(MAGIC):
        from compiler.emit.bytecode.reader import decode_module

        return Source(decode_module(data), is_bytecode=True)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf_8(error.object, error.start, "cannot be read") from None
    # UTF-16 with no byte order mark can pass for UTF-8, but not for a kernel.
    for found in re.finditer(_NUL_IN_CODE, data) if "\0" in text else ():
        if found[1]:
            raise _not_utf_8(data, found.start(), "is as in UTF-16")
    return Source(text, data.startswith(codecs.BOM_UTF8))


def _not_utf_8(data: bytes, offset: int, problem: str) -> CompileError:
    line = data.count(b"\n", 0, offset) + 1
    message = (
        f"the file is not UTF-8: byte 0x{data[offset]:02X} on line {line} {problem}; "
        "save it as UTF-8"
    )
    return CompileError([Diagnostic("not-utf-8", message, Span(0, 0))])


def cannot_rewrite(path: str) -> str:
    return f"{path} is bytecode, which is never rewritten; `pto-ls opt` prints it as text"


def protect_inputs(inputs: Iterable[str], outputs: Iterable[str]) -> None:
    """Refuses an output that is one of the inputs, under any name or as a redirected stream."""
    sources = {_identity(path, sys.stdin): path for path in inputs}
    for path in outputs:
        if (identity := _identity(path, sys.stdout)) and identity in sources:
            output = "standard output" if path == STANDARD_STREAM else path
            raise UsageError(
                f"writing to {output} would overwrite the input {shown_name(sources[identity])}; "
                "name another place for the output"
            )


def would_collide(first: str, second: str) -> bool:
    """Whether two outputs are one file, which need not exist yet. A stream can take both."""
    if first == STANDARD_STREAM or not is_saved(first):
        return False
    identity = _identity(first, sys.stdout)
    return os.path.realpath(first) == os.path.realpath(second) or (
        identity is not None and identity == _identity(second, sys.stdout)
    )


def is_saved(path: str) -> bool:
    """Whether the path names a regular file, or one that is yet to be made."""
    return os.path.isfile(path) or (bool(os.path.basename(path)) and not os.path.exists(path))


def _identity(path: str, stream: TextIO) -> tuple[int, int] | None:
    """What tells a regular file from every other. A terminal or a pipe has no content to lose."""
    try:
        status = os.stat(stream.fileno() if path == STANDARD_STREAM else path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def write_text(path: str, text: str) -> None:
    """A string in the source may hold bytes that are not UTF-8; they are written as they came."""
    write(path, text.encode("utf-8", "surrogateescape"))


def write(path: str, data: bytes, *, based_on: bytes | None = None) -> None:
    """A file is written whole or not at all, and with `based_on` only if it still holds that."""
    if path == STANDARD_STREAM:  # a failure is reported like that of any `print`
        sys.stdout.flush()
        write_all(sys.stdout.buffer, data)
        sys.stdout.buffer.flush()
        return
    try:
        if based_on is None and (descriptor := _descriptor(path)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif is_saved(path):
            save(Path(path), data, based_on=based_on)
        else:  # a device or a pipe, or a folder, which the system refuses
            with open(path, "wb") as stream:
                stream.write(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    except ChangedMeanwhileError:
        raise UsageError(f"{path} has changed since it was read, so it is left as it is") from None


def _descriptor(path: str) -> int | None:
    """The open file that a name like `/dev/stdout` stands for. Opened anew, it would not append."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if re.fullmatch("[0-9]{1,9}", name) and (
            os.path.realpath(folder) == os.path.realpath("/dev/fd")
        ):
            return int(name)
        if not os.path.islink(path):
            return None
        path = os.path.join(folder, os.readlink(path))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
