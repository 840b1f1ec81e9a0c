"""How lints speak of values and bytes, and report a fault once however many trips show it."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps

from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op, Value
from pto_ls.analysis.lints.context import LintContext

Lint = Callable[[LintContext], Iterable[Diagnostic]]


def name_of(value: Value, otherwise: str = "the tile") -> str:
    return f"`%{value.name_hint}`" if value.name_hint else otherwise


def spell_bytes(stretch: range) -> str:
    return f"bytes {stretch.start} to {stretch.stop - 1}"


def warning(op: Op, code: str, message: str, *related: tuple[Op, str]) -> Diagnostic:
    others = [(other, note) for other, note in related if other is not op]
    return op.finding(code, message, *others, severity=Severity.WARNING)


def once_per_statement(lint: Lint) -> Lint:
    @wraps(lint)
    def check(context: LintContext) -> Iterator[Diagnostic]:
        reported = set()
        for found in lint(context):
            if found.span not in reported:
                reported.add(found.span)
                yield found

    return check
