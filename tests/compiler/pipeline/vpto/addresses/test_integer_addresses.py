import re

import pytest

from tests.compiler.pipeline.vpto.addresses.scopes import (
    SPLIT,
    is_kept,
    loop,
    tidied,
)
from tests.support import compiled


def cast(arithmetic, space="ub"):
    return loop(
        "%i64 = arith.index_cast %i : index to i64\n%scaled = arith.muli %i64, #4096:i64 : i64\n"
        f"{arithmetic}\n%q = pto.castptr %bytes : i64 -> {space}<f32>\n"
        f"pto.store_scalar #1:f32, %q[#0:index] : {space}<f32>, f32".replace("#1:f32", "%one")
    ).replace("pto.vecscope", "%one = arith.constant 1.0 : f32\npto.vecscope")


def test_the_root_leaves_the_loop_and_one_run_is_enough():
    text = cast("%bytes = arith.addi %x, %scaled : i64")
    before, inside = tidied(text, SPLIT).split("scf.for")
    assert "pto.castptr %arg2" in before
    assert re.search(
        r"(%\d+) = arith.muli %arg\d, %c1024 : index\s+%\d+ = pto.addptr %\d+, \1", inside
    )
    assert is_kept(compiled(text, "a5", passes=[SPLIT]), SPLIT)


@pytest.mark.parametrize(
    "text",
    [
        cast("%bytes = arith.addi %scaled, #2:i64 : i64"),
        cast("%both = arith.addi %x, %y : i64\n%bytes = arith.addi %both, %scaled : i64"),
        cast("%bytes = arith.subi %scaled, %x : i64"),
        cast("%raw = pto.castptr %p : ub<f32> -> i64\n%bytes = arith.addi %raw, %scaled : i64"),
        cast("%bytes = arith.addi %x, %scaled : i64", space="gm"),
        cast("%bytes = arith.addi #0:i64, #0:i64 : i64"),
    ],
    ids=["indivisible", "two roots", "negated root", "from a pointer", "gm", "zero"],
)
def test_addresses_that_are_not_split(text):
    assert is_kept(text, SPLIT)


def test_a_constant_address_counts_from_the_root_zero():
    after = tidied(cast("%bytes = arith.addi #64:i64, #64:i64 : i64"), SPLIT)
    assert "pto.castptr %c0_i64" in after
    assert re.search(r"pto.addptr %\d+, %c32 ", after)
