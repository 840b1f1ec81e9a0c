"""An instruction is given a count, length or stride that its field cannot hold, or ignores."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.analysis.execution.traces import Instance
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.encoding import encodings_of
from compiler.dialect.ir import Op, Value, owner
from compiler.dialect.types import Shape
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import once_per_statement, warning


class _Known(NamedTuple):
    instance: Instance

    def number(self, name: str, position: int = 0) -> int | None:
        return self.instance.number(name, position)

    def extents(self, name: str) -> Shape:
        return buffer.shape if (buffer := self.instance.buffer(name)) else ()

    def strides(self, name: str) -> Shape:
        return buffer.strides if (buffer := self.instance.buffer(name)) else ()

    def layout(self, name: str) -> str | None:
        return buffer.layout if (buffer := self.instance.buffer(name)) else None


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for instance, point in context.steps_of(_has_fields):
        op = instance.op
        for encoding in encodings_of(op.spec):
            if encoding.by_library and context.backend != "emitc":
                continue
            for misfit in encoding.check(op, _Known(instance), context.arch):
                values = _behind(instance, misfit.role)
                if (when := point.witness(*values)) is not None and not _is_reported(op, context):
                    source = owner(values[0]), "it comes from here"
                    yield warning(op, misfit.code, misfit.message(when), source)


def _has_fields(op: Op) -> bool:
    return bool(encodings_of(op.spec))


def _behind(instance: Instance, role: str) -> Sequence[Value]:
    """The values from which an operand's numbers follow. A window's offsets are not among them."""
    if not (buffer := instance.buffer(role)):
        return instance.op.all(role)
    if buffer.frame:
        return [buffer.value, *buffer.sizing]
    sizes = buffer.sized_by.all("sizes") if buffer.sized_by else ()
    while buffer.parent:
        buffer = buffer.parent
    return [buffer.value, *sizes]


def _is_reported(op: Op, context: LintContext) -> bool:
    """The library's own rules have judged what stands in the op's types and constants."""
    span = op.finding("library-form", "").span
    return any(
        f.code.startswith("library-") and span.touches(f.span.start) for f in context.earlier
    )
