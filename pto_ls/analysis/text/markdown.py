"""Markdown in which the user's text stays text."""

import re
from collections.abc import Iterable

_MARKUP = re.compile(
    r"^(?P<fence>`{3,})\w*\n(?P<block>(?s:.*?))\n(?P=fence)$"
    r"|(?P<ticks>`+)(?!`)(?P<code>.*?[^`\n])(?P=ticks)(?!`)"
    r"|\\(?P<mark>[^\w\s]|_)|\*\*",
    re.MULTILINE,
)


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


def without_markup(markdown: str) -> str:
    """The text that the functions above have marked up, for an editor that cannot render it."""

    def content(found: re.Match[str]) -> str:
        return found["block"] or (found["code"] or found["mark"] or "").strip()

    return _MARKUP.sub(content, markdown)
