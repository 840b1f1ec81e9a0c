"""The launcher. Python runs it without `site`, and every import here delays every kernel."""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys
from zlib import crc32

from pto_ls.cli.resident import protocol
from pto_ls.folders import open_private_folder
from pto_ls.version import VERSION

_PRIVILEGES = (b"Uid", b"Gid", b"Groups", b"CapEff", b"NoNewPrivs", b"Seccomp", b"Cpus_allowed")
_INTERRUPTED = 130


def main() -> None:
    root, words = sys.path[-1], sys.argv[1:]
    _anchor_python_path()
    _signal.signal(_signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if os.environ.get("PTO_LS_RESIDENT") != "0" and (status := _ask(root, words)) is not None:
            os._exit(status)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except OSError:
        pass
    os.execv(sys.executable, [*protocol.python_command(root, "main"), "compile", *words])


def _anchor_python_path() -> None:
    """A server works in no folder. An empty entry, as `A:$UNSET` leaves, would name the current."""
    if path := os.environ.get("PYTHONPATH"):
        entries = filter(None, path.split(os.pathsep))
        os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries))


def _surroundings(root: str) -> bytes:
    """What a running process cannot take over from its caller. Each value has its own server."""

    def about_process(name: str) -> list[bytes]:
        if not os.path.exists(path := f"/proc/self/{name}"):
            return []
        with open(path, "rb") as file:
            return file.readlines()

    facts = (
        (VERSION, sys.executable, root, os.uname().nodename, os.stat("/").st_ino, os.nice(0)),
        protocol.interpreter_variables(),
        [os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "user")],
        [line for line in about_process("status") if line.startswith(_PRIVILEGES)],
        about_process("limits"),
        about_process("cgroup"),
    )
    return ascii(facts).encode()


def _ask(root: str, words: list[str]) -> int | None:
    """The exit status. With None or an `OSError`, nothing was written, and nothing will be."""
    if None in (sys.stdin, sys.stdout, sys.stderr):  # the caller has closed it
        return None
    surroundings = _surroundings(root)
    folder, name = open_private_folder(protocol.FOLDER), f"{crc32(surroundings):08x}"
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(protocol.PATIENCE)
        try:
            connection.connect(protocol.address(folder, name))
        except (FileNotFoundError, ConnectionRefusedError):
            from pto_ls.cli.resident.control import start

            start(root, folder, name, surroundings)
            return None
        server = protocol.peer_of(connection)
        try:
            _send_request(connection, surroundings, words)
            message = connection.recv(1)
        except TimeoutError:  # the next call starts another
            from pto_ls.cli.resident.control import kill

            kill(server)
            return None
        while message == protocol.WORKING:
            message = connection.recv(1)
        if message != protocol.READY:
            return None
        connection.send(protocol.WRITE)
        return _await_status(connection)
    finally:
        connection.close()


def _send_request(connection: _socket.socket, surroundings: bytes, words: list[str]) -> None:
    umask = os.umask(0o077)
    os.umask(umask)
    request = marshal.dumps((surroundings, [*map(os.fsencode, words)], dict(os.environb), umask))
    descriptors = (0, 1, 2, os.open(".", os.O_PATH))
    rights = b"".join(each.to_bytes(4, sys.byteorder) for each in descriptors)
    connection.sendmsg(
        [len(request).to_bytes(4)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)]
    )
    connection.sendall(request)


def _await_status(connection: _socket.socket) -> int:
    """Some output may be out, so a failure from here on cannot be mended by a cold run."""
    connection.settimeout(None)  # the reader of our output may take any time
    try:
        while (message := connection.recv(1)) == protocol.WORKING:
            pass
        if message == protocol.DONE:
            return connection.recv(1)[0]
    except OSError:
        pass
    print("pto-ls: error: the resident process was killed as it wrote the output", file=sys.stderr)
    return 1
