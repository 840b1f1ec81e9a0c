import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.cpp.harness import statements


def test_a_comment_reaches_the_cpp():
    assert statements('emitc.verbatim "// begin load"') == ["// begin load"]


@pytest.mark.parametrize("text", ["trap();", r"// a\ntrap();", r"// a\\", "// a??/"])
def test_nothing_else_does(text):
    with pytest.raises(CompileError) as caught:
        statements(f'emitc.verbatim "{text}"')
    assert caught.value.diagnostics[0].code == "unsupported"
