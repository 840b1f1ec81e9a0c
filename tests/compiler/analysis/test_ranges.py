import itertools
import random

from compiler.analysis import integers
from compiler.analysis.ranges import ir_ranges
from compiler.dialect.types import I8
from tests.support import kernel, module_of

OPS = (
    "addi subi muli divsi divui ceildivsi floordivsi remsi remui andi shli shrsi shrui maxsi minui"
)


def two_loops(a, b, statement):
    bounds = {"a0": a.start, "a1": a.stop, "b0": b.start, "b1": b.stop, "one": 1}
    constants = "\n".join(f"%{name} = arith.constant {n} : i8" for name, n in bounds.items())
    loops = "scf.for %a = %a0 to %a1 step %one : i8 {\nscf.for %b = %b0 to %b1 step %one : i8 {"
    op = module_of(kernel(f"{constants}\n{loops}\n%r = {statement} %a, %b : i8\n}}\n}}")).nested()[
        -4
    ]
    return ir_ranges().of(op.result)


def test_a_range_holds_every_value_that_occurs():
    choose = random.Random(1)
    for name in OPS.split() * 12:
        a, b = (
            range(low := choose.choice([-128, -5, 0, 1, 3, 110]), low + choose.randint(1, 9))
            for _ in "ab"
        )
        found = two_loops(a, b, f"arith.{name}")
        for pair in itertools.product(a, b):
            value = integers.evaluate(name, pair, I8, I8)
            assert value is None or found.low <= value <= found.high, (name, pair)


def test_ranges_are_tight_for_sums_and_decide_comparisons():
    assert two_loops(range(4), range(10, 12), "arith.addi") == (10, 14)
    assert two_loops(range(4), range(10, 12), "arith.cmpi slt,") == (1, 1)
    assert two_loops(range(4), range(1, 3), "arith.cmpi eq,") == (0, 1)
    assert two_loops(range(-1, 1), range(1, 3), "arith.cmpi ult,") == (0, 1)
