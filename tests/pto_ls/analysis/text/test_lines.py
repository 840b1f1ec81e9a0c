import pytest

from pto_ls.analysis.text.lines import Lines


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 8), ("utf-16", 4), ("utf-32", 3)])
def test_columns_count_code_units_and_only_cr_and_lf_end_a_line(encoding, column):
    text = "a\r\nb\r昇🚀\fx"
    lines = Lines(text, encoding)
    assert lines.position(text.index("x")) == (2, column)
    assert lines.offset(2, column) == text.index("x")
    assert (lines.offset(0, 99), lines.offset(9, 0)) == (1, len(text))
