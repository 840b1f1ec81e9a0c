"""The table of handlers. A module declares its own with `@handles`; `main` registers them all."""

from collections.abc import Callable
from typing import TypeVar

from pygls.exceptions import JsonRpcInvalidParams

H = TypeVar("H", bound=Callable[..., object])
T = TypeVar("T")
ROUTES: dict[str, tuple[Callable[..., object], object]] = {}
COMMANDS: dict[str, Callable[..., object]] = {}


def handles(method: str, options: object = None) -> Callable[[H], H]:
    """The handler takes the session, by the name `ls`, and the parameters."""

    def record(handler: H) -> H:
        ROUTES[method] = handler, options
        return handler

    return record


def executes(command: str) -> Callable[[H], H]:
    """As `handles`, for a command of `workspace/executeCommand`, which takes its arguments."""

    def record(handler: H) -> H:
        COMMANDS[command] = handler
        return handler

    return record


def given(params: object, name: str, kind: type[T]) -> T:
    """A parameter of one of our own requests, which pygls does not check."""
    if not isinstance(value := getattr(params, name, None), kind):
        raise JsonRpcInvalidParams(f"`{name}` must be given, as {kind.__name__}")
    return value


def optional(params: object, name: str, kind: type[T]) -> T | None:
    """A parameter that may be left out."""
    return None if getattr(params, name, None) is None else given(params, name, kind)
