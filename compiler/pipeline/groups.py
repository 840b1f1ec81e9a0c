"""Divides a program into groups of functions that can be compiled without the others.

The editor compiles only the group that changed, and one refused kernel hides no other's errors.
"""

from collections.abc import Iterator

from compiler.dialect.attributes import SymbolAttr
from compiler.dialect.tile.queues.links import CUBE_SIDE, HANDLE_MAKERS, VECTOR_SIDE
from compiler.frontend.document import Program
from compiler.frontend.tree import Node, Unit

# Queue ends find their peers by id, with no symbol that says so.
_QUEUE_ENDS = (CUBE_SIDE, VECTOR_SIDE, *HANDLE_MAKERS)
_QUEUES = "(queues)"


def _links(unit: Unit) -> Iterator[str]:
    yield unit.nodes[0].symbol or ""
    for node in unit.nodes:
        if node.name in _QUEUE_ENDS:
            yield _QUEUES
        for written in node.statement.written_attributes:
            if isinstance(written.value, SymbolAttr):
                yield written.value.value


def function_groups(program: Program) -> list[list[Node]]:
    """The groups of functions that refer to each other, all in written order."""
    leader: dict[str, str] = {}

    def find(name: str) -> str:
        while (above := leader.setdefault(name, name)) != name:
            leader[name] = leader[above]  # halves the path for the next search
            name = leader[name]
        return name

    functions = [unit.nodes[0] for unit in program.units[1:]]
    for function in functions:
        own, *others = _links(function.unit)
        for other in others:
            leader[find(other)] = find(own)
    groups: dict[str, list[Node]] = {}
    for function in functions:
        groups.setdefault(find(function.symbol or ""), []).append(function)
    return list(groups.values())
