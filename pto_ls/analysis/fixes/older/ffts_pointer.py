"""Makes the parameter that `pto.set_ffts` is given a pointer. The kernel's C++ stays the same.

    func.func @kernel(%ffts: memref<256xi64>) {
      pto.set_ffts %ffts : memref<256xi64>

becomes

    func.func @kernel(%ffts: !pto.ptr<i64>) {
      pto.set_ffts %ffts : !pto.ptr<i64>
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Fix
from compiler.dialect.types import MemRefType, PointerType
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import rewrite_type


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    ffts = node.operands[0] if node.name == "pto.set_ffts" and node.operands else None
    if not ffts or not ffts.node.is_function or not isinstance(ffts.fact.type, MemRefType):
        return found
    memref, function = ffts.fact.type, ffts.node
    is_called = any(
        str(other.statement.attributes["callee"].plain) == function.symbol
        for other in document.nodes()
        if "callee" in other.statement.attributes
    )
    has_other_use = any(user.name != node.name for user, _ in ffts.uses)
    if is_called or has_other_use or memref.layout or memref.memory:
        return found
    pointer, places = PointerType(memref.element), [(function, ffts.mention), *ffts.uses]
    edits = tuple(edit for user, mention in places for edit in rewrite_type(user, mention, pointer))
    return replace(found, fixes=(Fix(f"Make `{ffts.name}` a pointer", edits, safe=True),))
