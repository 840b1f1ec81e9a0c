"""An op's syntax for people: as a line to read, and as a snippet to fill in.

Both come from a template, in which `«...»` is for the user to fill in and `⟨...⟩` is optional.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

from compiler.dialect.properties import SYMBOL
from compiler.dialect.spec import OpSpec
from compiler.syntax import directives as d
from compiler.syntax import elements as e
from compiler.syntax.formats import forms_of
from compiler.syntax.operations import SHORT_NAMES
from compiler.syntax.spellings import AttributeField

_REGION = "{…}"
_FUNCTION_TYPE = "(«types») -> («types»)"
_FIXED_TEXTS: dict[type[e.FormatElement], str] = {
    e.Whitespace: " ",
    e.Types: "«type»",
    e.ShortPointerType: "«type»",
    e.RecentTypes: "«types»",
    e.RegionField: _REGION,
    d.BranchTarget: "«^block»⟨(%values… : types)⟩",
    d.BranchTable: "[default: «^block»⟨, 0: ^block⟩]",
    d.CalleeType: _FUNCTION_TYPE,
    d.ForHeader: "«%i» = «%lower» to «%upper» step «%step» ⟨iter_args(%x = %init) -> (types)⟩",
    d.FunctionalType: _FUNCTION_TYPE,
    d.MixedList: "[«values»]",
    d.ResultList: "«type»",
    d.ResultUnlessImplied: "«type»",
    d.FunctionSignature: "(«arguments») ⟨-> types⟩",
    d.SwitchCases: f" case «0» {_REGION} default {_REGION}",
    d.SymbolName: "@«name»",
    d.TypeAttribute: "«type»",
    d.TypedValue: "«0» : «index»",
    d.WhileHeader: "(«%x» = «%init») : («type») -> «type»",
}
_WRITTEN_NAMES = {SHORT_NAMES[short]: short for short in ("module", "return")}
_FIELD = re.compile("«(.*?)»")
_OPTIONAL = re.compile("⟨[^⟨⟩]*⟩…?")
_RUN_OF_TYPES = re.compile("«types?»(?:(?:,| ->) «types?»)*")


class Outline(NamedTuple):
    text: str
    parameters: dict[str, tuple[int, int]]  # where each operand and attribute stands in the text


def written_name(spec: OpSpec) -> str:
    return _WRITTEN_NAMES.get(spec.name, spec.name)


@cache
def outlines(spec: OpSpec) -> list[Outline]:
    """One for each form."""
    found = []
    for template in _templates(spec, in_full=True):
        text, parameters = "", dict[str, tuple[int, int]]()
        for position, part in enumerate(_FIELD.split(_results(spec, "{}") + template)):
            name = part.removeprefix("%")
            if position % 2 and (name in spec.operands or name in spec.attributes):
                parameters.setdefault(name, (len(text), len(text) + len(part)))
            text += part
        found.append(Outline(text, parameters))
    return found


@cache
def snippet(spec: OpSpec, with_results: bool) -> str:
    """The first form without its optional parts, in LSP's snippet syntax."""
    template = _tidied(_OPTIONAL.sub("", _templates(spec, in_full=False)[0]))
    # Completion fills in a run of types as one, and a placeholder would only filter its list.
    template = _RUN_OF_TYPES.sub("«»", template)
    template = template.replace(_REGION, "{\n\t«»\n}")
    if with_results:
        template = _results(spec, "«{}»") + template
    stops = count(1)
    return _FIELD.sub(lambda field: f"${{{next(stops)}:{field[1]}}}", template)


def _results(spec: OpSpec, marked: str) -> str:
    names = [marked.format(f"%{name}") for name, kind in spec.results.items() if kind.least]
    return f"{', '.join(names)} = " if names else ""


def _templates(spec: OpSpec, in_full: bool) -> list[str]:
    if not spec.forms:
        operands = ", ".join(f"«%{name}»" for name in spec.operands)
        dictionary = _Writer(spec, set(), in_full).dictionary()
        return [_tidied(f'"{spec.name}"({operands}) {dictionary} : {_FUNCTION_TYPE}')]
    found = []
    for form, source in zip(forms_of(spec), spec.forms, strict=True):
        gap = "" if source.startswith(("(", "[$")) else " "
        text = _Writer(spec, set(_named_in(form)), in_full).text(form)
        found.append(_tidied(written_name(spec) + gap + text))
    return found


def _tidied(template: str) -> str:
    return re.sub(r" +(?=[ ),⟩]|⟨,)", "", template).strip()


def _named_in(element: e.FormatElement) -> Iterator[str]:
    """The attributes that have a place of their own in it, among other names."""
    match element:
        case AttributeField() | e.Setting():
            yield element.name
        case d.Directive() if not isinstance(element, d.FullDictionary):
            yield from (*element.names, *element.owns)
        case e.Concatenation():
            yield from (name for item in element.items for name in _named_in(item))
        case e.Group():
            yield from (name for run in element.alternatives for name in _named_in(run))


class _Writer(NamedTuple):
    spec: OpSpec
    placed: set[str]
    in_full: bool  # with all alternatives, and not only what must be written

    def text(self, element: e.FormatElement) -> str:
        match element:
            case e.Literal():
                return element.text
            case e.OperandList():
                is_list = self.in_full and element.kind.most is None and not element.repeated
                return f"«%{element.name}»…" if is_list else f"«%{element.name}»"
            case AttributeField():
                sigil = "@" if element.declared is SYMBOL else ""
                return sigil + element.templates[0].format(f"«{element.name}»")
            case e.AttributeDictionary() | d.FullDictionary():
                return f" {self.dictionary()}"
            case e.Concatenation():
                return "".join(map(self.text, element.items))
            case e.Group():
                return self._group(element)
        return _FIXED_TEXTS.get(type(element), "")

    def dictionary(self) -> str:
        left = {n: part for n, part in self.spec.attributes.items() if n not in self.placed}
        required = [f"{name} = «{name}»" for name, part in left.items() if part.required]
        if required:
            return f"{{{', '.join(required)}}}"
        return "⟨{attributes}⟩" if left else ""

    def _group(self, group: e.Group) -> str:
        texts = list(dict.fromkeys(self.text(run).strip() for run in group.alternatives))
        if isinstance(group, e.Listed):
            return ", ".join(texts)
        if isinstance(group, e.Choice) or texts == [_REGION]:
            return f"({' | '.join(texts)})" if self.in_full and len(texts) > 1 else texts[0]
        if not (self.in_full and any(texts)):
            return ""
        if isinstance(group, e.AnyOrder):
            return "".join(f" ⟨{text}⟩" for text in texts)
        return f" ⟨{' | '.join(texts)}⟩" + ("…" if isinstance(group, e.Repeat) else "")
