"""The checks that need the finished tree: symbols, terminators, place rules and locations."""

from collections.abc import Iterator, Mapping, Sequence

from compiler.diagnostics import Diagnostic
from compiler.dialect.site import UnknownError
from compiler.frontend.blocks import check_terminators, enter_symbols
from compiler.frontend.reporting import at, report
from compiler.frontend.tree import Block, Node, Unit


def all_findings(
    top: Block, units: Sequence[Unit], aliases: Mapping[str, Node], is_excerpt: bool
) -> Iterator[Diagnostic]:
    """All findings, the walk's included. The first unit is what lies around the functions."""
    outer = units[0]
    modules = (node for node in outer.nodes if node.is_module)
    for block in (top, *(block for node in modules for blocks in node.regions for block in blocks)):
        yield from enter_symbols(block)
    for unit in units:
        if unit.place_diagnostics is None or unit.looks_outside:
            unit.place_diagnostics = [] if unit.is_broken else list(_place_diagnostics(unit))
        # A rule that missed a function may have missed it because its module is broken or absent.
        is_misled = unit.looks_outside and (outer.is_broken or is_excerpt)
        placed = [] if is_misled else unit.place_diagnostics
        for found in (*unit.diagnostics, *placed, *_undefined_locations(unit, aliases)):
            yield found.shifted(unit.offset)


def _place_diagnostics(unit: Unit) -> Iterator[Diagnostic]:
    for spec, nodes in unit.ops_by_spec.items():
        for node in nodes if spec.place_rules or spec.regions else ():
            try:
                found = list(check_terminators(node)) if node.regions else []
                for rule in node.op.spec.place_rules:
                    found = found or [report(fault, node) for fault in rule(node)]
            except UnknownError:
                continue
            yield from found


def _undefined_locations(unit: Unit, aliases: Mapping[str, Node]) -> list[Diagnostic]:
    return [
        at(node, "undefined-value", f"the location `{alias}` is not defined", span)
        for node, alias, span in unit.location_aliases
        if alias not in aliases
    ]
