"""Starts and stops resident processes. A server holds the lock on its file as long as it lives."""

import fcntl
import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

from pto_ls.cli.resident import protocol
from pto_ls.folders import open_private_folder


def start(root: str, folder: int, name: str, surroundings: bytes) -> None:
    """Starts the server of this name unless it is on its way, and does not wait for it."""
    lock = os.open(f"{name}.lock", os.O_RDWR | os.O_CREAT, 0o600, dir_fd=folder)
    if _take(lock):
        command = protocol.python_command(root, "resident.server")
        subprocess.Popen(
            [*command, str(folder), str(lock), name],
            env={**os.environ, protocol.SURROUNDINGS: surroundings.decode()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            pass_fds=(folder, lock),
            start_new_session=True,
        )
    os.close(lock)


def kill(server: int) -> None:
    """Its idle workers end with it. Calls that are under way finish, or run cold."""
    if server:
        os.kill(server, signal.SIGKILL)


def stop_all() -> int:
    """Stops the servers that use this cache, and says how many there were."""
    folder = open_private_folder(protocol.FOLDER)
    try:
        names = [name for name in os.listdir(folder) if name.endswith(".lock")]
        return sum(_stop(folder, name.removesuffix(".lock")) for name in names)
    finally:
        os.close(folder)


def remove_files(folder: int, name: str) -> None:
    for suffix in ("socket", "lock"):
        with suppress(FileNotFoundError):
            os.unlink(f"{name}.{suffix}", dir_fd=folder)


def _stop(folder: int, name: str) -> bool:
    try:
        lock = os.open(f"{name}.lock", os.O_RDWR, dir_fd=folder)
    except FileNotFoundError:
        return False
    was_running = not _take(lock)
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(protocol.PATIENCE)
        connection.connect(protocol.address(folder, name))
        kill(protocol.peer_of(connection))
    remove_files(folder, name)  # a server that is still loading ends when it sees this
    deadline = time.monotonic() + 6 * protocol.PATIENCE
    while not _take(lock) and time.monotonic() < deadline:
        time.sleep(0.02)
    os.close(lock)
    return was_running


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
