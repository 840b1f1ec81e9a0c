"""The protocol's messages: their framing, and the checking of what a request gives."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from threading import Lock
from typing import BinaryIO, TypeVar, overload

T = TypeVar("T")
Json = dict[str, object]
_MOST_BYTES, _MOST_HEADER_BYTES = 1 << 24, 1024
_KINDS: dict[type, str] = {
    bool: "true or false",
    int: "an integer",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class FramingError(Exception):
    """The input is not this protocol, so nothing after it can be read."""


class RequestError(Exception):
    """A request cannot be met; the text is for the user."""


class Arguments:
    """An object in a request. A null counts as left out."""

    def __init__(self, given: object, name: str = "arguments") -> None:
        if not isinstance(given, dict | None):
            raise RequestError(f"`{name}` must be an object")
        self.given: Mapping[str, object] = given or {}

    @overload
    def get(self, name: str, kind: type[T]) -> T | None: ...
    @overload
    def get(self, name: str, kind: type[T], default: T) -> T: ...
    def get(self, name: str, kind: type[T], default: T | None = None) -> T | None:
        value = self.given.get(name)
        if value is None:
            return default
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            raise RequestError(f"`{name}` must be {_KINDS[kind]}, not {json.dumps(value):.60}")
        return value

    def need(self, name: str, kind: type[T]) -> T:
        if (value := self.get(name, kind)) is None:
            raise RequestError(f"`{name}` must be given, as {_KINDS[kind]}")
        return value


class Connection:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._numbers = count(1)
        self._lock = Lock()  # the kernel's thread sends events too

    def requests(self) -> Iterator[Json]:
        """Until the input ends."""
        while (length := self._content_length()) is not None:
            content = self._incoming.read(length)
            if len(content) < length:
                return
            try:
                message = json.loads(content)
            except (ValueError, RecursionError) as error:
                raise FramingError(f"a message is not JSON: {error}") from None
            match message:
                case {"type": "request", "seq": int(), "command": str()}:
                    yield message
                case {"type": "response" | "event"}:
                    pass
                case _:
                    raise FramingError("a message is no request with a `seq` and a `command`")

    def respond(self, request: Json, body: Json | None) -> None:
        self._answer(request, success=True, **({} if body is None else {"body": body}))

    def refuse(self, request: Json, problem: str, *, shows_user: bool) -> None:
        # The text goes in as a variable, since braces in a format would name some.
        error = {"id": 1, "format": "{problem}", "variables": {"problem": problem}}
        body = {"error": error | {"showUser": shows_user}}
        self._answer(request, success=False, message=problem, body=body)

    def event(self, name: str, /, **body: object) -> None:
        self._send({"type": "event", "event": name, "body": body})

    def _answer(self, request: Json, **rest: object) -> None:
        head = {"type": "response", "request_seq": request["seq"], "command": request["command"]}
        self._send(head | rest)

    def _send(self, message: Json) -> None:
        with self._lock, suppress(BrokenPipeError):  # the client is gone, and its input ends next
            content = json.dumps({"seq": next(self._numbers), **message}).encode()
            self._outgoing.write(b"Content-Length: %d\r\n\r\n%b" % (len(content), content))
            self._outgoing.flush()

    def _content_length(self) -> int | None:
        stated = b""
        while (line := self._incoming.readline(_MOST_HEADER_BYTES)).strip():
            name, _, value = line.partition(b":")
            stated = value.strip() if name.lower() == b"content-length" else stated
        if not line:
            return None
        if not stated.isdigit() or int(stated) > _MOST_BYTES:
            raise FramingError(f"a message needs a `Content-Length` of at most {_MOST_BYTES:,}")
        return int(stated)
