"""Checks a site against its op's declaration. The front end and `Op.verify` share these checks."""

from functools import cache

from compiler.chip import ByIsa, MissingFactError
from compiler.dialect.rules import describe, first_faults
from compiler.dialect.site import Fault, Faults, Site, UnknownError
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Handle
from compiler.wording import closest, counted, did_you_mean

UNKNOWN_TYPE = Handle("?")


def attribute_faults(site: Site) -> Faults:
    spec = site.spec
    for name, declared in spec.attributes.items():
        value = site.attributes.get(name)
        if value is None and declared.required:
            others = [other for other in site.attributes if other not in spec.attributes]
            guess = closest(name, others)
            message = f"`{spec.name}` needs the attribute `{name}`, {declared.description}"
            yield Fault("missing-attribute", message, guess)
        elif value is not None and not declared.accepts(value):
            guess = closest(str(value.plain), declared.choices)
            instead = guess and f'"{guess}"'
            message = f"`{name}` is {value}, but must be {declared.description}"
            yield Fault("attribute-value", message + did_you_mean(instead), name, instead=instead)


def region_faults(site: Site, regions: int, successors: int) -> Faults:
    spec = site.spec
    for noun, names, count in (
        ("region", spec.regions, regions),
        ("successor", spec.successors, successors),
    ):
        is_open = bool(names) and names[-1].endswith("*")
        if count < len(names) - is_open or (count > len(names) and not is_open):
            message = f"`{spec.name}` has {counted(len(names), noun)}, but here it has {count}"
            yield Fault("invalid-region", message)


def kind_faults(site: Site, *, of_results: bool) -> Faults:
    values = site.results if of_results else site.operands
    for name, kind in (site.spec.results if of_results else site.spec.operands).items():
        _, start, end = site.layout[name]
        if end - start < kind.least:
            yield Fault("operand-count", f"`{site.name}` needs `{name}`, {kind.description}")
        for position in range(start, end):
            value = values[position]
            if value.type is not UNKNOWN_TYPE and not kind.accepts(value.type):
                message = f"{describe(name, value)} is {value.type}, but `{site.name}` needs"
                yield Fault("operand-type", f"{message} {kind.description}", name, position - start)


def rule_faults(site: Site) -> list[Fault]:
    """The faults of the first rule that has any. A rule that meets a broken op ends the check."""
    try:
        faults = first_faults(site.spec.rules, site)
        if not faults and not _is_described(site.spec, site.arch.isa):
            raise MissingFactError(site.arch.isa)
        return faults
    except UnknownError:
        return []
    except MissingFactError as missing:
        return [Fault("unsupported", missing.about(f"`{site.name}`"))]


@cache
def _is_described(spec: OpSpec, isa: str) -> bool:
    """Whether the op says what it does on this chip, so that nothing later finds a gap."""
    parts = spec.pipe, spec.routine, spec.scratch, spec.in_place, spec.fills_result
    return all(isa in part for part in parts if isinstance(part, ByIsa))
