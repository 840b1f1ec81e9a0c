"""A page for each diagnostic code: a summary, the reasons, and examples that tests run.

The fence of an example may go on with `fixed`, if it shows the cure, and with flags of ptoas; or
with `run` and the arguments of `pto-ls run`.

A translation has no examples of its own. Each `EXAMPLE_MARK` in it stands for the next example of
the English page.
"""

import re
from functools import cache
from pathlib import Path

EXAMPLE = re.compile(r"^```pto.*?^```$", re.MULTILINE | re.DOTALL)
EXAMPLE_MARK = "<!-- example -->"
_FOLDER = Path(__file__).parent
_FENCE = re.compile(r"```pto(?: fixed)?(?P<run> run)?(?P<words>.*)\n")
_DIGEST = re.compile(r"<!-- digest: \w+ -->")
# As POSIX spells it (zh_CN.UTF-8), and as editors do (zh-cn, zh-Hans-CN).
_SIMPLIFIED_CHINESE = re.compile(r"zh([-_](cn|sg|hans)([-_]\w+)?)?([.@].*)?", re.IGNORECASE)


@cache
def codes() -> list[str]:
    return sorted(page.stem for page in _FOLDER.glob("*.md"))


def page(code: str, locale: str = "") -> str:
    """The page in the language of the locale, or in English if it has no such translation."""
    english = (_FOLDER / f"{code}.md").read_text("utf-8")
    translation = _FOLDER / "zh_CN" / f"{code}.md"
    if not (_SIMPLIFIED_CHINESE.fullmatch(locale) and translation.exists()):
        return english
    examples = iter(EXAMPLE.findall(english))
    text = _DIGEST.sub("", translation.read_text("utf-8"))
    return re.sub(EXAMPLE_MARK, lambda _: next(examples, ""), text)


def summary(code: str, locale: str = "") -> str:
    return " ".join(page(code, locale).partition("\n\n")[0].split())


def explanation(code: str, locale: str = "") -> str:
    """Markdown, with what the fences say moved into comments, where a reader sees it."""
    return _FENCE.sub(_plain_fence, page(code, locale))


def _plain_fence(fence: re.Match[str]) -> str:
    if fence["run"]:
        return f"```pto\n// pto-ls run FILE{fence['words']}\n"
    return f"```pto\n// RUN: ptoas{fence['words']} %s\n" if fence["words"] else "```pto\n"
