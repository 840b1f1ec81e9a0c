import runpy
from pathlib import Path

from compiler.dialect.registry import all_ops

ROOT = Path(__file__).parent.parent
LEVELS = ("standard", "scalar", "tile", "vpto", "vmi")


def test_every_op_is_declared_with_a_sentence():
    assert {spec.level for spec in all_ops().values()} == set(LEVELS)
    assert all(spec.doc.endswith(".") and spec.family for spec in all_ops().values())


def test_the_generated_pages_are_current():
    for name, page in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == page(), "run `make generated`"
