import ast
import re
import runpy
from pathlib import Path

import pytest

from compiler.dialect.registry import all_ops
from pto_ls.analysis.checks.checking import check
from pto_ls.analysis.checks.reading import read
from pto_ls.analysis.checks.unused import unused_values
from pto_ls.configuration import Layer
from pto_ls.explanations import codes, explanation
from pto_ls.flags import parse_flags

ROOT = Path(__file__).parent.parent
EXAMPLES = [
    pytest.param(code, bool(fixed), flags.split(), text, id=f"{code}{fixed}")
    for code in codes()
    for fixed, flags, text in re.findall(
        r"```pto( fixed)?([^\n]*)\n(.*?)```", explanation(code), re.S
    )
]


@pytest.mark.parametrize(("code", "is_fixed", "flags", "text"), EXAMPLES)
def test_an_example_shows_its_code_and_its_cure_does_not(code, is_fixed, flags, text):
    document, options, _, _ = read(text, [Layer("", parse_flags(flags).settings)], infer=False)
    found = [*check(document, options), *unused_values(document)]
    assert (code in [each.code for each in found]) != is_fixed, found
    assert not (is_fixed and document.diagnostics)


def test_every_code_in_the_source_has_a_page():
    makers = {"Fault", "fault", "Diagnostic", "finding", "error"}
    used = {
        call.args[0].value
        for package in ("compiler", "pto_ls")
        for source in (ROOT / package).rglob("*.py")
        for call in ast.walk(ast.parse(source.read_text("utf-8")))
        if isinstance(call, ast.Call) and call.args and isinstance(call.args[0], ast.Constant)
        if getattr(call.func, "id", getattr(call.func, "attr", "")) in makers
    }
    assert {"syntax", "view-widening"} <= used
    assert {code for code in used if re.fullmatch(r"[a-z0-9-]+", code)} <= set(codes())


def test_every_op_is_declared_with_a_sentence():
    assert sum(name.startswith("pto.") for name in all_ops()) == 682
    assert all(spec.doc.endswith(".") and spec.family for spec in all_ops().values())


def test_the_generated_pages_are_current():
    for name, page in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == page(), "run `make generated`"
