"""Flags and buffer locks whose halves do not pair up, on some path or at some trip count."""

from collections.abc import Iterator

from compiler.analysis.ordering.faults import Mistake
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op
from pto_ls.analysis.lints.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    for misuse in subject.ordering.misuses:
        is_own_fault = misuse.mistake in (Mistake.SET_TWICE, Mistake.TAKEN_TWICE)
        if is_own_fault or not _is_called(subject.function):  # a caller may have the other half
            yield misuse.finding()


def _is_called(function: Op) -> bool:
    *_, module = function.ancestors()
    return any(op.attr("callee") == function.attr("sym_name") for op in module.nested("func.call"))
