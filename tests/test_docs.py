import runpy
from pathlib import Path

from compiler.dialect.registry import all_ops

ROOT = Path(__file__).parent.parent


def test_every_op_is_declared_with_a_sentence():
    assert sum(name.startswith("pto.") for name in all_ops()) == 750
    assert all(spec.doc.endswith(".") and spec.family for spec in all_ops().values())


def test_the_generated_pages_are_current():
    for name, page in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == page(), "run `make generated`"
