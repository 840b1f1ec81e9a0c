"""Hover on an op, which is also its entry in the op reference."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from compiler.chip import Arch, Pipe
from compiler.dialect.kinds import Effect, Kind
from compiler.dialect.properties import Property
from compiler.dialect.routines import PLAIN, ScratchUse
from compiler.dialect.rules import Changed, ElementTypes, OnlyOn, RulesByIsa
from compiler.dialect.site import Rule, Site
from compiler.dialect.spec import OpSpec, lifetime_of
from compiler.targets import isa_label
from compiler.wording import one_of
from pto_ls.analysis.hover.words import Row
from pto_ls.analysis.text.glossary import PIPES
from pto_ls.analysis.text.markdown import block, code, facts, sections
from pto_ls.analysis.text.op_syntax import outlines
from pto_ls.analysis.views.insights import ChosenTemplate, Fusion

_MOST_CASES = 8  # a longer list is left to the hover of the attribute itself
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
    fusions: Iterable[Fusion] = (),
) -> str:
    operands = {name: kind_in_words(kind) for name, kind in spec.operands.items()}
    attributes = {name: _attribute(declared) for name, declared in spec.attributes.items()}
    rows = [
        *(("VPTO template", f"{code(name)}. {doc}".strip()) for name, doc in templates),
        *(row for fusion in fusions for row in _fusion(fusion)),
        ("In ptoas", str(spec.lifetime)),
        *_execution(spec, arch, site),
        *_limits(spec.rules, ""),
        *(row for limit in spec.library for row in _limits(limit.rules, " in pto-isa")),
        ("Operands", _listed(operands)),
        ("Attributes", _listed(attributes)),
    ]
    return sections(block(_syntax(spec)), spec.doc, facts(rows))


def _fusion(fusion: Fusion) -> Iterator[Row]:
    yield "Fused with", ", ".join(map(code, fusion.loop_mates))
    yield "Starts a loop" if fusion.loop_mates else "Not fused", fusion.obstacle
    if not fusion.loop_mates and not fusion.obstacle:
        yield "Not fused", "no other vector op of its block can join it"
    if not fusion.is_stored:
        yield "Result", "never stored, as nothing reads it from memory"
    yield "In one vector scope with", ", ".join(map(code, fusion.scope_mates))


def kind_in_words(kind: Kind) -> str:
    words = [kind.description]
    if kind.most is None:
        words.append("any number")
    elif not kind.least:
        words.append("optional")
    if kind.effect in _EFFECTS:
        words.append(_EFFECTS[kind.effect])
    return ", ".join(filter(None, [*words, str(kind.lifetime)]))


def _syntax(spec: OpSpec) -> str:
    """The op's syntax, without the forms that only let a comma be left out."""
    forms: dict[str, str] = {}
    for outline, form in zip(outlines(spec), spec.forms or [""], strict=True):
        note = f"  // {lifetime}" if (lifetime := str(lifetime_of(form))) else ""
        forms.setdefault(outline.text.replace("⟨,⟩", ","), outline.text + note)
    return "\n".join(forms.values())


def _execution(spec: OpSpec, arch: Arch | None, site: Site | None) -> Iterator[Row]:
    """What the library does with the op at a site; without a site, its pipe if it has only one."""
    if site and arch and not site.faults and not any(fact.broken for fact in site.operands):
        yield from _routine(site, arch)
    elif isinstance(spec.pipe, Pipe) and spec.routine is PLAIN:
        yield "Pipe", _pipe_in_words(spec.pipe)
    elif spec.pipe or spec.routine is not PLAIN:
        yield "Pipe", "depends on the operands and the chip"


def _pipe_in_words(pipe: Pipe) -> str:
    return f"{code(pipe)}, {PIPES[pipe]}"


def _routine(op: Site, arch: Arch) -> Iterator[Row]:
    if pipes := op.pipes(arch):
        first, last = pipes
        ending = "several pipes" if last is Pipe.ALL else _pipe_in_words(last)
        yield "Pipe", _pipe_in_words(first) + ("" if first is last else f"; it ends on {ending}")
    routine, scratch = op.routine(arch), op.scratch(arch)
    clobbered = [code(role) for role, effect in routine.effects.items() if effect.writes]
    yield "Also writes", ", ".join(clobbered)
    yield "Hidden scratch", ", ".join(f"UB from byte {part.start}" for part in routine.hidden)
    yield "Uses", ", ".join(map(str, routine.flags))
    if op.has("tmp") and (scratch is None or scratch.use is ScratchUse.PLACEHOLDER):
        yield "Scratch", f"`tmp` is not touched in this form on {arch.label}"
    if harm := op.in_place(arch).harm:
        yield "Cannot work in place", harm


def _limits(rules: Iterable[Rule], where: str) -> Iterator[Row]:
    for rule in rules:
        if isinstance(rule, RulesByIsa):
            for isa, its_rules in rule.items():
                yield from _limits(its_rules, f"{where} on {isa_label(isa)}")
        elif isinstance(rule, Changed):
            yield from _limits(rule.old, f"{where} before ptoas {rule.version}")
            yield from _limits(rule.new, f"{where} since ptoas {rule.version}")
        elif isinstance(rule, OnlyOn):
            yield "Chips", f"only {isa_label(rule.isa)}"
        elif isinstance(rule, ElementTypes):
            yield f"Element types{where}", f"{rule.accepted} ({', '.join(rule.names.split())})"


def _attribute(declared: Property) -> str:
    text, enum = declared.description, declared.enum
    if enum and not enum.is_numbered and len(enum.cases) <= _MOST_CASES:
        text += f" with {one_of(enum.cases)}"
    return ", ".join(filter(None, [text, str(declared.lifetime)]))


def _listed(descriptions: Mapping[str, str]) -> str:
    """Neighbours that are alike are described once."""
    runs = groupby(descriptions, key=descriptions.__getitem__)
    return "; ".join(f"{', '.join(map(code, names))}: {text}" for text, names in runs)
