"""Small helpers that keep messages grammatical."""

from collections.abc import Iterable
from itertools import islice

_MOST_CANDIDATES = 1500  # more than there are ops; a file can have as many mistakes as names
_MOST_COMPARED = 24


def one_of(choices: Iterable[object], conjunction: str = "or") -> str:
    """`a`, `a or b`, `a, b or c`."""
    *others, last = [str(choice) for choice in choices] or ["nothing"]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def in_bytes(size: int) -> str:
    """`96 bytes`, or `8192 bytes (8 KiB)` where that reads better."""
    exact = counted(size, "byte")
    return f"{exact} ({size / 1024:g} KiB)" if size >= 1024 and size % 256 == 0 else exact


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` most likely misspells. Of very many, the first count."""
    from difflib import get_close_matches

    looked_at = islice(candidates, _MOST_CANDIDATES)
    similar = [other for other in looked_at if abs(len(other) - len(word)) <= 3]
    # Comparing is slow, and one slip leaves the start or the end of a word intact.
    kept = 1
    while len(similar) > _MOST_COMPARED and kept <= len(word):
        start, end = word[:kept], word[-kept:]
        closer = [other for other in similar if other.startswith(start) or other.endswith(end)]
        similar, kept = closer or similar[:_MOST_COMPARED], kept + 1
    return next(iter(get_close_matches(word, similar, n=1, cutoff=0.72)), None)


def did_you_mean(guess: str | None) -> str:
    return f"; did you mean `{guess}`?" if guess else ""
