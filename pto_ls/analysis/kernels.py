"""The functions that can be launched, for an editor that offers to run them."""

from collections.abc import Iterator

from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.dialect.types import is_passable
from compiler.frontend.document import Document
from compiler.frontend.tree import Node


def launchable(document: Document) -> Iterator[Node]:
    for program in document.programs:
        for unit in program.units[1:]:
            function = unit.nodes[0]
            blocks = [block for region in function.regions for block in region]
            attributes = function.statement.attributes
            visibility = attributes.get("sym_visibility")
            is_helper = SIMT_ENTRY in attributes or (visibility and visibility.plain == "private")
            if blocks and not is_helper and all(map(is_passable, blocks[0].argument_types)):
                yield function
