"""An op's syntax for people: as a line to read, and as a snippet to fill in."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

from compiler.dialect.spec import OpSpec
from compiler.syntax import elements as e
from compiler.syntax.directives import Directive
from compiler.syntax.formats import forms_of
from compiler.syntax.parser import SHORT_NAMES
from compiler.syntax.spellings import AttributeField

# Between guillemets stands what the user fills in.
_DIRECTIVES = {
    "Branch": "«^block»",
    "BranchTable": "[default: «^block»]",
    "CalleeType": "(«types») -> («types»)",
    "ForHeader": "«%i» = «%lower» to «%upper» step «%step»",
    "FunctionalType": "(«types») -> («types»)",
    "MixedList": "[«values»]",
    "ResultList": "«type»",
    "Signature": "(«arguments»)",
    "SwitchCases": " case «0» {…} default {…}",
    "SymbolName": "@«name»",
    "TypeAttribute": "«type»",
    "TypedValue": "«0» : «index»",
    "WhileHeader": "(«%x» = «%init») : («type») -> «type»",
}
_WRITTEN_NAMES = {
    full: short for short, full in SHORT_NAMES.items() if short in ("module", "return")
}


class Outline(NamedTuple):
    text: str
    parameters: dict[str, tuple[int, int]]  # where each operand and attribute stands in the text


def written_name(spec: OpSpec) -> str:
    return _WRITTEN_NAMES.get(spec.name, spec.name)


def _parts(element: e.Element, in_full: bool) -> Iterator[str]:
    match element:
        case e.Space():
            yield " "
        case e.Literal():
            yield element.text
        case e.Operands():
            yield f"«%{element.name}»" + "…" * (in_full and element.kind.most is None)
        case e.Types():
            yield "«type»"
        case e.RecentTypes():
            yield "«types»"
        case e.RegionField():
            yield "{…}"
        case AttributeField():
            yield element.templates[0].format(f"«{element.name}»")
        case e.Run():
            for item in element.items:
                yield from _parts(item, in_full)
        case e.Group():
            yield from _group(element, in_full)
        case Directive():
            yield _DIRECTIVES.get(type(element).__name__, "")


def _group(group: e.Group, in_full: bool) -> Iterator[str]:
    texts = ["".join(_parts(run, in_full)).strip() for run in group.alternatives]
    if isinstance(group, e.Listed):
        yield ", ".join(texts)
    elif isinstance(group, e.Choice) or texts == ["{…}"]:
        yield f"({' | '.join(texts)})" if in_full and texts[1:] else texts[0]
    elif in_full and any(texts):
        yield f"⟨{' | '.join(texts)}⟩" + "…" * isinstance(group, e.Repeat)


def _template(spec: OpSpec, form: e.Run | None, in_full: bool) -> str:
    if form is None:
        operands = ", ".join(f"«%{name}»" for name in spec.operands)
        return f'"{spec.name}"({operands}) : («types») -> («types»)'
    clings = form.items and isinstance(form.items[0], e.Literal) and form.items[0].text in "([<"
    text = f"{written_name(spec)}{'' if clings else ' '}{''.join(_parts(form, in_full))}"
    text = re.sub(r" +", " ", text).replace(" )", ")").replace(" ,", ",").strip()
    return text if in_full else text.replace("{…}", "{\n\t«»\n}")


@cache
def outlines(spec: OpSpec) -> list[Outline]:
    """One for each form. `⟨...⟩` is optional."""
    names = [f"%{name}" for name, kind in spec.results.items() if kind.least]
    found = []
    for form in forms_of(spec) or [None]:
        text = f"{', '.join(names)} = " if names else ""
        parameters: dict[str, tuple[int, int]] = {}
        for position, part in enumerate(re.split("[«»]", _template(spec, form, True))):
            if position % 2 and part.lstrip("%") in (*spec.operands, *spec.attributes):
                parameters.setdefault(part.lstrip("%"), (len(text), len(text) + len(part)))
            text += part
        found.append(Outline(text, parameters))
    return found


@cache
def snippet(spec: OpSpec, with_results: bool) -> str:
    """In LSP's snippet syntax, without the optional parts."""
    names = [f"«%{name}»" for name, kind in spec.results.items() if kind.least and with_results]
    template = _template(spec, next(iter(forms_of(spec)), None), False)
    stops = count(1)
    assigned = f"{', '.join(names)} = " if names else ""
    return re.sub("«(.*?)»", lambda field: f"${{{next(stops)}:{field[1]}}}", assigned + template)
