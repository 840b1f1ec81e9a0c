import re

import pytest

from pto_ls.analysis.views.compiled import compiled_view, pass_names
from tests.pto_ls.analysis.cursors import reading
from tests.pto_ls.analysis.views.kernels import ADD, TOO_BIG
from tests.support import compiled


def line_of(text, words):
    return text[: text.index(words)].count("\n")


@pytest.mark.parametrize(
    ("output", "addition"),
    [("cpp", "TADD("), ("vpto", "pto.vadd"), ("llvm", "vadd"), ("after:cse", "pto.tadd")],
)
def test_each_output_line_knows_its_statement_in_every_chunk(output, addition):
    text = f"{ADD}// -----\n{ADD}"
    view = compiled_view(reading(text), output)
    rows = zip(view.text.splitlines(), view.sources, strict=True)
    found = [source for row, source in rows if addition in row and "declare" not in row]
    first = line_of(text, "pto.tadd")
    second = first + ADD.count("\n") + 1
    assert found == [(first, first), (second, second)]


def test_the_output_is_that_of_compile():
    assert compiled_view(reading(ADD), "cpp").text == compiled(ADD, sync="insert")


def test_every_listed_pass_can_be_shown_even_if_it_runs_twice():
    found = reading(ADD, backend="vpto")
    texts = {name: compiled_view(found, f"after:{name}").text for name in pass_names(found)}
    assert None not in texts.values()
    assert "pto.tadd" in texts["cse"] and "pto.vadd" in texts["cse.2"]


def test_the_ir_before_a_refusal_is_still_shown():
    found = reading(TOO_BIG)
    assert "pto.tadd" in compiled_view(found, "after:canonicalize").text
    assert re.match(r"line 23: .*\[memory-overflow\]", compiled_view(found, "cpp").error)
    assert "did you mean `after:cse`" in compiled_view(found, "after:cs").error
