"""Hover on an attribute or an enum value."""

from collections.abc import Iterator

from compiler.dialect.attributes import UNIT, EnumAttr
from compiler.dialect.properties import Property
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Attr
from compiler.syntax.statement import WrittenAttribute
from pto_ls.analysis.hover.words import Row
from pto_ls.analysis.text.glossary import MODULE_ATTRIBUTES, meaning_of_case
from pto_ls.analysis.text.markdown import block, code, facts, sections


def describe(spec: OpSpec | None, written: WrittenAttribute) -> str:
    name, value = written.name, written.value
    declared = spec.attributes.get(name) if spec else None
    doc = value.enum.doc if isinstance(value, EnumAttr) else ""
    if name in MODULE_ATTRIBUTES:
        declared, doc = MODULE_ATTRIBUTES[name]
    elif spec and not doc and code(name) in spec.doc:
        doc = spec.doc
    heading = name if value == UNIT else f"{name} = {value}"
    return sections(block(heading), doc, facts(_rows(value, declared)))


def _rows(value: Attr, declared: Property | None) -> Iterator[Row]:
    if isinstance(value, EnumAttr):
        yield code(value.value), meaning_of_case(value.enum, value.value)
        yield "One of", ", ".join(map(code, value.enum.cases))
    elif declared and declared.choices:
        yield "One of", ", ".join(map(code, declared.choices))
    elif declared and value != UNIT:
        yield "Must be", declared.description
    if declared and declared.default:
        yield "Default", code(declared.default.plain)
