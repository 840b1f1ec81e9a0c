"""While an op is typed: its forms, and the operand that the cursor is at."""

from typing import NamedTuple

from compiler.dialect.spec import OpSpec
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.op_syntax import Outline, outlines
from pto_ls.analysis.text.probing import expected_after, statement_before, vocabulary_at, word_start


class Signature(NamedTuple):
    label: str
    doc: str
    parameters: list[tuple[tuple[int, int], str]]  # where in the label, and what it must be


class Help(NamedTuple):
    signatures: list[Signature]
    form: int
    parameter: int | None


def signature_help(document: Document, offset: int) -> Help | None:
    found = statement_before(document, word_start(document.text, offset))
    if found is None or (spec := found[0].statement.spec) is None:
        return None
    node, prefix = found
    if spec.name == "func.call" and (of_callee := _callee(node, prefix)):
        return of_callee
    expected = expected_after(prefix, spec, vocabulary_at(document, offset))
    if "\n" in prefix.rstrip(" \t")[-1:] and all(each.is_complete for each in expected):
        return None
    signatures = [_signature(spec, outline) for outline in outlines(spec)]
    if not expected:
        return Help(signatures, 0, None)
    first = expected[0]
    typed = [mention.role for mention in first.types_for]
    current = [*first.operands, *first.attributes, *typed, *(m.role for m in first.written[-1:])]
    roles = list(outlines(spec)[first.form].parameters)
    return Help(signatures, first.form, next((roles.index(r) for r in current if r in roles), None))


def _signature(spec: OpSpec, outline: Outline) -> Signature:
    kinds = {name: kind.description for name, kind in spec.operands.items()}
    kinds |= {name: declared.description for name, declared in spec.attributes.items()}
    return Signature(
        outline.text, spec.doc, [(at, kinds[name]) for name, at in outline.parameters.items()]
    )


def _callee(call: Node, prefix: str) -> Help | None:
    name, opened, arguments = prefix.partition("@")[2].partition("(")
    callee = call.lookup(name.strip()) if opened else None
    if callee is None or not callee.regions or not callee.regions[0]:
        return None
    label = f"@{name}("
    parameters: list[tuple[tuple[int, int], str]] = []
    for argument in callee.regions[0][0].arguments:
        label += ", " * bool(parameters)
        text = f"{argument.name}: {argument.fact.type}"
        parameters.append(((len(label), len(label) + len(text)), ""))
        label += text
    return Help(
        [Signature(label + ")", "", parameters)],
        0,
        None if ")" in arguments else arguments.count(","),
    )
