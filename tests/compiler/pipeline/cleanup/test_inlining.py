import pytest

from compiler.diagnostics import CompileError
from compiler.pipeline.cleanup.inlining import inline_calls
from compiler.syntax.printer import print_op
from tests.support import module_of

HELPERS = """
func.func private @twice(%x: index) -> index {
  %r = arith.addi %x, %x : index
  return %r : index
}
func.func private @outer(%x: index) -> index {
  %r = call @CALLEE(%x) : (index) -> index
  return %r : index
}
func.func @main(%x: index) -> index {
  %r = call @outer(%x) : (index) -> index
  return %r : index
}"""


def test_helpers_are_inlined_through_each_other_and_deleted():
    module = module_of(HELPERS.replace("CALLEE", "twice"))
    inline_calls(module, lambda function: True)
    text = print_op(module)
    assert (text.count("func.func"), text.count("arith.addi"), text.count("call")) == (1, 1, 0)


def test_recursion_is_refused():
    with pytest.raises(CompileError, match="`@outer` calls itself"):
        inline_calls(module_of(HELPERS.replace("CALLEE", "outer")), lambda function: True)


def test_a_helper_may_be_called_twice_without_being_recursive():
    text = HELPERS.replace("CALLEE", "twice").replace(
        "%r = call @outer(%x)", "%y = call @outer(%x) : (index) -> index\n%r = call @outer(%y)"
    )
    inline_calls(module := module_of(text), lambda function: True)
    assert len(module.nested("arith.addi")) == 2
