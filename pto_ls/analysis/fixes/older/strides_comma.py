"""Adds the comma that `pto.make_tensor_view` once did without.

    pto.make_tensor_view %p, shape = [%n] strides = [%c1] : ...

becomes

    pto.make_tensor_view %p, shape = [%n], strides = [%c1] : ...
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic
from compiler.frontend.document import Document
from compiler.frontend.tree import Node


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    if node.name != "pto.make_tensor_view" or document.text[slice(*found.span)] != "strides":
        return found
    # The parser offers the comma, but only as a guess.
    fixes = (fix._replace(safe=fix.edits[0].text == ",") for fix in found.fixes)
    return replace(found, fixes=tuple(fixes))
