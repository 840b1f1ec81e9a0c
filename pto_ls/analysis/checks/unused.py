"""Values that nothing depends on. The editor fades them; `--check` keeps quiet about them."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic, Severity
from compiler.frontend.document import Document
from compiler.frontend.tree import Node, Unit


def unused_statements(unit: Unit) -> list[Node]:
    """The statements whose results nothing live uses. A function with an error has none."""
    dead: dict[Node, None] = {}
    for node in () if unit.is_broken or unit.diagnostics else reversed(unit.nodes):
        spec = node.statement.spec
        is_free = spec and not node.regions and (spec.is_pure or spec.allocates_tile)
        if is_free and node.results and all(n in dead for v in node.results for n, _ in v.uses):
            dead[node] = None
    return list(reversed(dead))


def unused_values(document: Document) -> Iterator[Diagnostic]:
    for unit in (unit for program in document.programs for unit in program.units[1:]):
        for node in unused_statements(unit):
            message = f"`{node.results[0].name or node.name}` is never used"
            yield Diagnostic("unused-value", message, node.span, Severity.HINT)
