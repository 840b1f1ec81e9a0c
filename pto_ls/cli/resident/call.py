"""One call of the launcher, in a worker that takes the caller's place for so long.

Only a plain compilation of a file is done here. To leave anything else to a cold run, it is enough
to raise an exception or return before the client has said `WRITE`.
"""

import io
import marshal
import os
import signal
import socket
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache, partial
from typing import NamedTuple, NoReturn, TextIO

from compiler.emit.device import DeviceCode
from compiler.pipeline import backends
from pto_ls import files
from pto_ls.analysis.lints import Linter
from pto_ls.cli import arguments
from pto_ls.cli.compile import compile_parser, print_notes
from pto_ls.cli.formats.text import terminal_width, wants_colour
from pto_ls.cli.main import run_guarded
from pto_ls.cli.one_input import translated
from pto_ls.cli.resident import protocol
from pto_ls.cli.resident.cache import CachedResult, CallResult
from pto_ls.flags import ParsedFlags

_SECONDS_BETWEEN_BEATS = 0.1
_parser = cache(compile_parser)


class Host(NamedTuple):
    """The server that a call has come to."""

    surroundings: str  # of the callers that it serves
    digest: str  # of the code that it has loaded


def answer(connection: socket.socket, host: Host, is_current: Callable[[], bool]) -> None:
    """`is_current` says whether the loaded code is still that on disk."""
    protocol.peer_of(connection)
    with _heartbeat(connection), _in_callers_place(connection, host.surroundings) as words:
        status = _compile(connection, words, host.digest, is_current)
    if status is not None:
        connection.sendall(protocol.DONE + bytes([status]))


def _compile(
    connection: socket.socket, words: list[str], digest: str, is_current: Callable[[], bool]
) -> int | None:
    """Gives the exit status, or None if nothing was written."""
    own, flags = read_arguments(words)
    if not _is_plain(own, flags):
        return None
    files.protect_inputs([own.input], [own.output])
    content = files.read_bytes(own.input)
    display = wants_colour(sys.stderr), terminal_width()
    program = digest, protocol.interpreter_variables()
    with CachedResult(content, program, own.input, flags.settings, flags.notes, display) as cached:
        known = cached.load()
        result = known or compile_in_memory(own.input, content, flags)
        if "[internal-error]" in result.messages:
            sys.exit()  # it may be for want of memory, and may have left this worker unsound
        if not is_current():
            return None
        if not known:
            cached.store(result)
    connection.sendall(protocol.READY)
    if connection.recv(1) != protocol.WRITE:
        return None
    sys.argv[1:] = ["compile", *words]
    return run_guarded(partial(_write, result, own.output))


@contextmanager
def _heartbeat(connection: socket.socket) -> Iterator[None]:
    """Shows the client that we are not stuck. Once the client is gone, a beat ends the worker."""

    def beat(*_: object) -> None:
        try:
            with suppress(BlockingIOError):  # the client is suspended
                connection.send(protocol.WORKING, socket.MSG_DONTWAIT)
        except OSError:
            signal.setitimer(signal.ITIMER_REAL, 0)
            sys.exit()

    beat()
    signal.signal(signal.SIGALRM, beat)
    signal.setitimer(signal.ITIMER_REAL, _SECONDS_BETWEEN_BEATS, _SECONDS_BETWEEN_BEATS)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


@contextmanager
def _in_callers_place(connection: socket.socket, served: str) -> Iterator[list[str]]:
    """Adopts the caller's streams, folder, environment and umask, and gives its arguments."""
    size, descriptors, _, _ = socket.recv_fds(connection, 4, 4)
    with connection.makefile("rb") as stream:
        request: protocol.Request = marshal.loads(stream.read(int.from_bytes(size)))
    surroundings, words, environment, umask = request
    if surroundings.decode() != served:
        sys.exit()  # the names of two servers have collided
    *streams, folder = descriptors
    for number, descriptor in zip(range(3), streams, strict=True):
        os.dup2(descriptor, number)
    sys.stdout, sys.stderr = _reopened(sys.stdout), _reopened(sys.stderr)
    os.fchdir(folder)
    for descriptor in descriptors:
        os.close(descriptor)
    for name in os.environb.keys() - environment.keys():
        del os.environb[name]
    os.environb.update(environment.items() - os.environb.items())
    os.umask(umask)
    yield list(map(os.fsdecode, words))
    # Whoever reads the caller's streams waits until we have closed them too.
    with open(os.devnull, "r+b") as nothing:
        for number in range(3):
            os.dup2(nothing.fileno(), number)
    sys.stdout.flush()  # what could not be written must not reach the next caller
    sys.stderr.flush()
    os.chdir("/")


def _reopened(stream: TextIO) -> TextIO:
    """A stream remembers what kind of file it was opened on."""
    return open(stream.fileno(), "w", encoding=stream.encoding, errors=stream.errors, closefd=False)


def read_arguments(words: list[str]) -> tuple[Namespace, ParsedFlags]:
    with redirect_stdout(io.StringIO()):  # `--help` prints and exits
        return arguments.parse(_parser(), words)


def _is_plain(own: Namespace, flags: ParsedFlags) -> bool:
    """Whether the call reads one regular file, writes one output, and is the same each time."""

    def is_same_for_caller(path: str) -> bool:
        return not os.path.realpath(path).startswith("/proc/")  # as `/dev/fd/3` is not

    if own.version or own.validate or {"timing", "seam_file"} & flags.settings.keys():
        return False
    return (
        own.input != files.STANDARD_STREAM
        and os.path.isfile(own.input)
        and is_same_for_caller(own.input)
        and (
            own.output in (files.STANDARD_STREAM, os.devnull)
            or (files.is_saved(own.output) and is_same_for_caller(own.output))
        )
    )


class _NoToolchain:
    """Ends a call that needs Bisheng, which is then neither run here nor cached."""

    @property
    def cann_version(self) -> NoReturn:
        sys.exit()

    def build(self, code: DeviceCode) -> NoReturn:
        sys.exit()


class _RecordedErrors(io.StringIO):
    """Stands in for standard error, so that messages have the colours that they would have."""

    def isatty(self) -> bool:
        return os.isatty(2)


def compile_in_memory(path: str, content: bytes, flags: ParsedFlags) -> CallResult:
    work = partial(backends.compile_module, toolchain=_NoToolchain())
    with redirect_stderr(_RecordedErrors()) as messages:
        print_notes(flags)
        output = translated(path, content, flags.settings, work, Linter())
    return CallResult(messages.getvalue(), output)


def _write(result: CallResult, target: str) -> int:
    print(result.messages, end="", file=sys.stderr, flush=True)
    if result.output is None:
        return 1
    files.write_text(target, result.output)
    return 0
