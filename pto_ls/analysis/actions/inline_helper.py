"""Replaces a call with the body of its helper, comments and all.

    %n = call @twice(%rows) : (index) -> index
    use %n

becomes

    %sum = arith.addi %rows, %rows : index
    use %sum
"""

from collections.abc import Iterator
from textwrap import dedent

from compiler.diagnostics import Edit, Fix, apply_edits
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.text.editing import delete, fresh, indentation, line_end_of, value_names
from pto_ls.analysis.text.targets import mentions_of


def offer(document: Document, call: Node, at: int) -> Iterator[Fix]:
    is_call = call.name == "func.call" and call.site and not call.site.faults
    helper = call.lookup(call.op.attr("callee")) if is_call else None
    if helper is None or helper.unit is call.unit or not _is_simple(helper, call):
        return
    text, (body,) = document.text, helper.regions[0]
    names = _new_names(helper, call)
    ending = body.ops[-1]
    start, end = helper.head_span.end, ending.span.start
    renames = (
        Edit(
            node.locate(mention.span).shifted(-start),
            _renamed(value, mention is value.mention, names),
        )
        for node in body.walk()
        if node is not ending
        for statement in (node, *(b.label for blocks in node.regions for b in blocks if b.label))
        for mention, value in mentions_of(statement)
        if value and mention.name
    )
    lines = (
        dedent("\n".join(apply_edits(text[start:end], set(renames)).splitlines()))
        .strip()
        .splitlines()
    )
    indent, line_end = indentation(text, call.span.start), line_end_of(text)
    copy = line_end.join(indent + line if line else "" for line in lines).lstrip()
    edits = [Edit(call.span, copy) if copy else delete(text, call)]
    for result, returned in zip(call.results, ending.operands, strict=True):
        assert returned
        edits += [
            Edit(node.locate(use.span), _renamed(returned, False, names))
            for node, use in result.uses
        ]
    yield Fix(f"Inline `@{helper.symbol}` here", tuple(edits), safe=True)


def _is_simple(helper: Node, call: Node) -> bool:
    """One block, in custom form, and no error in it or in the call."""
    unit = helper.unit
    is_sound = not (unit.is_broken or unit.diagnostics or unit.place_diagnostics)
    if not is_sound or helper.statement.is_generic or len(helper.regions[0]) != 1:
        return False
    signature = helper.op.attr("function_type")
    fits = (len(signature.inputs), len(signature.outputs)) == (
        len(call.operands),
        len(call.results),
    )
    return fits and all(call.operands)


def _new_names(helper: Node, call: Node) -> dict[str, str]:
    arguments = helper.regions[0][0].arguments
    names = {a.name: value.name for a, value in zip(arguments, call.operands, strict=True) if value}
    taken = value_names(call) - {result.name for result in call.results}
    for name in sorted(value_names(helper) - names.keys()):
        if name and "#" not in name:
            names[name] = fresh(f"%v{name[1:]}" if name[1:].isdigit() else name, taken)
            taken.add(names[name])
    return names


def _renamed(value: Definition, is_definition: bool, names: dict[str, str]) -> str:
    name, _, number = value.name.partition("#")
    return names[name] + (f"#{number}" if number and not is_definition else "")
