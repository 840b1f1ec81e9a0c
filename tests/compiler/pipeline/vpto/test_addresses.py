import re

import pytest

from tests.random_addresses import RandomKernel
from tests.support import compiled, expanded, kernel, printed

SPLIT, ABSORB, POST_UPDATE = ALL = [
    "pto-canonicalize-integer-address",
    "pto-absorb-addptr",
    "vpto-soft-postupdate",
]
UB = "!pto.ptr<f32, ub>"
ARGUMENTS = f"%p: {UB}, %n: index, %x: i64, %y: i64, %w: i32, %v: !pto.vreg<64xf32>"
ALL_LANES = '%all = pto.pset_b32 "PAT_ALL" : mask<b32>'


def store(pointer, offset="#0:index"):
    return f"pto.vsts %v, {pointer}[{offset}], %all : vreg<64xf32>, ub<f32>, mask<b32>\n"


def scope(body):
    return kernel(expanded(f"pto.vecscope {{\n{ALL_LANES}\n{body}\n}}"), ARGUMENTS)


def loop(body):
    return scope(f"scf.for %i = #0:index to %n step #1:index {{\n{body}\n}}")


def tidied(text, *passes):
    return compiled(text, "a5", passes=[*passes, "canonicalize"])


def is_kept(text, name):
    return compiled(text, "a5", passes=[name]) == printed(text, "a5")


def cast(arithmetic, space="ub"):
    return loop(
        "%i64 = arith.index_cast %i : index to i64\n%scaled = arith.muli %i64, #4096:i64 : i64\n"
        f"{arithmetic}\n%q = pto.castptr %bytes : i64 -> {space}<f32>\n"
        f"pto.store_scalar #1:f32, %q[#0:index] : {space}<f32>, f32".replace("#1:f32", "%one")
    ).replace("pto.vecscope", "%one = arith.constant 1.0 : f32\npto.vecscope")


@pytest.mark.parametrize("passes", [[SPLIT], [ABSORB], [POST_UPDATE], ALL], ids=" ".join)
def test_no_address_changes(passes):
    changed = 0
    for made in map(RandomKernel, range(12)):
        after = compiled(made.text, "a5", passes=passes)
        made.assert_same_addresses(after)
        changed += after != printed(made.text, "a5")
    assert changed >= 3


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


def test_a_chain_of_addptr_is_absorbed():
    moves = "%a = pto.addptr %p, %n : ub<f32> -> ub<f32>\n%b = pto.addptr %a, #8:index : ub<f32> -> ub<f32>\n"
    after = tidied(scope(moves + store("%b", "#64:index")), ABSORB)
    assert "addptr" not in after
    assert "arith.addi %arg1, %c72" in after


@pytest.mark.parametrize(
    "access",
    [
        "%r, %next = pto.vlds %a[%n] : ub<f32> -> vreg<64xf32>, ub<f32>",
        'pto.psts %all, %a[%n], "NORM" : mask<b32>, ub<f32>, index',
    ],
    ids=["post-update", "offset in bytes"],
)
def test_offsets_that_absorb_nothing(access):
    assert is_kept(scope(f"%a = pto.addptr %p, %n : ub<f32> -> ub<f32>\n{access}"), ABSORB)


def test_a_carried_offset_gives_way_to_a_carried_pointer():
    body = (
        "scf.for %i = #0:index to %n step #1:index iter_args(%at = #8:index) -> (index) {\n"
        f"{store('%p', '%at')}%next = arith.addi %at, #64:index : index\nscf.yield %next : index\n}}"
    )
    after = tidied(scope(body), POST_UPDATE)
    assert "pto.addptr %arg0, %c8" in after
    assert f"-> ({UB})" in after
    assert "[%c64]" in after
    assert "arith.addi" not in after


def test_a_stride_may_be_known_only_at_run_time():
    after = tidied(loop("%at = arith.muli %i, %n : index\n" + store("%p", "%at")), POST_UPDATE)
    assert re.search(r"= pto.vsts .*\[%arg1\]", after)


@pytest.mark.parametrize(("lanes", "is_converted"), [(64, True), (32, False)])
def test_a_stream_store_keeps_its_number_of_lanes(lanes, is_converted):
    text = loop(
        "%at = arith.muli %i, #64:index : index\n%q = pto.addptr %p, %at : ub<f32> -> ub<f32>\n"
        "%empty = pto.init_align : !pto.align\n"
        f"%held = pto.vstus %empty, #{lanes}:i32, %v, %q"
        " : !pto.align, i32, vreg<64xf32>, ub<f32> -> !pto.align\n"
        "pto.vstar %held, %p : !pto.align, ub<f32>"
    )
    assert is_kept(text, POST_UPDATE) != is_converted


def test_a_run_is_chained_only_where_that_saves_arithmetic():
    steps = "%s = arith.index_cast %w : i32 to index\n%s2 = arith.addi %s, %s : index\n"
    after = tidied(scope(steps + store("%p") + store("%p", "%s") + store("%p", "%s2")), POST_UPDATE)
    assert after.count("= pto.vsts") == 2
    assert "arith.addi" not in after
    assert is_kept(scope("".join(store("%p", f"#{n}:index") for n in (0, 64, 128))), POST_UPDATE)
