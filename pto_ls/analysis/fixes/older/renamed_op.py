"""Gives an op its present name.

    %v, %next = pto.vlds_post %p[%c64] : ...

becomes

    %v, %next = pto.vlds %p[%c64] : ...
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix
from compiler.dialect.former_names import RENAMED, REPLACED
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.versions import OLDEST


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    name = document.text[slice(*found.span)]
    outdated = f"`{name}` is from before ptoas {OLDEST}"
    if present := RENAMED.get(name):
        fix = Fix(f"Change to `{present}`", (Edit(found.span, present),), safe=True)
        return replace(found, message=f"{outdated}; it is now `{present}`", fixes=(fix,))
    if advice := REPLACED.get(name):
        return replace(found, message=f"{outdated}; {advice}", fixes=())
    return found
