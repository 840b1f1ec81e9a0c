from itertools import product as combinations

import numpy as np
import pytest

from tests.pto_ls.analysis.cursors import fixed
from tests.pto_ls.analysis.lints.marks import TENSOR, check, mark
from tests.pto_ls.analysis.lints.memory.cube_kernels import (
    X,
    blamed,
    function,
    product,
    result,
    store,
    types,
)

COMPACT = ", compact=1"
BEYOND = "read-beyond-written"
FEW = f"""{TENSOR}
%few = pto.alloc_tile valid_row = #5 valid_col = #64 : !open
%sum = pto.alloc_tile valid_row = #16 valid_col = #64 : !open
"""
ADD = "pto.tadd ins(%few, %few : !open, !open) outs(%sum : !open)"


def stored(tile, rows, type="!open"):
    return f"""
    %to = pto.partition_view %all, offsets = [#0, #0], sizes = [#{rows}, #64] : !tensor -> !window
    pto.tstore ins({tile} : {type}) outs(%to : !window)"""


@pytest.mark.parametrize("rows", [5, 6, 16])
def test_stale_rows_matter_only_if_they_are_stored(rows):
    narrow = f"pto.set_validshape %sum, #{rows}, #64 : !open"
    check(f"{FEW}fill %few : !open\n{ADD} {mark(BEYOND, rows > 5)}\n{narrow}{stored('%sum', rows)}")


def test_a_tile_may_be_filled_first_and_then_written_in_part():
    body = f"""{FEW}pto.set_validshape %few, #16, #64 : !open
    fill %few : !open
    pto.set_validshape %few, #5, #64 : !open
    fill %few : !open
    {ADD}"""
    check(body + stored("%sum", 16))


def test_a_reduction_carries_stale_rows_into_the_first():
    body = f"""{FEW}fill %few : !open
    {ADD} // <- {BEYOND}
    %top = pto.alloc_tile valid_row = #1 valid_col = #64 : !open
    pto.tcolmax ins(%sum : !open) outs(%top : !open)"""
    (found,) = check(body + stored("%top", 1))
    assert "rows 5 to 15, columns 0 to 63 of `%few`" in found.message
    assert len(found.related) == 2


def test_a_short_last_trip_does_not_live_on_the_one_before():
    body = f"""{FEW}scf.for %i = #0 to #21 step #16 {{
      %rest = arith.subi #21, %i : index
      %rows = arith.minsi %rest, #16 : index
      pto.set_validshape %few, %rows, #64 : !open
      fill %few : !open
      {ADD} // <- {BEYOND}{stored("%sum", 16).replace("[#0, #0]", "[%i, #0]")}
    }}"""
    assert "on the last trip" in check(body)[0].message


@pytest.mark.parametrize("is_used_up", [False, True])
def test_what_another_tile_left_at_the_address_counts_until_it_was_used(is_used_up):
    body = f"""{TENSOR}%old = at 0 : !t
    fill %old : !t
    {stored("%old", 16, "!t").replace("%to", "%earlier") if is_used_up else ""}
    %few = pto.alloc_tile addr = #0:i64 valid_row = #5 valid_col = #64 : !open
    %sum = pto.alloc_tile addr = #8192:i64 valid_row = #16 valid_col = #64 : !open
    fill %few : !open
    {ADD} {mark(BEYOND, is_used_up)}"""
    check(body + stored("%sum", 16).replace("[#0, #0]", "[#16, #0]"))


@pytest.mark.parametrize("parts", [1, 2])
def test_a_tile_that_is_assembled_from_parts(parts):
    fills = "".join(
        f"%part{n} = pto.subview %t[#{8 * n}, #0] sizes [8, 64] : !t -> !half\nfill %part{n} : !half\n"
        for n in range(parts)
    )
    check(
        f"{TENSOR}%t = pto.alloc_tile : !t\n{fills}{stored('%t', 16, '!t')} {mark(BEYOND, parts < 2)}"
    )


def cube(arch, m, k, n, **modes):
    m, k, n = (f"#{extent}:index" if isinstance(extent, int) else extent for extent in (m, k, n))
    return types(arch, **modes) + function("cube", product(m, k, n) + store("%sum", "!acc", m, n))


@pytest.mark.parametrize("arch", ["a3", "a5"])
@pytest.mark.parametrize("loose", [None, "left", "right", "acc"])
def test_the_check_warns_exactly_where_the_simulator_goes_wrong(arch, loose):
    modes = {name: COMPACT for name in ("left", "right", "acc") if name != loose}
    wrong = []
    for m, k, n in combinations([16, 32], repeat=3):
        text = cube(arch, m, k, n, **modes)
        wanted = X[:m, :k].astype(np.float32) @ X[:k, :n].astype(np.float32)
        is_wrong = not np.array_equal(result(text, arch)[:m, :n], wanted)
        reader = "tstore" if loose == "acc" else "tmatmul"
        assert blamed(text, arch) == [("pitch-mismatch", reader)] * is_wrong, (m, k, n)
        wrong.append(is_wrong)
    assert any(wrong) == bool(loose)


def test_rows_that_are_known_only_at_run_time_need_a_compact_accumulator():
    text = cube("a3", "%n", 32, 32, left=COMPACT)
    assert blamed(text, "a3") == [("pitch-mismatch", "tstore")]
    assert blamed(cube("a3", "%n", 32, 32, left=COMPACT, acc=COMPACT), "a3") == []


def test_the_fix_makes_the_accumulator_compact():
    text = fixed(cube("a3", 16, 32, 32, left=COMPACT), unsafe=True, sync="insert")
    assert blamed(text, "a3") == []
    assert np.array_equal(result(text, "a3")[:16], X[:16].astype(np.float32) @ X.astype(np.float32))
