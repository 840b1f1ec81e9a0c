import ast
import re
from pathlib import Path

import pytest

from pto_ls.analysis.checks.checking import check
from pto_ls.analysis.checks.reading import read
from pto_ls.analysis.checks.unused import unused_values
from pto_ls.configuration import Layer
from pto_ls.explanations import codes, page
from pto_ls.flags import parse_flags

ROOT = Path(__file__).parents[2]


EXAMPLES = [
    pytest.param(code, bool(fixed), flags.split(), text, id=f"{code}{fixed}")
    for code in codes()
    for fixed, flags, text in re.findall(
        r"```pto(?! run)( fixed)?([^\n]*)\n(.*?)```", page(code), re.S
    )
]

RUNS = [
    pytest.param(code, words.split(), text, id=code)
    for code in codes()
    for words, text in re.findall(r"```pto run([^\n]*)\n(.*?)```", page(code), re.S)
]
# No text can show these.
WITHOUT_EXAMPLE = {
    "check-incomplete",
    "toolchain",
    "internal-error",
    "invalid-bytecode",
    "miscompiled",
    "invalid-configuration",
    "not-utf-8",
    "not-validated",
    "pass-failed",
}


def test_every_page_has_an_example():
    assert {code for code in codes() if "```pto" not in page(code)} == WITHOUT_EXAMPLE


@pytest.mark.parametrize(("code", "words", "text"), RUNS)
def test_an_example_for_the_simulator_shows_its_code(pto_ls, code, words, text):
    Path("a.pto").write_text(text)
    assert f"[{code}]" in pto_ls("run", "a.pto", *words).err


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
