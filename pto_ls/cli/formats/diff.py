"""What `--diff` prints. difflib is quadratic on a kernel, in which many lines are alike."""

import io
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

_CONTEXT = 3


class _Difference(NamedTuple):
    """Lines of the old text, and the lines of the new text that replace them."""

    old: range
    new: range


def unified_diff(path: str, before: str, after: str) -> str:
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    hunks: list[list[_Difference]] = []
    for difference in _differences(old, new):
        if not hunks or difference.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(difference)
    lines = [f"--- {path}\n", f"+++ {path}\n"] if hunks else []
    lines += (line for hunk in hunks for line in _hunk_lines(hunk, old, new))
    return "".join(
        line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[_Difference]:
    i = j = 0
    for next_i, next_j in [*_equal_lines(old, new), (len(old), len(new))]:
        if (next_i, next_j) != (i, j):
            yield _Difference(range(i, next_i), range(j, next_j))
        i, j = next_i + 1, next_j + 1


def _equal_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Lines are paired without their white space, so that formatting keeps them in step."""
    old_words, new_words = (["".join(line.split()) for line in lines] for lines in (old, new))
    i = j = 0
    while pair := _nearest_pair(old_words, new_words, i, j):
        i, j = pair
        if old[i] == new[j]:
            yield pair
        i, j = i + 1, j + 1


def _nearest_pair(old: Sequence[str], new: Sequence[str], i: int, j: int) -> tuple[int, int] | None:
    """The first equal lines from `i` and `j` on. Finding them costs as much as is skipped."""
    seen_old: dict[str, int] = {}
    seen_new: dict[str, int] = {}
    for a, b in zip(count(i), range(j, j + max(len(old) - i, len(new) - j))):
        # A blank line further on is no sign that the texts are in step again.
        if a < len(old) and (old[a] or a == i):
            seen_old.setdefault(old[a], a)
        if b < len(new) and (new[b] or b == j):
            seen_new.setdefault(new[b], b)
            if new[b] in seen_old:
                return seen_old[new[b]], b
        if a < len(old) and old[a] and old[a] in seen_new:
            return a, seen_new[old[a]]
    return None


def _hunk_lines(
    hunk: Sequence[_Difference], old: Sequence[str], new: Sequence[str]
) -> Iterator[str]:
    first, last = hunk[0], hunk[-1]
    lead, tail = min(first.old.start, _CONTEXT), min(len(old) - last.old.stop, _CONTEXT)
    removed = range(first.old.start - lead, last.old.stop + tail)
    added = range(first.new.start - lead, last.new.stop + tail)
    yield f"@@ -{_spelled(removed)} +{_spelled(added)} @@\n"
    done = removed.start
    for difference in hunk:
        yield from (f" {line}" for line in old[done : difference.old.start])
        yield from (f"-{old[index]}" for index in difference.old)
        yield from (f"+{new[index]}" for index in difference.new)
        done = difference.old.stop
    yield from (f" {line}" for line in old[done : removed.stop])


def _spelled(lines: range) -> str:
    """As POSIX has it: no length for one line, and the line before for none."""
    return str(lines.stop) if len(lines) == 1 else f"{lines.start + bool(lines)},{len(lines)}"
