from tests.compiler.emit.cpp.harness import lines
from tests.support import codes, compiled, kernel


def test_functions_come_before_their_callers():
    source = """
    func.func @outer() {
      call @inner() : () -> ()
      call @elsewhere() : () -> ()
      return
    }
    func.func private @inner() { return }
    func.func private @elsewhere()
    """
    assert codes(source, stage="pipeline") == []
    assert [line for line in lines(source) if "AICORE" in line] == [
        'extern "C" AICORE void elsewhere();',
        "static AICORE void inner() {",
        "AICORE void outer() {",
    ]


def test_sibling_modules_keep_their_own_private_functions():
    child = """module {
      func.func private @step() { return }
      func.func @NAME() {
        call @step() : () -> ()
        return
      }
    }"""
    text = compiled(f"module {{ {child.replace('NAME', 'a')} {child.replace('NAME', 'b')} }}")
    assert "void a() {\n  step();" in text
    assert "void b() {\n  step_1();" in text


def test_sibling_modules_cannot_both_define_a_public_name():
    child = "module { func.func @step() { return } }"
    assert codes(f"module {{ {child} {child} }}", stage="pipeline") == ["redefined-value"]


def test_recursion_is_refused():
    assert codes(kernel("call @kernel() : () -> ()"), stage="pipeline") == ["recursive-call"]
