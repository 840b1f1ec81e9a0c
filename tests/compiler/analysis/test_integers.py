import pytest

from compiler.analysis.integers import integers_of_ir
from compiler.integers.machine import as_signed
from tests.compiler.analysis.random_kernels import ARGUMENTS, random_kernel, simulated
from tests.support import expanded, kernel, module_of

LOOP = "%r = scf.for %i = #0:index to %n step #1:index iter_args(%at = #64:index) -> index"


@pytest.mark.parametrize(
    ("body", "divisor"),
    [
        ("%r = arith.muli %n, #24:index : index", 8),
        ("%r = arith.addi %n, #8:index : index", 1),
        ("%r = arith.remui %n, #4:index : index", 1),
        ("%r = arith.divui #64:index, %n : index", 1),
        ("%r = arith.andi %n, #-16:index : index", 16),
        ("%m = arith.shli %n, #5:index : index\n%r = arith.remui %m, #48:index : index", 16),
        (LOOP + " {\n%next = arith.addi %at, #16:index : index\nscf.yield %next : index\n}", 16),
        (LOOP + " {\n%next = arith.addi %at, %i : index\nscf.yield %next : index\n}", 1),
        ("%r = pto.addptr @ub<f32>:64, #2:index : ub<f32> -> ub<f32>", 72),
        ("%r = pto.addptr %p, #8:index : ub<f32> -> ub<f32>", 1),
    ],
)
def test_only_what_can_be_followed_has_a_divisor(body, divisor):
    module = module_of(kernel(expanded(body), expanded("%n: index, %p: ub<f32>")), "a5")
    (value,) = (r for op in module.nested() for r in op.results if r.name_hint == "r")
    assert integers_of_ir().of(value).congruence.divisor == divisor


def over_two_loops(a, b, statement):
    bounds = {"a0": a.start, "a1": a.stop, "b0": b.start, "b1": b.stop, "one": 1}
    constants = "\n".join(f"%{name} = arith.constant {n} : i8" for name, n in bounds.items())
    loops = "scf.for %a = %a0 to %a1 step %one : i8 {\nscf.for %b = %b0 to %b1 step %one : i8 {"
    module = module_of(kernel(f"{constants}\n{loops}\n%r = {statement} %a, %b : i8\n}}\n}}"))
    return integers_of_ir().range(module.nested()[-4].result)


def test_ranges_are_tight_for_sums_and_decide_comparisons():
    assert over_two_loops(range(4), range(10, 12), "arith.addi") == (10, 14)
    assert over_two_loops(range(4), range(10, 12), "arith.cmpi slt,") == (1, 1)
    assert over_two_loops(range(4), range(1, 3), "arith.cmpi eq,") == (0, 1)
    assert over_two_loops(range(-1, 1), range(1, 3), "arith.cmpi ult,") == (0, 1)


@pytest.mark.parametrize("seed", range(40))
def test_each_number_of_a_simulated_run_is_in_its_range_congruence_and_affine_form(seed):
    function, integers = random_kernel(seed), integers_of_ir()
    for argument in ARGUMENTS:
        latest = {}
        for probe, number in simulated(function, argument).numbers:
            value = probe.operands[0]
            latest[value] = number = as_signed(number, value.type.bits)
            found, form = integers.of(value), integers.affine(value)
            assert found.range.low <= number <= found.range.high
            assert number == found.constant or number in found.members
            if latest.keys() >= form.terms.keys():
                total = form.constant + sum(latest[atom] * n for atom, n in form.terms.items())
                assert as_signed(total, value.type.bits) == number
