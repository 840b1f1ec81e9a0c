import pytest

from compiler.emit.cpp.names import Names, can_name_function


def test_names_and_strings_stay_inert(run):
    source = r"""
    func.func @"new"(%int: i32, %EOF: i32, %a.b: i32, %a_b: i32, %int32_t: i32) {
      %stdout = arith.addi %int, %EOF : i32
      %__LINE__ = arith.addi %a.b, %a_b : i32
      %0 = arith.muli %stdout, %__LINE__ : i32 loc("x; }\n#error")
      %cce = arith.addi %0, %int32_t : i32
      pto.print ins("\"); ??/ %s %d%% %n \\\n", %cce : i32)
      return
    }
    """
    assert run(source, "v_new(1, 2, 3, 4, 5);") == ['"); ??/ %s 26% %n \\']


@pytest.mark.parametrize("name", ["getFFTSMsg", "__LINE__", "_Pragma", "set_flag", "a.b", "é"])
def test_a_name_that_means_something_else_is_not_kept(name):
    assert not can_name_function(name)
    assert can_name_function(Names().fresh(name))
