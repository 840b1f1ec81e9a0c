"""Queues as `!pto.pipe` values."""

import pytest

from compiler.chip import Pipe
from compiler.targets.a3 import A3
from compiler.targets.a5 import A5
from tests.compiler.dialect.tile.queues.programs import BY_HANDLE, VECTOR, codes_after
from tests.support import module_of


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("flag_base = 14", "flag_base = 15", "attribute-value"),
        ("(%base : i32)", "(%base : i32, %base : i32)", "operand-count"),
        ("slot_num = 4", "slot_num = 4, local_slot_num = 2", "attribute-value"),
        (VECTOR, "pto.entry", "misplaced-op"),
        ("tfree(%local", "tfree(%given", "invalid-queue"),
        ("split = 2", "split = 4", "invalid-queue"),
        ("%gm, %global", "%gm, %local", "invalid-queue"),
        ("{split = 0}", "{split = 3}", "invalid-queue"),
        ("1024", "2048", "invalid-queue"),
        ("<vec,", "<acc,", "memory-space"),
    ],
)
def test_handles(old, new, expected):
    assert codes_after(BY_HANDLE, old, new) == {expected}


def test_on_a5_a_popped_entry_is_on_the_chip_already():
    pop = next(op for op in module_of(BY_HANDLE, "a5").walk() if op.name == "pto.tpop")
    assert (pop.pipe(A3), pop.pipe(A5)) == (Pipe.MTE2, Pipe.S)
