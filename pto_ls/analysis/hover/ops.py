"""Hover on an op, which is also its entry in the op reference."""

from collections.abc import Iterable, Iterator

from compiler.chip import Arch
from compiler.dialect.kinds import Effect, Kind
from compiler.dialect.rules import ElementTypes, OnArch, OnlyOn
from compiler.dialect.site import Rule, Site
from compiler.dialect.spec import OpSpec
from pto_ls.analysis.hover.words import PIPES, Row
from pto_ls.analysis.text.markdown import block, code, facts, sections
from pto_ls.analysis.text.op_syntax import outlines
from pto_ls.analysis.views.insights import ChosenTemplate

_EFFECTS = {
    Effect.READ: "read",
    Effect.WRITE: "written",
    Effect.READ | Effect.WRITE: "read and written",
    Effect.WRITE | Effect.SCRATCH: "scratch",
}


def describe(
    spec: OpSpec,
    arch: Arch | None = None,
    site: Site | None = None,
    templates: Iterable[ChosenTemplate] = (),
) -> str:
    syntax = "\n".join(dict.fromkeys(outline.text for outline in outlines(spec)))
    rows = [
        ("VPTO template", f"{code(name)}. {doc}".strip()) for name, doc in dict.fromkeys(templates)
    ]
    rows += [*_pipe(spec, arch, site), *_limits(spec.rules, "")]
    rows += _parts("Operands", ((name, _kind(kind)) for name, kind in spec.operands.items()))
    attributes = spec.attributes.items()
    rows += _parts("Attributes", ((name, part.description) for name, part in attributes))
    return sections(block(syntax), spec.doc, facts(rows))


def _pipe(spec: OpSpec, arch: Arch | None, site: Site | None) -> Iterator[Row]:
    is_sound = site and not site.faults and not any(fact.broken for fact in site.operands)
    pipe = site.pipe(arch) if site and arch and is_sound else spec.pipe
    if callable(pipe):
        yield "Pipe", "depends on the operands"
    elif pipe:
        yield "Pipe", f"{code(pipe)}, {PIPES[pipe]}"


def _limits(rules: Iterable[Rule], where: str) -> Iterator[Row]:
    for rule in rules:
        if isinstance(rule, OnArch):
            yield from _limits(rule.rules, f" on {rule.arch.label}")
        elif isinstance(rule, OnlyOn):
            yield "Chips", f"only {rule.arch.label}"
        elif isinstance(rule, ElementTypes):
            yield f"Element types{where}", f"{rule.accepted} ({', '.join(rule.names.split())})"


def _kind(kind: Kind) -> str:
    count = "any number" if kind.most is None else "" if kind.least else "optional"
    return ", ".join(filter(None, (kind.description, count, _EFFECTS.get(kind.effect))))


def _parts(label: str, parts: Iterable[tuple[str, str]]) -> list[Row]:
    return [(label, "; ".join(f"{code(name)}: {about}" for name, about in parts))]
