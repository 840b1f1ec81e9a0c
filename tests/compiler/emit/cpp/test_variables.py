import re

import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.cpp.harness import statements


def test_carried_values_change_all_at_once(run):
    source = """
    func.func @fibonacci(%n: index) -> index {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %r:2 = scf.for %i = %zero to %n step %one iter_args(%a = %one, %b = %zero) -> (index, index) {
        %sum = arith.addi %a, %b : index
        scf.yield %sum, %a : index, index
      }
      return %r#1 : index
    }
    func.func @gcd(%x: i32, %y: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %r:2 = scf.while (%a = %x, %b = %y) : (i32, i32) -> (i32, i32) {
        %more = arith.cmpi ne, %b, %zero : i32
        scf.condition(%more) %a, %b : i32, i32
      } do {
      ^bb0(%p: i32, %q: i32):
        %rest = arith.remsi %p, %q : i32
        scf.yield %q, %rest : i32, i32
      }
      return %r#0 : i32
    }
    """
    statements = 'printf("%d %d %d", (int)fibonacci(0), (int)fibonacci(10), gcd(84, 36));'
    assert run(source, statements) == ["0 55 12"]


def test_a_chosen_view_keeps_its_layout():
    view = "!pto.tensor_view<8x8xf32>"
    source = f"""
        %a = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n]
          {{layout = #pto.layout<dn>}} : {view}
        %b = arith.select %first, %a, OTHER : {view}
    """
    types = {"p": "!pto.ptr<f32>", "n": "index", "first": "i1", "nd": view}
    assert "pto::Layout::DN> b = first ? " in statements(source.replace("OTHER", "%a"), **types)[1]
    with pytest.raises(CompileError, match="passing a ND view where the layout is DN"):
        statements(source.replace("OTHER", "%nd"), **types)


def test_a_carried_view_keeps_its_layout():
    view = "!pto.tensor_view<8x8xf32>"
    source = f"""
        %a = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n]
          {{layout = #pto.layout<dn>}} : {view}
        %b = scf.for %i = %n to %n step %n iter_args(%held = %a) -> {view} {{
          %c = scf.if %go -> {view} {{ scf.yield %held : {view} }} else {{ scf.yield %a : {view} }}
          scf.yield %c : {view}
        }}
        %d = scf.while (%tried = %b) : ({view}) -> {view} {{
          scf.condition(%go) %tried : {view}
        }} do {{
        ^bb0(%again: {view}):
          scf.yield %again : {view}
        }}
    """
    cpp = "".join(statements(source, p="!pto.ptr<f32>", n="index", go="i1"))
    assert set(re.findall(r"Layout::(\w+)", cpp)) == {"DN"}
