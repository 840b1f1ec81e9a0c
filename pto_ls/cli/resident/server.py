"""The resident process: it loads the compiler once, and forks for each call.

It compiles no user's file itself, so no call can leave anything behind for the next.
"""

import gc
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from pkgutil import get_data, walk_packages
from typing import NoReturn

from pto_ls.cli.resident import protocol
from pto_ls.cli.resident.control import remove_files
from pto_ls.cli.resident.installation import Installation, own_files, stamps
from pto_ls.process import collect_garbage_rarely

IDLE_SECONDS = 300.0
_SECONDS_BETWEEN_CHECKS = 1.0
_WARM_UP_ROUNDS = 3  # Python specializes the code that it has run a few times
_PRELOADED = (
    "compiler.analysis",
    "compiler.dialect",
    "compiler.emit",
    "compiler.pipeline",
    "compiler.templates",
    "pto_ls.analysis.fixes",
    "pto_ls.analysis.lints",
)


def main() -> None:
    folder, lock, name = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system then reaps the calls
    collect_garbage_rarely()
    server = ResidentServer(folder, lock, name)
    try:
        before = stamps(own_files())
        _load_compiler()
        installation = Installation()
        if stamps(own_files()) == before and server.is_wanted():
            server.serve(installation)
    finally:
        if server.is_wanted():
            remove_files(folder, name)
    os._exit(0)  # the lock then lasts exactly as long as the process


def _load_compiler() -> None:
    """Imports all that `compile` can need, and then fills the caches of formats and patterns."""
    from compiler.dialect.registry import all_ops
    from compiler.syntax.formats import forms_of
    from pto_ls.cli.resident.call import compile_in_memory, read_arguments

    for name in _PRELOADED:
        for module in walk_packages(import_module(name).__path__, f"{name}."):
            import_module(module.name)
    for spec in all_ops().values():
        forms_of(spec)
    sample = get_data("pto_ls.cli.resident", "warm_up.pto") or b""
    flags = read_arguments(["--pto-level=level3", "--enable-insert-sync"])[1]
    for _ in range(_WARM_UP_ROUNDS):
        compile_in_memory("warm_up.pto", sample, flags)
    gc.collect()
    gc.freeze()  # a collection in a call would copy every page that it visits


class ResidentServer:
    def __init__(self, folder: int, lock: int, name: str) -> None:
        self._folder, self._lock, self._name = folder, lock, name

    def is_wanted(self) -> bool:
        """Whether our lock file is still in place. Deleting it, or the cache, stops the server."""
        try:
            named = os.stat(f"{self._name}.lock", dir_fd=self._folder)
        except OSError:
            return False
        return os.path.samestat(named, os.fstat(self._lock))

    def serve(self, installation: Installation) -> None:
        listener = self._listen()
        last_call = time.monotonic()
        while time.monotonic() - last_call < IDLE_SECONDS:
            reader, writer = os.pipe()
            with suppress(TimeoutError), listener.accept()[0] as connection:
                last_call = time.monotonic()
                if os.fork() == 0:
                    self._become_call(connection, installation.digest, reader, listener, writer)
            # A call waits for this verdict only when it has its result, so the two overlap.
            if not (self.is_wanted() and installation.is_current()):
                return
            os.write(writer, b"y")
            os.close(reader)
            os.close(writer)

    def _become_call(
        self,
        connection: socket.socket,
        digest: str,
        verdict: int,
        listener: socket.socket,
        writer: int,
    ) -> NoReturn:
        try:
            from pto_ls.cli.resident.call import answer

            listener.close()
            for descriptor in (self._folder, self._lock, writer):
                os.close(descriptor)
            answer(connection, digest, lambda: _is_confirmed(verdict))
        finally:  # after any failure the client runs cold, and so meets it itself
            os._exit(0)

    def _listen(self) -> socket.socket:
        address = protocol.address(self._folder, self._name)
        with suppress(FileNotFoundError):  # a server that was killed has left it
            os.unlink(address)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(address)
        os.chmod(address, 0o600)
        listener.listen(socket.SOMAXCONN)
        listener.settimeout(_SECONDS_BETWEEN_CHECKS)
        return listener


def _is_confirmed(verdict: int) -> bool:
    """A server that is outdated, killed or stuck writes nothing."""
    has_answered = select.select([verdict], [], [], protocol.PATIENCE)[0]
    return bool(has_answered and os.read(verdict, 1))
