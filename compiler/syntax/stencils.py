"""Reads a statement by filling the names of its values into one that was read before.

A kernel says `%a = arith.muli %b, %c : index` dozens of times, each time with other names. The text
between the names decides all that the parser does, so it is parsed once, with blanks for them.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.syntax.statement import Mention, Statement, WrittenAttribute

# As the grammar's `VALUE`. Whatever else it matches, such as part of a comment, gets no stencil.
_NAME = re.compile(r"(%(?:[0-9]+|[A-Za-z_$.-][A-Za-z0-9_$.-]*))")
BLANK = "%0"


def split_at_names(text: str) -> tuple[tuple[str, ...], list[str]]:
    """The pieces of text around the names of values, and those names."""
    parts = _NAME.split(text)
    return tuple(parts[::2]), parts[1::2]


class Stencil(NamedTuple):
    model: Statement  # with a blank for each name
    ends: list[int]  # of the blanks

    @staticmethod
    def of(model: Statement, pieces: Sequence[str]) -> "Stencil | None":
        """None unless each blank is a whole operand or result, which `%x#1` and `%x:2` are not."""
        if model.is_broken or model.diagnostics or model.regions or model.successors:
            return None
        ends = list(accumulate(len(piece) + len(BLANK) for piece in pieces[:-1]))
        named = [each.span for each in (*model.results, *model.operands) if each.name]
        is_exact = sorted(named) == [Span(end - len(BLANK), end) for end in ends]
        return Stencil(model, ends) if is_exact else None

    def filled(self, text: str, names: Sequence[str]) -> Statement:
        """The statement in `text`, which has these names in place of the blanks."""
        model, ends = self
        growth = list(accumulate([len(name) - len(BLANK) for name in names], initial=0))

        def moved(span: Span) -> Span:
            start, end = span
            start_by, end_by = growth[bisect_right(ends, start)], growth[bisect_right(ends, end)]
            return Span(start + start_by, end + end_by) if start_by or end_by else span

        def renamed(old: Mention) -> Mention:
            name = old.name and names[bisect_right(ends, old.span.start)]
            type_span = old.type_span and moved(old.type_span)
            return Mention(name, moved(old.span), old.role, old.type, type_span)

        new = Statement(text, moved(model.span), model.name, moved(model.name_span), model.spec)
        new.layout, new.form, new.is_generic = model.layout, model.form, model.is_generic
        new.results = list(map(renamed, model.results))
        new.operands = list(map(renamed, model.operands))
        new.operand_names = [mention.name for mention in new.operands]
        new.attributes, new.location = model.attributes, model.location
        new.location_span = model.location_span and moved(model.location_span)
        new.terms = [(moved(span), term) for span, term in model.terms]
        if model.written_attributes:
            new.written_attributes = [
                WrittenAttribute(name, value, moved(span), name_span and moved(name_span))
                for name, value, span, name_span in model.written_attributes
            ]
        return new
