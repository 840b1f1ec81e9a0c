"""What can be folded away: regions, and runs of comment lines."""

import re
from collections.abc import Iterator

from compiler.diagnostics import Span
from compiler.frontend.document import Document

# A pattern that starts with plain text is found many times faster than one that starts with `^`.
_COMMENT_LINES = re.compile(r"\n((?:[ \t]*//[^\n]*\n)+[ \t]*//[^\r\n]*)")


def region_folds(document: Document) -> Iterator[Span]:
    """The folds from each `{` to the end of the last statement before its `}`."""
    starts = document.chunks.starts
    for opener, closer in sorted(document.nesting.ends.items()):
        yield Span(starts[opener + 1] - 1, starts[closer])


def comment_folds(document: Document) -> Iterator[Span]:
    runs = _COMMENT_LINES.finditer("\n" + document.text)
    return (Span(*run.span(1)).shifted(-1) for run in runs)
