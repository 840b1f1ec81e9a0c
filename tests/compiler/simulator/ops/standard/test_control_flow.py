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


@pytest.mark.parametrize(("flag", "wanted"), [(3, 7), (5, 8), (4, 9)])
def test_switches_pick_their_case(flag, wanted):
    branching = """cf.switch %flag : i32, [default: ^end(%c9 : index), 3: ^end(%c7 : index), 5: ^end(%c8 : index)]
                   ^end(%r: index):"""
    structured = """%r = scf.index_switch %flag -> index
                    case 3 { scf.yield %c7 : index }
                    case 5 { scf.yield %c8 : index }
                    default { scf.yield %c9 : index }"""
    assert result_of(branching, "index", "%flag: i32", flag) == wanted
    assert result_of(structured, "index", "%flag: index", flag) == wanted


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("scf.for %i = %c0 to %c1 step %n {\n}\n%r = arith.constant 0 : index", "invalid-value"),
        ("%r = func.call @f(%n) : (index) -> index", "step-limit"),
        (
            '%no = arith.constant false\ncf.assert %no, "no"\n%r = arith.constant 0 : index',
            "kernel-trap",
        ),
    ],
)
def test_faults(body, code):
    assert fault_of(result_of, body, "index", "%n: index", 0)[0] == code
