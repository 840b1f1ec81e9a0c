"""A page for each diagnostic code: a summary line, the reasons, and examples that tests run."""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent


@cache
def codes() -> list[str]:
    return sorted(page.stem for page in _FOLDER.glob("*.md"))


def explanation(code: str) -> str:
    """Markdown. An example's fence may carry flags, and `fixed` where it shows the cure."""
    return (_FOLDER / f"{code}.md").read_text("utf-8")
