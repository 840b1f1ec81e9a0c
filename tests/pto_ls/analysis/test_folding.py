from compiler.frontend.document import Document
from pto_ls.analysis.folding import comment_folds, region_folds


def check(folds, text, expected):
    assert [text[slice(*span)] for span in folds(Document(text))] == expected


def test_each_region_folds_up_to_its_last_statement():
    check(region_folds, "scf.if %c {\n a.b\n} else {\n c.d\n}", ["{\n a.b", "{\n c.d"])


def test_only_runs_of_whole_comment_lines_fold():
    text = "// a\n// b\nx.y // c\n// d\nx.y\n  // e\n  // f"
    check(comment_folds, text, ["// a\n// b", "  // e\n  // f"])
