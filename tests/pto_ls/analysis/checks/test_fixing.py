from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.frontend import limits
from compiler.frontend.document import Document
from pto_ls.analysis.checks.fixing import CheckResult, fix_all
from tests.support import kernel


def test_a_fix_that_makes_things_worse_is_dropped():
    def checker(text):
        harmful = Diagnostic(
            "syntax", "", Span(0, 1), fixes=(Fix("", (Edit(Span(0, 1), "!"),), safe=True),)
        )
        return CheckResult(Document(text).diagnostics, [harmful] * text.startswith("f"))

    assert fix_all(kernel(""), checker) == (kernel(""), 0)


def test_findings_past_the_limit_of_those_shown_are_fixed_too(pto_ls):
    count = 2 * limits.MOST_DIAGNOSTICS + 1
    text = kernel("pto.barier <PIPE_ALL>\n" * count)
    done = pto_ls("--check", "--fix", "--unsafe-fixes", "-", stdin=text)
    assert done.out == text.replace("barier", "barrier")
    assert f"Applied {count} fixes" in done.err
