"""The resident process: it loads the compiler once, and hands each call to one of its workers.

It compiles no user's file itself, so no call can crash or block it.
"""

import gc
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from pkgutil import get_data, walk_packages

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
    "pto_ls.cli.resident",
)


def main() -> None:
    folder, lock, name = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system then reaps the workers
    collect_garbage_rarely()
    server = ResidentServer(folder, lock, name, os.environ[protocol.SURROUNDINGS])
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
    gc.freeze()  # a collection in a worker would copy every page that it visits


class ResidentServer:
    def __init__(self, folder: int, lock: int, name: str, surroundings: str) -> None:
        self._folder, self._lock, self._name = folder, lock, name
        self._surroundings = surroundings

    def is_wanted(self) -> bool:
        """Whether our lock file is still in place. Deleting it, or the cache, stops the server."""
        try:
            named = os.stat(f"{self._name}.lock", dir_fd=self._folder)
        except OSError:
            return False
        return os.path.samestat(named, os.fstat(self._lock))

    def serve(self, installation: Installation) -> None:
        from pto_ls.cli.resident.call import Host
        from pto_ls.cli.resident.workers import Workers

        listener = self._listen()

        def close_own_files() -> None:
            listener.close()
            os.close(self._folder)
            os.close(self._lock)

        def is_current() -> bool:
            return self.is_wanted() and installation.is_current()

        workers = Workers(Host(self._surroundings, installation.digest), close_own_files)
        last_call = time.monotonic()
        while time.monotonic() - last_call < IDLE_SECONDS:
            try:
                connection, _ = listener.accept()
            except TimeoutError:
                if not is_current():
                    return
                continue
            with connection:
                last_call = time.monotonic()
                if not workers.hand_over(connection, is_current):
                    return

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
