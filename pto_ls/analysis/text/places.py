"""What stands at an offset: the statement, the block, and the values that are visible there."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Block, Definition, Node


def owner_of_chunk(document: Document, chunk: int) -> Node | None:
    start = document.chunks.starts[chunk]
    program = document.program_at(start)
    if program is None:
        return None
    units = program.units  # what lies around the functions, and then these in written order
    last_begun = bisect_right(units, start, lo=1, key=lambda unit: unit.offset) - 1
    function = units[last_begun]
    if last_begun and start < function.offset + function.starts[-1]:
        return function.by_chunk.get(chunk - document.chunks.index_at(function.offset))
    return units[0].by_chunk.get(chunk)


def first_word(document: Document, chunk: int) -> int:
    """Where it starts: after the chunk's leading white space and comments."""
    return document.chunks.starts[chunk] + document.chunks.items[chunk].lead


def node_at(document: Document, offset: int) -> Node | None:
    """The statement whose own text holds or touches the offset; its regions do not count."""
    chunk = document.chunks.index_at(offset)
    if offset >= first_word(document, chunk) and (node := owner_of_chunk(document, chunk)):
        return node
    touches_previous = chunk and offset == document.chunks.starts[chunk]
    return owner_of_chunk(document, chunk - 1) if touches_previous else None


def chunk_before(document: Document, offset: int) -> int:
    """The last chunk whose first word starts before the offset, or else the first chunk."""
    chunk = document.chunks.index_at(offset)
    return chunk - 1 if chunk and offset <= first_word(document, chunk) else chunk


def block_at(document: Document, offset: int) -> Block | None:
    """The innermost block in which a statement at this offset stands, or would stand."""
    chunks, chunk = document.chunks, chunk_before(document, offset)
    node = owner_of_chunk(document, chunk)
    if node is None:
        program = document.program_at(offset)
        return program.top if program else None
    if chunks.items[chunk].opens and offset >= chunks.starts[chunk + 1]:
        following = chunk + 1 - chunks.index_at(node.unit.offset)
        entries = (region[0] for region in node.regions if region)
        return next((block for block in entries if block.chunks.start == following), node.block)
    return node.block


def region_of(block: Block) -> Sequence[Block]:
    regions = block.owner.regions if block.owner else ()
    return next((region for region in regions if block in region), [block])


def visible_values(document: Document, offset: int) -> Iterator[Definition]:
    """The nearest definition first."""
    block = block_at(document, offset)
    while block:
        region = region_of(block)
        for earlier in reversed(region[: region.index(block) + 1]):
            ended = bisect_right(earlier.ops, offset - 1, key=lambda node: node.span.end)
            for node in reversed(earlier.ops[:ended]):
                yield from (result for result in node.results if result.name)
            yield from reversed(earlier.arguments)
        owner = block.owner
        if owner is None or owner.is_isolated:
            return
        block = owner.block


def chunks_in(document: Document, span: Span) -> range:
    return range(document.chunks.index_at(span.start), document.chunks.index_at(span.end) + 1)


def nodes_in(document: Document, span: Span) -> list[Node]:
    """The statements of which some own text lies in the span, in written order."""
    owners = (owner_of_chunk(document, chunk) for chunk in chunks_in(document, span))
    return list(dict.fromkeys(filter(None, owners)))
