"""The table of handlers. A module declares its own with `@handles`; `main` registers them all."""

from collections.abc import Callable
from typing import Any, TypeVar

H = TypeVar("H", bound=Callable[..., Any])
ROUTES: dict[str, tuple[Callable[..., Any], Any]] = {}


def handles(method: str, options: Any = None) -> Callable[[H], H]:
    """The handler takes the session, by the name `ls`, and the parameters."""

    def record(handler: H) -> H:
        ROUTES[method] = handler, options
        return handler

    return record
