import pytest

from compiler.frontend.document import Document
from tests.support import codes, underlined

ASSEMBLY = """\
// A kernel.
func @scale(%in: !pto.memref<gm,...,f32>) {
  %t = alloc_tile : !pto.tile<8x8xf32>
  LI %n:i32, 4
  %t = tload %in[0, 0]
}
"""


def test_pto_assembly_gets_one_finding():
    assert underlined(ASSEMBLY, stage="pipeline") == [("not-a-kernel", "func @scale")]


@pytest.mark.parametrize("text", [ASSEMBLY, "# hugin project file\np f2 w30 h15\ni w4 h3\n"])
def test_another_language_is_one_obstacle_to_compiling(text):
    assert [found.code for found in Document(text).obstacles] == ["not-a-kernel"]


def test_a_function_that_only_lacks_its_dialect_is_still_read():
    assert "not-a-kernel" not in codes("func @f() {\n  return\n}")
