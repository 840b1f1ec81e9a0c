"""One statement as it is written. Spans count from the start of its own text, regions left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.diagnostics import Diagnostic, Span
from compiler.dialect.attributes import Location
from compiler.dialect.fields import Layout
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Attr, Type


@dataclass(slots=True, eq=False)
class Mention:
    """A value or block, where it is used or defined, with the type that is written for it.

    The name of one of several results is `%x#1`; `%x#0` is just `%x`. An unnamed result has the
    span of the op's name.
    """

    name: str
    span: Span
    role: str = ""  # the name of the operand or result in the op's declaration
    type: Type | None = None
    type_span: Span | None = None


class WrittenAttribute(NamedTuple):
    name: str
    value: Attr
    span: Span  # of the value; of the name where there is none
    name_span: Span | None = None  # where it stands in a dictionary


class WrittenRegion(NamedTuple):
    role: str
    arguments: Sequence[Mention] = ()  # those that the op's own text names
    is_cut: bool = True  # False for `{}`, which is no chunk of its own


@dataclass(slots=True, eq=False)
class Statement:
    """An op, a block label (whose arguments are its `results`), or an alias definition."""

    text: str
    span: Span
    name: str = ""
    name_span: Span = Span(0, 0)  # noqa: RUF009 - a tuple
    spec: OpSpec | None = None  # for a misspelt name, the op that was probably meant
    layout: Layout = field(default_factory=dict)
    form: str = ""  # the one of the op's forms that it is written in
    is_generic: bool = False
    is_broken: bool = False  # only names and spans can be trusted
    results: Sequence[Mention] = ()
    operands: Sequence[Mention] = ()  # in declared order; in written order if broken
    operand_names: Sequence[str] = ()
    successors: Sequence[Mention] = ()
    regions: Sequence[WrittenRegion] = ()  # in written order
    attributes: dict[str, Attr] = field(default_factory=dict)  # with the stored defaults
    written_attributes: Sequence[WrittenAttribute] = ()
    terms: Sequence[tuple[Span, Attr]] = ()  # every type and attribute that was read
    location: Location | None = None
    location_span: Span | None = None
    diagnostics: Sequence[Diagnostic] = ()

    def mentions(self, role: str) -> Sequence[Mention]:
        is_result, start, end = self.layout.get(role, (False, 0, 0))
        return (self.results if is_result else self.operands)[start:end]

    def written(self, attribute: str) -> WrittenAttribute | None:
        return next((w for w in self.written_attributes if w.name == attribute), None)

    def quote(self, span: Span) -> str:
        return self.text[span.start : span.end]
