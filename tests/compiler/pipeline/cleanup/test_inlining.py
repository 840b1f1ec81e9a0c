import pytest

from compiler.diagnostics import CompileError
from compiler.pipeline.cleanup import inlining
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


def call_tree(depth):
    """Each helper calls the one before it twice."""
    helpers = [
        f"func.func private @h{level + 1}() {{\n{f'call @h{level}() : () -> () ' * 2}\nreturn\n}}"
        for level in range(depth)
    ]
    leaf = "func.func private @h0() {\npto.barrier <PIPE_ALL>\nreturn\n}"
    root = f"func.func @main() {{\ncall @h{depth}() : () -> ()\nreturn\n}}"
    return module_of("\n".join([leaf, *helpers, root]))


def test_too_large_a_result_is_refused_before_any_of_it_is_made():
    module = call_tree(70)
    before = print_op(module)
    with pytest.raises(CompileError) as refusal:
        inline_calls(module, lambda function: True)
    assert refusal.value.diagnostics[0].code == "limit-exceeded"
    assert print_op(module) == before


def test_the_limit_counts_each_op_that_is_copied(monkeypatch):
    monkeypatch.setattr(inlining, "_MOST_INLINED_OPS", 22)  # 8 barriers and 14 calls
    inline_calls(module := call_tree(3), lambda function: True)
    assert len(module.nested("pto.barrier")) == 8
    monkeypatch.setattr(inlining, "_MOST_INLINED_OPS", 21)
    with pytest.raises(CompileError, match="more than 21 ops"):
        inline_calls(call_tree(3), lambda function: True)
