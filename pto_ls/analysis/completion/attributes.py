"""The names and values of attributes."""

import re
from collections.abc import Iterator, Sequence

from compiler.dialect.enums import ENUMS, KERNEL_KIND
from compiler.dialect.properties import BOOL, FLAG, Property, choice, enum
from compiler.dialect.spec import OpSpec
from compiler.syntax.formats import attribute_field
from compiler.syntax.terms import Vocabulary
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.hover.attributes import KNOWN_ATTRIBUTES
from pto_ls.analysis.text.probing import Expected

_OPEN_DICTIONARY = re.compile(r"\{(?P<earlier>[^{}]*,)?\s*(?:(?P<key>[\w.]+)\s*=\s*)?\Z")
_OF_FUNCTIONS = {
    "pto.target_arch": choice("a2 a3 a5"),
    "pto.backend": choice("emitc vpto"),
    "pto.kernel_kind": enum(KERNEL_KIND),
    "pto.kernel": FLAG,
}


def in_dictionary(prefix: str, spec: OpSpec | None) -> list[Item] | None:
    """None if `prefix` does not end inside `{...}`."""
    found = _OPEN_DICTIONARY.search(prefix)
    if not found or not spec:
        return None
    declared = _OF_FUNCTIONS if spec.name in ("builtin.module", "func.func") else spec.attributes
    if found["key"]:
        return list(_values(declared[found["key"]])) if found["key"] in declared else []
    return [
        Item(
            name,
            "attribute",
            part.description,
            name if part is FLAG else f"{name} = ",
            doc=KNOWN_ATTRIBUTES.get(name, ""),
        )
        for name, part in declared.items()
        if not re.search(rf"\b{name}\b", found["earlier"] or "")
    ]


def _values(declared: Property) -> Iterator[Item]:
    if declared.enum:
        yield from (Item(declared.enum.spell(case), "case") for case in declared.enum.cases)
    yield from (Item(f'"{word}"', "case") for word in declared.choices)
    if declared.description == BOOL.description:
        yield from (Item(word, "case") for word in ("true", "false"))


def in_syntax(spec: OpSpec, expected: Sequence[Expected], prefix: str) -> Iterator[Item]:
    """An attribute that has its own place in the op's syntax, as the pipes of a flag do."""
    for name in dict.fromkeys(name for each in expected for name in each.attributes):
        declared, field = spec.attributes[name], attribute_field(spec, name)
        cases = declared.enum.cases if declared.enum else declared.choices
        for template in ["{}"] if prefix.endswith("<") else field.templates if field else []:
            yield from (Item(template.format(case), "case", name) for case in cases)


def any_attribute(vocabulary: Vocabulary) -> Iterator[Item]:
    yield from (Item(name, "attribute") for name in vocabulary.aliases if name[0] == "#")
    for each in ENUMS.values():
        if not each.is_numbered:
            choices = f"${{1|{','.join(each.cases)}|}}"
            yield Item(each.spell("…"), "attribute", "", each.spell(choices), True, each.doc)
