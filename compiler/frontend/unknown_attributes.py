"""Finds attributes that a `pto` op does not declare.

MLIR lets any op carry any attribute, so a misspelt `descending` compiles, and is ignored.
"""

from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import SEGMENTS
from compiler.syntax.statement import Statement
from compiler.wording import closest, did_you_mean, one_of


def unknown_attributes(statement: Statement, op: Site) -> Faults:
    spec = op.spec
    if spec.level == "standard" or not spec.level:
        return
    unused = [name for name in spec.attributes if not statement.written(name)]
    for written in statement.written_attributes:
        name = written.name
        if name in spec.attributes or name in spec.hints or _is_any_ops_hint(name):
            continue
        guess = closest(name, unused) or _same_but_for_case(name, unused)
        known = f"; it has {one_of((f'`{name}`' for name in spec.attributes), 'and')}"
        advice = did_you_mean(guess) or (known if spec.attributes else "")
        message = f"`{op.name}` has no attribute `{name}`, so it is ignored{advice}"
        yield Fault("unknown-attribute", message, name, instead=guess)


def _is_any_ops_hint(name: str) -> bool:
    """A name with a dialect's prefix is MLIR's way for a tool to leave a note on any op."""
    return "." in name or name in (SEGMENTS, "operand_segment_sizes")


def _same_but_for_case(name: str, declared: list[str]) -> str | None:
    """The ops mix `camelCase` with `snake_case`."""
    folded = {other.replace("_", "").lower(): other for other in declared}
    return folded.get(name.replace("_", "").lower())
