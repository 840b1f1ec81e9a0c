"""Replaces a call with the body of its helper, comments and all.

    %n = call @twice(%rows) : (index) -> index
    use %n

becomes

    %sum = arith.addi %rows, %rows : index
    use %sum
"""

import re
from collections.abc import Iterator
from textwrap import dedent

from compiler.diagnostics import Edit, Fix, Span
from compiler.dialect.standard.func import KERNEL_KIND, SIMT_ENTRY
from compiler.dialect.types import FunctionType
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.syntax.operations import SHORT_NAMES
from pto_ls.analysis.text.editing import edited_copy, fresh, replace_statement
from pto_ls.analysis.text.targets import mentions_of

_WHERE_IT_RUNS = (KERNEL_KIND, SIMT_ENTRY)
_Names = dict[str, str]  # from the helper's to the caller's


def offer(document: Document, call: Node, at: int) -> Iterator[Fix]:
    is_call = call.is_call and call.site and not call.site.faults
    helper = call.lookup(call.op.attr("callee")) if is_call else None
    if helper is None or not _can_inline(helper, call):
        return
    names = _new_names(helper, call)
    edits = [replace_statement(document.text, call, _body(document.text, helper, call, names))]
    ending = helper.regions[0][0].ops[-1]
    for result, returned in zip(call.results, ending.operands, strict=True):
        assert returned
        edits += (Edit(user.locate(use.span), _use(returned, names)) for user, use in result.uses)
    yield Fix(f"Inline `@{helper.symbol}` here", tuple(edits), safe=True)


def _can_inline(helper: Node, call: Node) -> bool:
    """Another function for the same core, of one block, with no error in it or in the call."""
    unit = helper.unit
    if not helper.is_function or unit is call.unit or helper.statement.is_generic:
        return False
    if unit.is_broken or unit.diagnostics or unit.place_diagnostics or not all(call.operands):
        return False
    if any(context.is_broken for context in call.op.context.chain()):
        return False
    for mark in _WHERE_IT_RUNS:
        if helper.op.attr(mark) not in (None, call.op.context.inherited(mark)):
            return False
    inputs, outputs = (
        tuple(fact.type for fact in side) for side in (call.op.operands, call.op.results)
    )
    fits: bool = helper.op.attr("function_type") == FunctionType(inputs, outputs)
    return fits and len(helper.regions[0]) == 1


def _new_names(helper: Node, call: Node) -> _Names:
    passed = zip(helper.regions[0][0].arguments, call.operands, strict=True)
    names = {parameter.name: value.name for parameter, value in passed if value}
    taken = set(call.unit.value_names) - {result.name for result in call.results}
    for name in sorted(helper.unit.value_names - names.keys()):
        if name and "#" not in name:
            # A name that starts with a digit can have no suffix.
            names[name] = fresh(f"%v{name[1:]}" if name[1:].isdigit() else name, taken)
            taken.add(names[name])
    return names


def _body(text: str, helper: Node, call: Node, names: _Names) -> list[str]:
    """The helper's lines up to its `return`, without their indentation."""
    ending = helper.regions[0][0].ops[-1]
    body = Span(helper.head_span.end, ending.span.start)
    inner = (node for node in helper.unit.nodes if node not in (helper, ending))
    is_nested = call.parent is not None and not call.parent.is_function
    edits = {edit for node in inner for edit in _adapted(node, names, is_nested)}
    copy = edited_copy(text, body, edits)
    # What follows the `{` on its line has no indentation to go by.
    first, *others = re.split(r"\r\n?|\n", copy)
    copy = f"{first.strip()}\n" + dedent("\n".join(others))
    return copy.strip().split("\n") if copy.strip() else []


def _adapted(node: Node, names: _Names, is_nested: bool) -> Iterator[Edit]:
    for mention, value in mentions_of(node):
        if value and mention.name:
            is_definition = mention is value.mention
            name = names[value.name.partition("#")[0]] if is_definition else _use(value, names)
            yield Edit(node.locate(mention.span), name)
    # MLIR reads `call` for `func.call` only directly inside a function.
    if is_nested and node.statement.quote(node.statement.name_span) in SHORT_NAMES:
        yield Edit(node.name_span, node.name)


def _use(value: Definition, names: _Names) -> str:
    name, mark, number = value.name.partition("#")
    return names[name] + mark + number
