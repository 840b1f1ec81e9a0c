"""Checks one op against its declaration, once for each distinct set of inputs."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import repeat
from operator import is_
from typing import cast

from compiler.chip import Arch
from compiler.dialect.fields import types_of
from compiler.dialect.site import Context, Fact, Fault, Faults, Site, UnknownError
from compiler.dialect.spec import ImpliedResult
from compiler.dialect.types import Attr, Type
from compiler.dialect.verifier import (
    UNKNOWN_TYPE,
    attribute_faults,
    kind_faults,
    region_faults,
    rule_faults,
)
from compiler.frontend.lifetimes import missing_in_version
from compiler.frontend.unknown_attributes import unknown_attributes
from compiler.syntax.statement import Mention, Statement
from compiler.versions import Version


@lru_cache(maxsize=1 << 12)
def _context(
    arch: Arch,
    version: Version | None,
    name: str,
    attributes: tuple[tuple[str, Attr], ...],
    outer: Context | None,
    is_broken: bool = False,
) -> Context:
    return Context(arch, version, name, dict(attributes), outer, is_broken)


def top_context(arch: Arch, version: Version | None) -> Context:
    return _context(arch, version, "builtin.module", (), None)


def context_inside(statement: Statement, outer: Context) -> Context:
    """The context of an op's regions. It omits operands, so new bounds do not recheck a loop."""
    name = statement.spec.name if statement.spec else "?"
    attributes = statement.attributes
    arch = outer.arch_inside(name, attributes)
    return _context(
        arch, outer.version, name, tuple(attributes.items()), outer, statement.is_broken
    )


@lru_cache(maxsize=1 << 14)
def argument_fact(name: str, type: Type | None, index: int, context: Context) -> Fact:
    return Fact(name, type or UNKNOWN_TYPE, None, index, broken=type is None)


@lru_cache(maxsize=1 << 12)
def unknown_fact(name: str, type: Type | None = None) -> Fact:
    return Fact(name, type or UNKNOWN_TYPE, broken=True)


@lru_cache(maxsize=1 << 15)
def site_of(statement: Statement, context: Context, *given: Fact) -> Site:
    assert statement.spec
    operands: Sequence[Fact] = given
    is_checkable = _are_known(types_of(given))
    if not is_checkable:
        operands = list(map(partial(_as_written, statement), statement.operands, given))
        is_checkable = _are_known(types_of(operands))
    site = Site(statement.spec, statement.layout, operands, statement.attributes, context)
    site.faults = list(_mismatches(statement, given)) or _declared(statement, site)
    is_checkable = is_checkable and not site.faults
    types = _result_types(statement, site, is_checkable)
    site.results = [
        Fact(mention.name, type, site, index)
        for index, (mention, type) in enumerate(zip(statement.results, types, strict=True))
    ]
    is_checkable = is_checkable and _are_known(types)
    if is_checkable:
        site.faults = list(kind_faults(site, of_results=True)) or rule_faults(site)
    if is_checkable and context.version and not site.faults:
        site.faults = missing_in_version(statement, site, context.version)
    if statement.written_attributes and not site.faults:
        site.warnings = list(unknown_attributes(statement, site))
    for result in site.results:
        result.broken = bool(site.faults) or not is_checkable
    return site


def _are_known(types: Sequence[Type]) -> bool:
    return not any(map(is_, types, repeat(UNKNOWN_TYPE)))


def _as_written(statement: Statement, mention: Mention, fact: Fact) -> Fact:
    """A value from a broken statement is taken to have the type that is written for it."""
    if fact.type is not UNKNOWN_TYPE:
        return fact
    assert statement.spec
    return unknown_fact(fact.name, mention.type or statement.spec.operands[mention.role].only)


def _mismatches(statement: Statement, given: Sequence[Fact]) -> Faults:
    for position, mention in enumerate(statement.operands):
        written, found = mention.type, given[position].type
        if written and written is not found and found is not UNKNOWN_TYPE and written != found:
            index = position - statement.layout[mention.role][1]
            yield Fault("type-mismatch", "", mention.role, index)  # worded where it is placed


def _declared(statement: Statement, site: Site) -> list[Fault]:
    faults = list(attribute_faults(site)) if site.spec.attributes else []
    if statement.is_generic:
        faults += region_faults(site, len(statement.regions), len(statement.successors))
    return [*faults, *kind_faults(site, of_results=False)]


def _result_types(statement: Statement, site: Site, can_infer: bool) -> list[Type]:
    spec = site.spec
    types = [mention.type or spec.results[mention.role].only for mention in statement.results]
    if all(types):
        return cast("list[Type]", types)
    if spec.infer and can_infer:
        operands = {name: types_of(site.all(name)) for name in spec.operands}
        inferred = spec.infer(operands, site.attributes)
        types = [type or other for type, other in zip(types, inferred, strict=True)]
    elif can_infer and (implied := spec.fact(ImpliedResult)):
        with suppress(UnknownError):
            types = [implied.type_for(site)]
    return [type or UNKNOWN_TYPE for type in types]
