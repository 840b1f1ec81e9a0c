"""While an op is typed: its forms, and the operand that the cursor is at."""

from typing import NamedTuple

from compiler.dialect.spec import OpSpec
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.hover.functions import parameters_of
from pto_ls.analysis.text.op_syntax import Outline, outlines
from pto_ls.analysis.text.probing import Expected, typing_at


class Signature(NamedTuple):
    label: str
    doc: str
    parameters: list[tuple[tuple[int, int], str]]  # where in the label, and what it must be


class Help(NamedTuple):
    signatures: list[Signature]
    form: int
    parameter: int | None


def signature_help(document: Document, offset: int) -> Help | None:
    typing = typing_at(document, offset)
    spec = typing.spec
    if spec is None:
        return None
    expected = typing.expected()
    if not typing.line_before.strip() and all(form.is_complete for form in expected):
        return None  # the next statement begins
    if callee := typing.callee():
        arguments = typing.prefix.partition("(")[2]
        return Help([_of_function(callee)], 0, None if ")" in arguments else arguments.count(","))
    signatures = [_of_op(spec, outline) for outline in outlines(spec)]
    if not expected:
        return Help(signatures, 0, None)
    return Help(signatures, expected[0].form, _current_parameter(spec, expected[0]))


def _current_parameter(spec: OpSpec, expected: Expected) -> int | None:
    """The parameter that is due, or whose type is; else the last that was written."""
    mentions = (*expected.types_for, *expected.written[-1:])
    roles = (*expected.operands, *expected.attributes, *(mention.role for mention in mentions))
    shown = list(outlines(spec)[expected.form].parameters)
    return next((shown.index(role) for role in roles if role in shown), None)


def _of_op(spec: OpSpec, outline: Outline) -> Signature:
    parameters = [
        (place, (spec.operands.get(name) or spec.attributes[name]).description)
        for name, place in outline.parameters.items()
    ]
    return Signature(outline.text, spec.doc, parameters)


def _of_function(function: Node) -> Signature:
    label = f"@{function.symbol}("
    parameters: list[tuple[tuple[int, int], str]] = []
    for text in parameters_of(function):
        if parameters:
            label += ", "
        parameters.append(((len(label), len(label) + len(text)), ""))
        label += text
    return Signature(label + ")", "", parameters)
