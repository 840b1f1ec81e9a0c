"""What stands at an offset: the statement, the block, and the values that are visible there."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Block, Definition, Node


def owner_of_piece(document: Document, piece: int) -> Node | None:
    start = document.pieces.starts[piece]
    program = document.program_at(start)
    if program is None:
        return None
    units = program.units  # what lies around the functions, and then these in written order
    last_begun = bisect_right(units, start, lo=1, key=lambda unit: unit.offset) - 1
    function = units[last_begun]
    if last_begun and start < function.offset + function.starts[-1]:
        return function.by_piece.get(piece - document.pieces.index_at(function.offset))
    return units[0].by_piece.get(piece)


def first_word(document: Document, piece: int) -> int:
    """Where it starts: after the piece's leading white space and comments."""
    return document.pieces.starts[piece] + document.pieces.items[piece].lead


def node_at(document: Document, offset: int) -> Node | None:
    """The statement whose own text holds or touches the offset; its regions do not count."""
    piece = document.pieces.index_at(offset)
    if offset >= first_word(document, piece) and (node := owner_of_piece(document, piece)):
        return node
    touches_previous = piece and offset == document.pieces.starts[piece]
    return owner_of_piece(document, piece - 1) if touches_previous else None


def piece_before(document: Document, offset: int) -> int:
    """The last piece whose first word starts before the offset, or else the first piece."""
    piece = document.pieces.index_at(offset)
    return piece - 1 if piece and offset <= first_word(document, piece) else piece


def block_at(document: Document, offset: int) -> Block | None:
    """The innermost block in which a statement at this offset stands, or would stand."""
    pieces, piece = document.pieces, piece_before(document, offset)
    node = owner_of_piece(document, piece)
    if node is None:
        program = document.program_at(offset)
        return program.top if program else None
    if pieces.items[piece].opens and offset >= pieces.starts[piece + 1]:
        following = piece + 1 - pieces.index_at(node.unit.offset)
        entries = (region[0] for region in node.regions if region)
        return next((block for block in entries if block.pieces.start == following), node.block)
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


def pieces_in(document: Document, span: Span) -> range:
    return range(document.pieces.index_at(span.start), document.pieces.index_at(span.end) + 1)


def nodes_in(document: Document, span: Span) -> list[Node]:
    """The statements of which some own text lies in the span, in written order."""
    owners = (owner_of_piece(document, piece) for piece in pieces_in(document, span))
    return list(dict.fromkeys(filter(None, owners)))
