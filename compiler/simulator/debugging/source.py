"""The statements of a program and the names of its values, as they are written."""

from bisect import bisect_left
from collections.abc import Callable
from typing import cast

from compiler.diagnostics import Span
from compiler.dialect.ir import Op, Value, owner, values_defined_by
from compiler.frontend.document import Program
from compiler.frontend.translation import written_names


def begins_statement(op: Op) -> bool:
    """A statement may have become several ops, and a terminator that is left out is none."""
    earlier = cast("list[Op | None]", [op.prev_op, op.parent_op()])
    return all(other is None or other.origin.span != op.origin.span for other in earlier)


class SourceMap:
    def __init__(self, program: Program, line_at: Callable[[int], int]) -> None:
        """`line_at` gives the line of an offset in the text."""
        self.line_at = line_at
        self._functions = [node for node in program.top.walk() if node.is_function]
        self._names = written_names(program)

    def name_of(self, value: Value) -> str | None:
        """With its `%`. Unlike the IR, this also knows the values that have only a number."""
        op = owner(value)
        position = values_defined_by(op).index(value)
        written = self._names.get((op.origin.span, position, value.type))
        return written or (f"%{value.name_hint}" if value.name_hint else None)

    def statement_from(self, line: int) -> Span | None:
        """The statement on a line, or else the next one in the same function."""
        for function in self._functions:
            first, last = map(self.line_at, function.span)
            if first <= line <= last:
                spans = sorted(node.head_span for node in function.walk())
                index = bisect_left(spans, line, key=lambda span: self.line_at(span.end - 1))
                return spans[index] if index < len(spans) else None
        return None
