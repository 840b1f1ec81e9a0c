"""Writes an op as the chosen release of ptoas has it. For 0.64,

    %x = pto.load_scalar %p[%i] : !pto.ptr<f32> -> f32

becomes

    %x = pto.load %p[%i] : !pto.ptr<f32> -> f32
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Fix
from compiler.dialect.spec import Counterpart
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.respelling import respell


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    if found.fixes or node.site is None:
        return found
    # An op that verifies was refused by its back end, so another form of it would not help.
    own = Counterpart(node.name) if node.site.faults else None
    for target in filter(None, (own, node.site.counterpart())):
        if edit := respell(document, node, target):
            title = f"Write `{target.name}` as ptoas {document.version} has it"
            fix = Fix(title, (edit,), safe=True)
            return replace(found, fixes=(fix,))
    return found
