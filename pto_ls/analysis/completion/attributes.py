"""The names and values of attributes."""

import re
from collections.abc import Iterator, Mapping, Sequence

from compiler.dialect.enums import ENUMS
from compiler.dialect.properties import BOOL, FLAG, Property
from compiler.dialect.spec import OpSpec
from compiler.syntax.formats import attribute_field
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.text.glossary import MODULE_ATTRIBUTES, meaning_of_case
from pto_ls.analysis.text.probing import Expected, Typing

_OPEN_DICTIONARY = re.compile(r"\{(?P<earlier>[^{}]*,)?\s*(?:(?P<key>[\w.]+)\s*=\s*)?\Z")


def in_dictionary(typing: Typing) -> list[Item] | None:
    """Completions inside `{...}`; None outside, and after a name that the op does not declare."""
    found = _OPEN_DICTIONARY.search(typing.prefix)
    if not found or not typing.spec:
        return None
    declared = _entries_of(typing.spec)
    if key := found["key"]:
        return list(_values(declared[key])) if key in declared else None
    given = re.findall(r"[\w.]+", found["earlier"] or "")
    return [_name(name, part) for name, part in declared.items() if name not in given]


def in_syntax(typing: Typing, expected: Sequence[Expected]) -> Iterator[Item]:
    """An attribute that has its own place in the op's syntax, as the pipes of a flag do."""
    for name, declared in _due(typing, expected).items():
        field = attribute_field(typing.spec, name) if typing.spec else None
        if field is None or field.spellings == ["full"]:
            yield from _values(declared)
            continue
        cases = declared.enum.cases if declared.enum else declared.choices
        for template in ["{}"] if typing.prefix.endswith("<") else field.templates:
            yield from (_case(template.format(case), case, declared) for case in cases)


def in_full(typing: Typing, expected: Sequence[Expected]) -> Iterator[Item]:
    """Completions after a `#`: the values of the attribute that is due, or else any attribute."""
    due = _due(typing, expected).values()
    yield from (item for declared in due for item in _values(declared))
    yield from (Item(name, "attribute") for name in typing.vocabulary.aliases if name[0] == "#")
    for enum in () if due else ENUMS.values():
        if not enum.is_numbered:
            with_choices = enum.spell(f"${{1|{','.join(enum.cases)}|}}")
            yield Item(enum.spell("…"), "attribute", "", with_choices, True, enum.doc)


def _entries_of(spec: OpSpec) -> Mapping[str, Property]:
    if spec.is_module or spec.is_function:
        return {name: known.declared for name, known in MODULE_ATTRIBUTES.items()}
    return spec.attributes


def _due(typing: Typing, expected: Sequence[Expected]) -> dict[str, Property]:
    declared = typing.spec.attributes if typing.spec else {}
    return {name: declared[name] for form in expected for name in form.attributes}


def _name(name: str, declared: Property) -> Item:
    known = MODULE_ATTRIBUTES.get(name)
    doc = known.doc if known else declared.enum.doc if declared.enum else ""
    insert = name if declared is FLAG else f"{name} = "
    return Item(name, "attribute", declared.description.replace("`", ""), insert, doc=doc)


def _values(declared: Property) -> Iterator[Item]:
    if enum := declared.enum:
        yield from (_case(enum.spell(case), case, declared) for case in enum.cases)
    yield from (Item(f'"{word}"', "case") for word in declared.choices)
    if declared.accepts is BOOL.accepts:
        yield from (Item(word, "case") for word in ("true", "false"))


def _case(label: str, case: str, declared: Property) -> Item:
    meaning = meaning_of_case(declared.enum, case) if declared.enum else ""
    return Item(label, "case", meaning or (case if case not in label else ""))
