import pytest

from tests.compiler.simulator.tile_kernels import fault_of, result_of


def test_a_loop_carries_values_and_swaps_them():
    body = """%r, %s = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %c1) -> (index, index) {
                %sum = arith.addi %a, %b : index
                scf.yield %b, %sum : index, index
              }"""
    assert result_of(body, "index", "%n: index", 10) == 55


HALVING = """%r = scf.while (%x = %n) : (index) -> index {
               %more = arith.cmpi ne, %x, %c1 : index
               scf.condition(%more) %x : index
             } do {
             ^bb0(%y: index):
               %half = arith.divui %y, %c2 : index
               scf.yield %half : index
             }"""


def test_a_runaway_loop_is_stopped():
    assert result_of(HALVING, "index", "%n: index", 40) == 1
    found = fault_of(result_of, HALVING, "index", "%n: index", 0, step_limit=1000)
    assert found == ("step-limit", "the kernel is still running after 1,000 ops")


@pytest.mark.parametrize(("flag", "wanted"), [(1, 7), (0, 9)])
def test_branches_pass_values(flag, wanted):
    body = "cf.cond_br %flag, ^end(%c7 : index), ^end(%c9 : index)\n^end(%r: index):"
    assert result_of(body, "index", "%flag: i1", flag) == wanted
