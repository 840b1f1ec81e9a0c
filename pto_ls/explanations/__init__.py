"""A page for each diagnostic code: a summary, the reasons, and examples that tests run.

The fence of an example may go on with `fixed`, if it shows the cure, and with flags of ptoas; or
with `run` and the arguments of `pto-ls run`.
"""

import re
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent
_FENCE = re.compile(r"```pto(?: fixed)?(?P<run> run)?(?P<words>.*)\n")


@cache
def codes() -> list[str]:
    return sorted(page.stem for page in _FOLDER.glob("*.md"))


def page(code: str) -> str:
    return (_FOLDER / f"{code}.md").read_text("utf-8")


def summary(code: str) -> str:
    return " ".join(page(code).partition("\n\n")[0].split())


def explanation(code: str) -> str:
    """Markdown, with what the fences say moved into comments, where a reader sees it."""
    return _FENCE.sub(_plain_fence, page(code))


def _plain_fence(fence: re.Match[str]) -> str:
    if fence["run"]:
        return f"```pto\n// pto-ls run FILE{fence['words']}\n"
    return f"```pto\n// RUN: ptoas{fence['words']} %s\n" if fence["words"] else "```pto\n"
