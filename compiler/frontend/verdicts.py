"""Checks one op against its declaration, once for each distinct set of inputs."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from compiler.chip import Arch, ByIsa, MissingFactError
from compiler.dialect.fields import types_of
from compiler.dialect.rules import describe
from compiler.dialect.site import Context, Fact, Fault, Faults, Rule, Site, UnknownError
from compiler.dialect.spec import ImpliedResult
from compiler.dialect.types import Attr, Handle, Type
from compiler.frontend.lifetimes import missing_in_version
from compiler.frontend.unknown_attributes import unknown_attributes
from compiler.syntax.statement import Mention, Statement
from compiler.targets import ARCH_NAMES, DEFAULT_ARCH, arch_of_device
from compiler.versions import Version
from compiler.wording import closest, counted, did_you_mean

UNKNOWN_TYPE = Handle("?")


@lru_cache(maxsize=1 << 12)
def _context(
    arch: Arch,
    version: Version | None,
    name: str,
    attributes: tuple[tuple[str, Attr], ...],
    outer: Context | None,
) -> Context:
    return Context(arch, version, name, dict(attributes), outer)


def top_context(arch: Arch, version: Version | None) -> Context:
    return _context(arch, version, "builtin.module", (), None)


def context_inside(statement: Statement, outer: Context) -> Context:
    """Equal for two spellings of a loop, so that editing its bounds does not recheck its body."""
    name, arch = statement.spec.name if statement.spec else "?", outer.arch
    attributes = statement.attributes
    if name == "builtin.module":
        arch = _arch_of_module(attributes, outer)
    return _context(arch, outer.version, name, tuple(attributes.items()), outer)


def _arch_of_module(attributes: Mapping[str, Attr], outer: Context) -> Arch:
    device = attributes.get("pto.device-spec")
    if device and (arch := arch_of_device(str(device.plain))):
        return arch
    # The outermost module's arch is settled before it is read, since an option overrides it.
    stated = attributes.get("pto.target_arch") if outer.outer else None
    arch = ARCH_NAMES.get(str(stated.plain)) if stated else None
    return arch if arch and arch is not DEFAULT_ARCH else outer.arch


@lru_cache(maxsize=1 << 14)
def argument_fact(name: str, type: Type | None, index: int, context: Context) -> Fact:
    return Fact(name, type or UNKNOWN_TYPE, None, index, broken=type is None)


@lru_cache(maxsize=1 << 12)
def unknown_fact(name: str, type: Type | None = None) -> Fact:
    return Fact(name, type or UNKNOWN_TYPE, broken=True)


@lru_cache(maxsize=1 << 15)
def site_of(statement: Statement, context: Context, *given: Fact) -> Site:
    assert statement.spec
    pairs = list(zip(statement.operands, given, strict=True))
    operands = [_as_written(mention, fact, statement) for mention, fact in pairs]
    site = Site(statement.spec, statement.layout, operands, statement.attributes, context)
    site.faults = list(_mismatches(statement, pairs)) or list(_declared(statement, site))
    is_checkable = not site.faults and all(fact.type is not UNKNOWN_TYPE for fact in operands)
    types = _result_types(statement, site, is_checkable)
    site.results = [
        Fact(mention.name, type, site, index)
        for index, (mention, type) in enumerate(zip(statement.results, types, strict=True))
    ]
    is_checkable = is_checkable and UNKNOWN_TYPE not in types
    if is_checkable:
        rules = (*site.spec.rules, _is_described)
        site.faults = list(_kinds(site, True)) or first_faults_known(rules, site)
    if is_checkable and context.version and not site.faults:
        site.faults = missing_in_version(statement, site, context.version)
    if statement.written_attributes and not site.faults:
        site.warnings = list(unknown_attributes(statement, site))
    for result in site.results:
        result.broken = bool(site.faults) or not is_checkable
    return site


def first_faults_known(rules: Iterable[Rule], site: Site) -> list[Fault]:
    """The faults of the first rule that has any. A rule that meets a broken op ends the check."""
    try:
        return next(filter(None, (list(rule(site)) for rule in rules)), [])
    except UnknownError:
        return []
    except MissingFactError as missing:
        return [Fault("unsupported", missing.about(f"`{site.name}`"))]


def _is_described(site: Site) -> Sequence[Fault]:
    """Looks up what the op does on this chip, so that nothing later finds an entry missing."""
    spec = site.spec
    for part in (spec.pipe, spec.routine, spec.scratch, spec.in_place, spec.fills_result):
        if isinstance(part, ByIsa) and site.arch.isa not in part:
            raise MissingFactError(site.arch.isa)
    return ()


def _as_written(mention: Mention, fact: Fact, statement: Statement) -> Fact:
    """A value from a broken statement is taken to have the type that is written for it."""
    if fact.type is not UNKNOWN_TYPE:
        return fact
    assert statement.spec
    return unknown_fact(fact.name, mention.type or statement.spec.operands[mention.role].only)


def _mismatches(statement: Statement, pairs: Sequence[tuple[Mention, Fact]]) -> Faults:
    for position, (mention, fact) in enumerate(pairs):
        if mention.type and fact.type is not UNKNOWN_TYPE and mention.type != fact.type:
            index = position - statement.layout[mention.role][1]
            yield Fault("type-mismatch", "", mention.role, index)  # worded where it is placed


def _declared(statement: Statement, site: Site) -> Faults:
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
    for noun, names, count in (
        ("region", spec.regions, len(statement.regions)),
        ("successor", spec.successors, len(statement.successors)),
    ):
        is_open = bool(names) and names[-1].endswith("*")
        if statement.is_generic and (
            count < len(names) - is_open or (count > len(names) and not is_open)
        ):
            message = f"`{spec.name}` has {counted(len(names), noun)}, but here it has {count}"
            yield Fault("invalid-region", message)
    yield from _kinds(site, False)


def _kinds(site: Site, of_results: bool) -> Faults:
    for name, kind in (site.spec.results if of_results else site.spec.operands).items():
        values = site.all(name)
        if len(values) < kind.least:
            yield Fault("operand-count", f"`{site.name}` needs `{name}`, {kind.description}")
        for index, value in enumerate(values):
            if value.type is not UNKNOWN_TYPE and not kind.accepts(value.type):
                message = f"{describe(name, value)} is {value.type}, but `{site.name}` needs"
                yield Fault("operand-type", f"{message} {kind.description}", name, index)


def _result_types(statement: Statement, site: Site, can_infer: bool) -> list[Type]:
    spec = site.spec
    types = [mention.type or spec.results[mention.role].only for mention in statement.results]
    if spec.infer and can_infer and not all(types):
        operands = {name: types_of(site.all(name)) for name in spec.operands}
        inferred = spec.infer(operands, site.attributes)
        types = [type or other for type, other in zip(types, inferred, strict=True)]
    elif can_infer and not all(types) and (implied := spec.fact(ImpliedResult)):
        with suppress(UnknownError):
            types = [implied.type_for(site, lambda value: value.constant)]
    return [type or UNKNOWN_TYPE for type in types]
