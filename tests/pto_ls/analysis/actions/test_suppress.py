import pytest

from compiler.diagnostics import Diagnostic, Severity, Span, apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis.actions import suppress
from pto_ls.analysis.checks.checking import presented
from tests.support import kernel


def warning(text):
    at = text.index("pto.barrier <PIPE_V>")
    return Diagnostic("sync-race", "", Span(at, at + 3), Severity.WARNING)


@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_suppressed_warning_is_gone(gap):
    text = kernel(f"pto.barrier <PIPE_M>{gap}pto.barrier <PIPE_V>")
    after = apply_edits(text, suppress.offer(Document(text), warning(text)).edits)
    assert presented(Document(text), [warning(text)], {})
    assert not presented(Document(after), [warning(after)], {})
