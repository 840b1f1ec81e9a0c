import pytest

from compiler.analysis.divisors import Divisors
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
        ("%r = pto.addptr @ub<f32>:64, #2:index : ub<f32> -> ub<f32>", 8),
        ("%r = pto.addptr %p, #8:index : ub<f32> -> ub<f32>", 1),
    ],
)
def test_only_what_can_be_followed_has_a_divisor(body, divisor):
    module = module_of(kernel(expanded(body), expanded("%n: index, %p: ub<f32>")), "a5")
    (value,) = (r for op in module.nested() for r in op.results if r.name_hint == "r")
    assert Divisors().of(value) == divisor
