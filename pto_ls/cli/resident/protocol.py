"""How the launcher and a resident process find each other, and what they say."""

import _socket
import os
import sys

FOLDER = "resident"  # in the cache; it holds NAME.socket and NAME.lock for each server
PATIENCE = 5.0  # seconds of silence after which the other side counts as stuck
SURROUNDINGS = "PTO_LS_SURROUNDINGS"  # the variable that tells a server whom it serves

# After the request, each message is one byte.
WORKING = b"."  # from the call, several times a second
READY = b"?"  # from the call, which has its result
WRITE = b"!"  # from the client, which can no longer run cold
DONE = b"="  # from the call; the next byte is the exit status

# The server's surroundings, the arguments of `compile`, the environment, and the umask.
Request = tuple[bytes, list[bytes], dict[bytes, bytes], int]


def python_command(root: str, module: str, *flags: str) -> list[str]:
    """Runs `main` of a module in `pto_ls.cli`. `root` holds that package, however it got there.

    `-P` keeps the working folder off the path.
    """
    start = (
        "import sys; sys.path.append(sys.argv.pop(1)); "
        f"from pto_ls.cli.{module} import main; sys.exit(main())"
    )
    return [sys.executable, "-P", *flags, "-c", start, root]


def interpreter_variables() -> list[tuple[bytes, bytes]]:
    """The part of the environment that Python reads as it starts."""
    prefixes = b"PYTHON", b"LANG", b"LC_", b"LD_", b"HOME"
    return sorted(each for each in os.environb.items() if each[0].startswith(prefixes))


def address(folder: int, name: str) -> str:
    """A socket's path may have only 107 bytes, so it goes through the folder's descriptor."""
    return f"/proc/self/fd/{folder}/{name}.socket"


def peer_of(connection: _socket.socket) -> int:
    """The process at the other end, or 0 if it has no id here. It must be this user's."""
    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    process, user, _ = memoryview(credentials).cast("I")
    if user != os.geteuid():
        raise PermissionError("the peer is another user")
    return process
