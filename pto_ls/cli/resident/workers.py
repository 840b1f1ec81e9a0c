"""The processes that a server forks. Each answers one call at a time, for as long as calls come.

A worker that has compiled a few kernels is about twice as fast as a new one: its pages are its own,
and it has read most of the types and statements before. What it remembers is what `--check` does
from one file to the next, and changes no result.
"""

import gc
import os
import resource
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from pto_ls.cli.resident import protocol
from pto_ls.cli.resident.call import Host, answer

_IDLE_SECONDS = 60.0
_MOST_KIB = 256 * 1024  # a worker that has grown beyond this ends after its call
_CALL, _CONFIRMED, _IDLE = b"c", b"y", b"i"


class Workers:
    """A server's side. It has a channel to each worker, which ends the worker when it is closed."""

    def __init__(self, host: Host, after_fork: Callable[[], None]) -> None:
        self._host, self._after_fork = host, after_fork
        self._busy: list[socket.socket] = []
        self._idle: list[socket.socket] = []  # the one that was used last is the warmest

    def hand_over(self, connection: socket.socket, is_current: Callable[[], bool]) -> bool:
        """A worker waits for `is_current` only when it has its result, so the two overlap."""
        self._hear_workers()
        channel = self._idle.pop() if self._idle else self._fork(connection)
        self._busy.append(channel)
        with suppress(ConnectionError):  # it has just ended, and so the client runs cold
            socket.send_fds(channel, [_CALL], [connection.fileno()])
            if not is_current():
                return False
            channel.send(_CONFIRMED)
        return True

    def _hear_workers(self) -> None:
        for channels in (self._busy, self._idle):
            for channel in list(channels):
                try:
                    message = channel.recv(1, socket.MSG_DONTWAIT)
                except BlockingIOError:
                    continue
                except ConnectionError:
                    message = b""
                channels.remove(channel)
                if message == _IDLE:
                    self._idle.append(channel)
                else:
                    channel.close()

    def _fork(self, connection: socket.socket) -> socket.socket:
        ours, theirs = socket.socketpair()
        if os.fork() == 0:
            try:
                for inherited in (ours, connection, *self._busy):
                    inherited.close()
                self._after_fork()
                _work(theirs, self._host)
            finally:  # after any failure the client runs cold, and so meets it itself
                os._exit(0)
        theirs.close()
        return ours


def _work(channel: socket.socket, host: Host) -> None:
    while True:
        channel.settimeout(_IDLE_SECONDS)
        if not (descriptors := socket.recv_fds(channel, 1, 1)[1]):
            return
        # A server that is outdated, killed or stuck confirms nothing.
        channel.settimeout(protocol.PATIENCE)
        is_confirmed = cache(lambda: channel.recv(1) == _CONFIRMED)
        with socket.socket(fileno=descriptors[0]) as connection:
            answer(connection, host, is_confirmed)
        if not is_confirmed() or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _MOST_KIB:
            return
        channel.send(_IDLE)
        gc.collect(generation=0)  # the kernel's IR, while nobody waits
