"""Pairs each Chinese translation with its English text, of which it carries a digest.

A test fails on a stale digest. Once the translations are up to date, `make translated` runs this
to write the digests anew.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from pto_ls.explanations import EXAMPLE, EXAMPLE_MARK, codes, page

ROOT = Path(__file__).resolve().parent.parent
_PAGES = {
    "README.md": "README.zh-CN.md",
    "docs/tutorial.md": "docs/tutorial.zh-CN.md",
    "editors/vscode/package.nls.json": "editors/vscode/package.nls.zh-cn.json",
}
_DIGEST = re.compile(r"(?<=digest: )\w+")


def translations() -> Iterator[tuple[str, Path]]:
    """Each English text, and the file that must hold its translation."""
    for code in codes():
        prose = EXAMPLE.sub(EXAMPLE_MARK, page(code))
        yield prose, ROOT / "pto_ls/explanations/zh_CN" / f"{code}.md"
    for english, chinese in _PAGES.items():
        yield (ROOT / english).read_text("utf-8"), ROOT / chinese


def with_digest(translation: str, english: str) -> str:
    """The translation, marked as that of this English text, however its lines are broken."""
    digest = hashlib.sha256(" ".join(english.split()).encode()).hexdigest()
    return _DIGEST.sub(digest[:12], translation)


if __name__ == "__main__":
    for english, path in translations():
        name = path.relative_to(ROOT)
        if not path.exists():
            print(f"{name} is missing")
        elif (marked := with_digest(old := path.read_text("utf-8"), english)) != old:
            path.write_text(marked, "utf-8")
            print(f"{name} is marked as up to date")
