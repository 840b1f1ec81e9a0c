"""Gives a gather by index the scratch tile that it needs on A2/A3, made like its indices.

    pto.tgather ins(%src, %indices : S, I) outs(%dst : D)

becomes

    %scratch0 = pto.alloc_tile : I
    pto.tgather ins(%src, %indices, %scratch0 : S, I, I) outs(%dst : D)
"""

from bisect import bisect_left
from dataclasses import replace
from operator import attrgetter

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import TileType
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.checks.inference import has_own_flags, places_tiles
from pto_ls.analysis.text.editing import fresh, insert_before


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    statement = node.statement
    if node.name != "pto.tgather" or statement.is_generic or statement.mentions("tmp"):
        return found
    written = statement.mentions("indices")
    if not written or not written[0].type_span or not node.site or places_tiles([node.unit]):
        return found  # where tiles have addresses, only the user knows which bytes are free
    indices, dst = (node.site[role].type for role in ("indices", "dst"))
    if not (isinstance(indices, TileType) and isinstance(dst, TileType)):
        return found
    if dst.rows > 1 and dst.cols > indices.cols:
        return found  # the library steps through the scratch tile by the rows of `dst`
    if (extents := _valid_operands(node, indices.valid.count(None))) is None:
        return found
    # Gathers are numbered, so that several fixes can be made at once.
    number = bisect_left(node.unit.ops_by_spec[node.site.spec], node.span, key=attrgetter("span"))
    name = fresh(f"%scratch{number}", node.unit.value_names)
    type = statement.quote(written[0].type_span)
    name_end, type_end = written[0].span.end, written[0].type_span.end
    edits = (
        insert_before(document.text, node, [f"{name} = pto.alloc_tile{extents} : {type}"]),
        Edit(node.locate(Span(name_end, name_end)), f", {name}"),
        Edit(node.locate(Span(type_end, type_end)), f", {type}"),
    )
    # A new tile may be given bytes that a transfer still reads, which only inserted flags notice.
    is_safe = not has_own_flags(node.unit.ops_by_spec)
    return replace(found, fixes=(Fix("Add a scratch tile like the indices", edits, is_safe),))


def _valid_operands(node: Node, count: int) -> str | None:
    """The `count` operands that gave the indices their valid shape, as text, if they are known."""
    if not count:
        return ""
    (indices,) = node.definitions("indices")
    if not indices or not indices.node.allocates_tile:
        return None
    if any(user.resizes_tile for user, _ in indices.uses):
        return None
    given = (
        mention for role in VALID_OPERANDS for mention in indices.node.statement.mentions(role)
    )
    return "".join(f" {mention.role} = {mention.name}" for mention in given)
