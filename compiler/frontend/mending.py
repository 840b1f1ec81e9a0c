"""Cuts a program anew, by its lines and their indentation, where its braces do not balance.

The first cut trusts every brace. If an attribute has lost its `{`, its `}` would then end the
function, and each later statement would be an error.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from compiler.dialect.registry import lookup
from compiler.dialect.spec import OpSpec
from compiler.syntax.chunks import Chunk, Role, brace_excess, chunk_of, op_name_in
from compiler.syntax.operations import SHORT_NAMES

_MISSING_OPENER = "expected `{` after this"
_BEFORE_NEXT_REGION = re.compile(r"(\belse|\bdo|\bdefault|\bcase\s+-?\d+|,)\Z")
_EMPTY_REGION = re.compile(r"\{[ ]*\}")


def mended(chunks: Sequence[Chunk], programs: Sequence[range]) -> list[Chunk]:
    """The same text, with no more repairs in a program than its count of braces calls for."""
    result: list[Chunk] = []
    done = 0
    for program in programs:
        result += chunks[done : program.start]
        own = _with_whole_lines(chunks[program.start : program.stop])
        for find_heads in (_heads_by_name, _heads_by_indentation):
            for index in list(islice(find_heads(own), max(-brace_excess(own), 0))):
                head = own[index]
                own[index] = chunk_of(head.text, head.role, head.lead, True, _MISSING_OPENER)
        result += own
        done = program.stop
    return [*result, *chunks[done:]]


def _lines(chunks: Sequence[Chunk]) -> Iterator[Sequence[Chunk]]:
    """Each chunk that starts a line, with those after it that do not."""
    start = 0
    for index, chunk in enumerate(chunks):
        if index and "\n" in chunk.text[: chunk.lead]:
            yield chunks[start:index]
            start = index
    if chunks:
        yield chunks[start:]


def _with_whole_lines(chunks: Sequence[Chunk]) -> list[Chunk]:
    """Makes one broken statement of each line that has an odd brace in its middle."""
    excess, lines, result = brace_excess(chunks), list(_lines(chunks)), list[Chunk]()
    for line, following in zip(lines, [*lines[1:], ()], strict=False):
        first, last = line[0], line[-1]
        inner = sum(c.opens for c in line[:-1]) - sum(c.role is Role.CLOSE for c in line[1:])
        if inner * excess > 0 and not (following and _bears_out(line, following[0], inner)):
            flaw = "a `{` here is never closed" if inner > 0 else "a `}` here closes nothing"
            text = "".join(chunk.text for chunk in line)
            result.append(chunk_of(text, first.role, first.lead, last.opens, flaw))
            excess -= inner
        else:
            result += line
    return result


def _bears_out(line: Sequence[Chunk], following: Chunk, inner: int) -> bool:
    """Whether the next line is indented as if these braces did open or close a region."""
    step = (following.indent or 0) - (line[0].indent or 0)
    if inner < 0:
        return step < 0 and following.role is not Role.CLOSE
    return step > 0 and not line[-1].opens


def _heads_by_name(chunks: Sequence[Chunk]) -> Iterator[int]:
    """The statements that open no region, though their words call for one."""
    for index, (chunk, following) in enumerate(pairwise(chunks)):
        if chunk.opens or chunk.flaw:
            continue
        if chunk.role is Role.CLOSE and _BEFORE_NEXT_REGION.search(chunk.text):
            yield index
        elif (spec := _spec_of(chunk)) and spec.regions and not _EMPTY_REGION.search(chunk.text):
            # A function may be only declared, but then no statement of a body follows it.
            after = _spec_of(following)
            if not spec.is_function or (after and not (after.is_function or after.is_module)):
                yield index


def _spec_of(chunk: Chunk) -> OpSpec | None:
    name = op_name_in(chunk.text) if chunk.role is Role.OP else ""
    return lookup(SHORT_NAMES.get(name, name)) if name else None


def _heads_by_indentation(chunks: Sequence[Chunk]) -> Iterator[int]:
    """The statements that open no region, but have indented lines and then a `}` under them."""
    heads: list[tuple[int, int]] = []  # of the lines that enclose this one: indent and last chunk
    start = 0
    for line in _lines(chunks):
        first, indent, end = line[0], line[0].indent or 0, start + len(line)
        while first.role is not Role.LABEL and heads and heads[-1][0] >= indent:
            head_indent, index = heads.pop()
            is_closed_here = first.role is Role.CLOSE and head_indent == indent
            if is_closed_here and index + 1 < start and _may_open(chunks[index]):
                yield index
        if first.role is not Role.LABEL:
            heads.append((indent, end - 1))
        start = end


def _may_open(chunk: Chunk) -> bool:
    """An op that takes no region is not to blame: the line that opened one is gone."""
    spec = _spec_of(chunk)
    return chunk.role is Role.OP and not chunk.opens and (spec is None or bool(spec.regions))
