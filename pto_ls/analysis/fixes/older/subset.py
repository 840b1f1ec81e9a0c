"""Turns `pto.subset` into `pto.subview`, with the valid shape that it had.

Along each axis, a subset ended at the next multiple of its source's valid extent, or at its own
size if that came first. A subview has all its elements valid, unless `valid` says otherwise. So of
a tile with 48 valid columns,

    %part = pto.subset %tile[%c0, %c32] sizes [1, 32] : T

becomes

    %part = pto.subview %tile[%c0, %c32] sizes [1, 32] valid [%c1, %c16] : T
"""

import re
from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.dialect.former_names import SUBSET
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import INDEX, TileType
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.text.editing import fresh, insert_before, visible_constant

_SIZES = re.compile(r"\bsizes\s*\[\s*(\d{1,18})\s*,\s*(\d{1,18})\s*\]")


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    statement = node.statement
    written = _SIZES.search(statement.text, statement.name_span.end)
    operands = [value for value in node.operands if value]
    if statement.name != SUBSET or not written or len(operands) != 3 or not statement.results:
        return found
    source, *offsets = operands
    if not isinstance(source.fact.type, TileType):
        return found
    sizes, extents = [int(size) for size in written.groups()], _Extents(document, node, source)
    rows, cols = valid = [extents.along(axis, offsets[axis], sizes[axis]) for axis in (0, 1)]
    if rows is None or cols is None:
        return found
    edits = [Edit(found.span, "pto.subview")]
    if valid != sizes:
        end = node.locate(Span(written.end(), written.end()))
        edits.append(Edit(end, f" valid [{extents.value(rows)}, {extents.value(cols)}]"))
        edits.append(insert_before(document.text, node, extents.lines))
    return replace(found, fixes=(Fix("Change to `pto.subview`", tuple(edits), safe=True),))


class _Extents:
    """Works out a subset's valid extents. `lines` collects the statements that this takes."""

    def __init__(self, document: Document, node: Node, source: Definition) -> None:
        self.lines: list[str] = []
        self._document = document
        self._node = node
        self._source = source
        self._taken = set(node.unit.value_names)
        self._constants: dict[int, str] = {}

    def along(self, axis: int, offset: Definition, size: int) -> int | str | None:
        """A number, or the name of a value; None if the source's extent cannot be named."""
        tile, start = self._source.fact.type, offset.fact.folded
        assert isinstance(tile, TileType)
        static = tile.valid[axis]
        if static is not None and start is not None:
            return min(size, static - start % static) if static else 0
        if not (stated := static or self._given_to_source(axis)):
            return None
        left = period = self.value(stated)
        if start != 0:
            passed = self._define("passed", f"arith.remui {offset.name}, {period} : index")
            left = self._define("left", f"arith.subi {period}, {passed} : index")
        name = VALID_OPERANDS[axis]
        return self._define(name, f"arith.minsi {left}, {self.value(size)} : index")

    def value(self, extent: int | str) -> str:
        if isinstance(extent, str):
            return extent
        if extent not in self._constants:
            self._constants[extent] = visible_constant(
                self._document, self._node, extent, INDEX
            ) or self._define(f"c{extent}", f"arith.constant {extent} : index")
        return self._constants[extent]

    def _given_to_source(self, axis: int) -> str | None:
        source = self._source
        is_changed = any(user.resizes_tile for user, _ in source.uses)
        given = source.node.statement.mentions(VALID_OPERANDS[axis])
        is_known = given and source.node.allocates_tile and not is_changed
        return given[0].name if is_known else None

    def _define(self, role: str, op: str) -> str:
        """Names end with that of the subset, so that several fixes can be made at once."""
        subset = self._node.statement.results[0].name[1:]
        name = fresh(f"%{role}_{subset}", self._taken)
        self._taken.add(name)
        self.lines.append(f"{name} = {op}")
        return name
