"""Whole types: filled in from the operands, since they run to 130 characters, or chosen."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from compiler.diagnostics import Span
from compiler.dialect import types
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import FunctionType, Type
from compiler.dialect.verifier import UNKNOWN_TYPE
from compiler.frontend.tree import Definition
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.completion.results import is_decided
from pto_ls.analysis.text.places import nodes_in, visible_values
from pto_ls.analysis.text.probing import Expected, Typing

_SKELETONS = {
    "!pto.tile_buf": "${1:vec}, ${2:16}x${3:64}x${4:f32}",
    "!pto.tensor_view": "${1:?x?}x${2:f32}",
    "!pto.partition_tensor_view": "${1:16x64}x${2:f32}",
    "!pto.ptr": "${1:f32}, ${2:gm}",
    "!pto.vreg": "${1:64}x${2:f32}",
    "!pto.mask": "${1|b32,b16,b8|}",
    "!pto.vmi.vreg": "${1:128}x${2:f32}",
    "!pto.vmi.mask": "${1:128}x${2:pred}",
    "!pto.multi_tile_buf": "${1:vec}, ${2:16}x${3:64}x${4:f32}, count=${5:2}",
    "!pto.conv_tile_buf": "mat, ${1:1x2x4x4x16}x${2:f16}, layout=#pto.conv_layout<${3:nc1hwc0}>",
}
_VALUE = re.compile(r"%[\w$.#-]+")
_JOINERS = {",": ", ", "->": " -> ", "to": " to "}
_MOST_FILLED = 24
_NEARBY_CHARACTERS = 20_000  # how far back the types that are in use are looked for

_Values = dict[str, Definition]


def is_due(typing: Typing, expected: Sequence[Expected]) -> bool:
    """Whether a type can stand at the cursor."""
    before = typing.prefix.rstrip()
    if typing.word.startswith("!") or any(form.types_for for form in expected):
        return True
    if before.startswith("^"):  # the colon that ends a label is followed by no type
        return before.endswith(":") and "(" in before and ")" not in before
    if before.startswith("!"):
        return before.endswith("=")
    is_in_function_type = re.search(r"(:|->)\s*\(([^()]*,)?\Z", before)
    return bool(is_in_function_type) or before.endswith((":", "->", " to"))


def from_operands(typing: Typing, expected: Sequence[Expected]) -> Iterator[Item]:
    """One item with as many of the following types as the operands decide."""
    if typing.spec and any(form.types_for for form in expected):
        filled = _listed_types(typing, typing.spec)
    elif typing.spec and typing.prefix.rstrip().endswith(":"):
        filled = _function_type(typing, expected)
    else:
        return
    if filled:
        yield Item(filled, "type", "from the operands")


def any_type(typing: Typing) -> Iterator[Item]:
    """All types: first those that are in use, from the nearest, and then the rest."""
    nearby = Span(max(typing.start - _NEARBY_CHARACTERS, 0), typing.start)
    spellings: dict[Type, str] = {}
    for node in reversed(nodes_in(typing.document, nearby)):
        for span, term in node.statement.terms:
            if isinstance(term, Type) and term not in spellings:
                spellings[term] = node.statement.quote(span)
    items = [Item(text, "type") for text in spellings.values() if _is_reusable(text)]
    aliases = typing.vocabulary.aliases.items()
    items += (Item(name, "type", str(meaning)) for name, meaning in aliases if name[0] == "!")
    for name, inside in _SKELETONS.items():
        items.append(Item(f"{name}<…>", "type", "", f"{name}<{inside}>", is_snippet=True))
    items += (Item(str(name), "type") for name in (*types.SCALAR_NAMES, *types.HANDLES))
    return iter({item.label: item for item in items}.values())


def _is_reusable(spelling: str) -> bool:
    return spelling.startswith("!") and "\n" not in spelling


def _as_written(value: Definition | None) -> str:
    """A value's type as its definition spells it, which may be an alias; empty if unknown."""
    if value is None or value.fact.type is UNKNOWN_TYPE:
        return ""
    span = value.mention.type_span
    written = value.node.statement.quote(span) if span else ""
    return written if _is_reusable(written) else str(value.fact.type)


def _operand_names(typing: Typing) -> list[str]:
    assert typing.node
    operands = typing.document.text[typing.node.name_span.end : typing.start]
    return [name.removesuffix("#0") for name in _VALUE.findall(operands)]


def _mentioned(typing: Typing) -> _Values:
    names = set(_operand_names(typing))
    values = (v for v in visible_values(typing.document, typing.start) if v.name in names)
    return {value.name: value for value in islice(values, len(names))}


def _function_type(typing: Typing, expected: Sequence[Expected]) -> str:
    """`(types) -> types`, as far as it is known."""
    assert typing.node
    if callee := typing.callee():
        signature = callee.statement.attributes.get("function_type")
        return signature.text if isinstance(signature, FunctionType) else ""
    if typing.document.text.startswith('"', typing.node.name_span.start):  # the generic form
        names = _operand_names(typing)
    elif form := next((form for form in expected if form.words[-1:] == ["("]), None):
        names = [mention.name for mention in form.written]
    else:
        return ""
    values = _mentioned(typing)
    inputs = [_as_written(values.get(name)) for name in names]
    return f"({', '.join(inputs)}) -> " if all(inputs) else ""


def _listed_types(typing: Typing, spec: OpSpec) -> str:
    """Adds a type and what joins it to the next, for as long as the format asks for one."""
    values, following = _mentioned(typing), typing.line_after.lstrip()

    def form_after(text: str) -> Expected | None:
        return next((f for f in typing.expected(f" {text}") if _fits(spec, f, values)), None)

    filled = joiner = ""
    certain: str | None = None  # what precedes the first type that is only likely
    for _ in range(_MOST_FILLED):
        form = form_after(filled + joiner)
        type = _type_for(spec, form, values) if form and form.types_for else ""
        is_cast = (typing.prefix + filled + joiner).rstrip().endswith(" to")
        if not type or is_cast:  # what a cast gives is the one thing that its operand does not say
            break
        result = spec.results.get(form.types_for[0].role) if form else None
        if certain is None and result and not result.only:
            certain = filled
        filled += joiner + type
        joiner = _joiner(form_after(filled))
        if not joiner or following.startswith(joiner.strip()):
            break
    return filled if certain is None or is_decided(typing, filled) else certain


def _joiner(form: Expected | None) -> str:
    if form and form.words and not form.is_complete and form.words[-1] in _JOINERS:
        return _JOINERS[form.words[-1]]
    # An optional operand that is there has a type too.
    has_more = form and "," in form.words and any(not mention.type for mention in form.written)
    return ", " if has_more else ""


def _fits(spec: OpSpec, form: Expected, values: _Values) -> bool:
    known = ((m.role, values[m.name].fact.type) for m in form.written if m.name in values)
    return all(spec.operands[role].accepts(type) for role, type in known if role in spec.operands)


def _type_for(spec: OpSpec, form: Expected, values: _Values) -> str:
    mention = form.types_for[0]
    kind = spec.results.get(mention.role)
    if kind is None:
        return _as_written(values.get(mention.name))
    if kind.only:
        return kind.only.text
    if not kind.least or kind.accepts(types.NONE):  # it may be absent, or anything at all
        return ""
    # A result of an operand's kind most often has that operand's type.
    operands = (values[m.name] for m in form.written if m.name in values)
    return _as_written(next((value for value in operands if kind.accepts(value.fact.type)), None))
