"""What stands at an offset: the statement, the block, and the values that are visible there."""

from bisect import bisect_right
from collections.abc import Iterator

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Block, Definition, Node


def owner_of_piece(document: Document, piece: int) -> Node | None:
    start = document.pieces.starts[piece]
    program = document.program_at(start)
    if program is None:
        return None
    outer, *functions = program.units
    unit = (
        functions[bisect_right(functions, start, key=lambda u: u.offset) - 1]
        if functions
        else outer
    )
    if unit is outer or not unit.offset <= start < unit.offset + unit.starts[-1]:
        return outer.by_piece.get(piece)
    return unit.by_piece.get(piece - document.pieces.index_at(unit.offset))


def node_at(document: Document, offset: int) -> Node | None:
    """The statement whose own text holds or touches the offset; its regions do not count."""
    pieces = document.pieces
    index = pieces.index_at(offset)
    if offset >= pieces.starts[index] + pieces.items[index].lead and (
        found := owner_of_piece(document, index)
    ):
        return found
    return owner_of_piece(document, index - 1) if index and offset == pieces.starts[index] else None


def block_at(document: Document, offset: int) -> Block | None:
    """The innermost block in which a statement at this offset stands, or would stand."""
    pieces = document.pieces
    index = pieces.index_at(offset)
    is_between = offset <= pieces.starts[index] + pieces.items[index].lead
    node = owner_of_piece(document, index - 1 if is_between and index else index)
    if node is None:
        program = document.program_at(offset)
        return program.top if program else None
    if is_between and index and pieces.items[index - 1].opens:
        first = index - (pieces.index_at(node.unit.offset) if node.unit.offset else 0)
        inner = (block for blocks in node.regions for block in blocks[:1])
        return next((block for block in inner if block.pieces.start == first), node.block)
    return node.block


def visible_values(document: Document, offset: int) -> Iterator[Definition]:
    """The nearest definition first."""
    block = block_at(document, offset)
    while block:
        owner = block.owner
        region = next((r for r in owner.regions if block in r), [block]) if owner else [block]
        for earlier in reversed(region[: region.index(block) + 1]):
            ended = bisect_right(earlier.ops, offset - 1, key=lambda node: node.span.end)
            for node in reversed(earlier.ops[:ended]):
                yield from (result for result in node.results if result.name)
            yield from reversed(earlier.arguments)
        is_sealed = owner is None or (owner.statement.spec and owner.statement.spec.is_isolated)
        block = None if is_sealed or owner is None else owner.block


def nodes_in(document: Document, span: Span) -> list[Node]:
    """The statements of which some own text lies in the span, in written order."""
    pieces = document.pieces
    indices = range(pieces.index_at(span.start), pieces.index_at(span.end) + 1)
    return list(dict.fromkeys(filter(None, (owner_of_piece(document, index) for index in indices))))
