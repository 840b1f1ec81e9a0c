"""Hover on an attribute or an enum value."""

from compiler.chip import Space
from compiler.dialect.attributes import EnumAttr
from compiler.dialect.enums import ADDRESS_SPACE
from compiler.dialect.spec import OpSpec
from compiler.syntax.statement import WrittenAttribute
from pto_ls.analysis.hover.words import LAYOUTS, MEMORIES, PIPES
from pto_ls.analysis.text.markdown import block, code, facts, sections

# Those that modules and functions carry, which no op declares.
KNOWN_ATTRIBUTES = {
    "pto.target_arch": 'The chip to compile for: "a2", "a3" or "a5". A flag overrides it.',
    "pto.backend": 'The back end: "emitc" for C++, or "vpto". A flag overrides it.',
    "pto.kernel_kind": "The core that runs this code: cube or vector.",
    "pto.kernel": "Marks a function that the host launches.",
    "pto.entry": "Marks a function that the host launches.",
    "pto.simt_entry": "Marks a function that `pto.simt_launch` runs on many threads.",
}


def describe(spec: OpSpec | None, written: WrittenAttribute) -> str:
    name, value = written.name, written.value
    declared = spec.attributes.get(name) if spec else None
    doc, rows = KNOWN_ATTRIBUTES.get(name, ""), []
    if isinstance(value, EnumAttr):
        doc = doc or value.enum.doc
        is_memory = value.enum is ADDRESS_SPACE
        meaning = (
            MEMORIES[Space(value.value)]
            if is_memory
            else (PIPES | LAYOUTS).get(value.value.upper())
        )
        rows = [
            (code(value.value), meaning or ""),
            ("One of", ", ".join(map(code, value.enum.cases))),
        ]
    elif declared:
        rows = [("Must be", declared.description)]
    if declared and declared.default:
        rows.append(("Default", code(declared.default.plain)))
    return sections(block(f"{name} = {value}"), doc, facts(rows))
