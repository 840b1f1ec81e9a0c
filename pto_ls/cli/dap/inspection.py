"""Stack frames, scopes and variables as the protocol has them. Their numbers last for one stop."""

from collections.abc import Sequence
from itertools import count
from typing import TypeVar

from compiler.simulator.debugging.stack import StackFrame
from compiler.simulator.debugging.variables import Variable
from pto_ls.cli.dap.wire import Arguments, Json, RequestError

T = TypeVar("T")
_MOST_UNPAGED = 1000  # elements, for a client that asks for all of them
_HINTS = {"Values": "locals", "Arguments": "arguments", "Registers": "registers"}


class References:
    """What the client may still ask about. No number is used twice."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._known: dict[int, StackFrame | Variable] = {}

    def forget(self) -> None:
        self._known.clear()

    def add(self, thing: StackFrame | Variable) -> int:
        number = next(self._numbers)
        self._known[number] = thing
        return number

    def find(self, given: Arguments, name: str, kind: type[T]) -> T:
        if not isinstance(found := self._known.get(given.need(name, int)), kind):
            raise RequestError(f"this `{name}` is unknown, or is from before the kernel went on")
        return found

    def scopes(self, frame: StackFrame) -> list[Json]:
        return [
            {
                "name": name,
                "variablesReference": self.add(Variable(name, "", members=variables)),
                "expensive": False,
                **({"presentationHint": _HINTS[name]} if name in _HINTS else {}),
            }
            for name, variables in frame.scopes()
        ]

    def described(self, variable: Variable) -> Json:
        """The fields that a variable and the result of an evaluation share."""
        has_parts = variable.length or variable.members
        fields: Json = {"variablesReference": self.add(variable) if has_parts else 0}
        if variable.type:
            fields["type"] = variable.type
        if variable.length:
            fields["indexedVariables"] = min(variable.length, 2**31 - 1)
            fields["namedVariables"] = len(variable.members)
        return fields

    def children(self, given: Arguments) -> list[Json]:
        parent, only = self.find(given, "variablesReference", Variable), given.get("filter", str)
        members = parent.members if only != "indexed" else ()
        length = parent.length if only != "named" else 0
        wanted = given.get("count", int) or len(members) + _MOST_UNPAGED
        return [
            self._child(members[at], members[at].name)
            if at < len(members)
            else self._child(parent.item(at - len(members)), f"[{at - len(members)}]")
            for at in page(range(len(members) + length), given.get("start", int, 0), wanted)
        ]

    def _child(self, variable: Variable, label: str) -> Json:
        fields = {"name": label, "value": variable.text, **self.described(variable)}
        if variable.name.startswith("%"):
            fields["evaluateName"] = variable.name
        if variable.length:  # VS Code offers the heat map where it finds this
            fields["__vscodeVariableMenuContext"] = "elements"
        return fields


def page(items: Sequence[T], start: int, length: int) -> Sequence[T]:
    """A length of 0 means all that follow."""
    if start < 0 or length < 0:
        raise RequestError("a start or a count cannot be negative")
    return items[start:][: length or None]


def heat_map(variable: Variable, row: int, column: int) -> Json:
    if not variable.elements:
        raise RequestError(f"{variable.name} has no elements to draw: it is {variable.text}")
    grid = variable.elements.grid(row, column)
    rows = [
        {"label": label, "texts": texts, "standings": [each.name.lower() for each in standings]}
        for label, texts, standings in grid.rows
    ]
    head = {"name": variable.name, "type": variable.type, "summary": variable.text}
    return head | grid._asdict() | {"rows": rows}
