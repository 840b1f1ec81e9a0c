"""Markdown in which the user's text stays text."""

import re
from collections.abc import Iterable


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def code(value: object) -> str:
    text = " ".join(str(value).split())
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}pto\n{text}\n{fence}"


def plain(text: str) -> str:
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def facts(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{label}:** {text}" for label, text in rows if text)


def sections(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
