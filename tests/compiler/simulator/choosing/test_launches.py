import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.softmax import SOFTMAX, with_body


def scalar_kernel(parameters, *lines):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 4, 8, 100))
    return f"func.func @kernel({parameters}) {{\n{constants}" + "\n".join(lines) + "\nreturn\n}"


def test_a_loop_makes_two_whole_trips():
    found = pto_ls.run(SOFTMAX)
    assert found == []
    assert found.arguments.words == ["x=random:16x64", "out=zeros:16x64", "rows=16", "--blocks=1"]
    assert np.allclose(found.arguments["out"].sum(axis=1), 1)


def test_the_words_repeat_the_launch_and_a_seed_changes_it():
    first = pto_ls.run(SOFTMAX).arguments
    assert np.array_equal(pto_ls.run(SOFTMAX, None, *first.words[:-1]).arguments[1], first[1])
    assert not np.array_equal(pto_ls.run(SOFTMAX, seed=1).arguments["x"], first["x"])


def test_sizes_follow_from_what_is_given():
    assert pto_ls.run(SOFTMAX, named={"rows": 40}).arguments["x"].shape == (40, 64)
    found = pto_ls.run(SOFTMAX, None, np.ones((24, 64), np.float32))
    assert found.arguments["rows"] == 24
    assert (found.arguments["out"] == 1 / 64).all()


def test_data_suits_a_root():
    found = pto_ls.run(with_body("pto.tsqrt ins(%t : !tile) outs(%t : !tile)"))
    assert found == []
    assert np.allclose(found.arguments["out"] ** 2, found.arguments["x"])


def test_a_branch_is_made_to_run():
    text = scalar_kernel(
        "%out: !pto.ptr<i32>, %n: index, %v: i32",
        "%is_large = arith.cmpi sgt, %n, %c100 : index",
        "scf.if %is_large { pto.store_scalar %v, %out[%n] : !pto.ptr<i32>, i32 }",
    )
    found = pto_ls.run(text)
    assert (found.written, found.arguments["n"]) == (["%out"], 101)
    assert found.arguments["out"].shape == (102,)


def test_a_table_has_distinct_indices_inside_its_tensor():
    text = scalar_kernel(
        "%table: !pto.ptr<i32>, %out: !pto.ptr<i32>",
        "%view = pto.make_tensor_view %out, shape = [%c4], strides = [%c1]",
        "  : !pto.tensor_view<?xi32>",
        "scf.for %i = %c0 to %c8 step %c1 {",
        "%entry = pto.load_scalar %table[%i] : !pto.ptr<i32> -> i32",
        "%at = arith.index_cast %entry : i32 to index",
        "pto.store_scalar %entry, %out[%at] : !pto.ptr<i32>, i32",
        "}",
    )
    assert list(pto_ls.run(text).arguments["out"]) == [0, 1, 2, 3]


def test_a_loop_stays_inside_a_tile():
    text = scalar_kernel(
        "%out: !pto.ptr<f32>, %n: index, %v: f32",
        "%t = pto.alloc_tile : !pto.tile_buf<vec, 1x8xf32>",
        "scf.for %i = %c0 to %n step %c1 {",
        "pto.tsetval ins(%i, %v : index, f32) outs(%t : !pto.tile_buf<vec, 1x8xf32>)",
        "%is_late = arith.cmpi sgt, %n, %c100 : index",
        "scf.if %is_late { pto.store_scalar %v, %out[%c1] : !pto.ptr<f32>, f32 }",
        "}",
        "pto.store_scalar %v, %out[%c0] : !pto.ptr<f32>, f32",
    )
    assert 2 <= pto_ls.run(text).arguments["n"] <= 8


@pytest.mark.parametrize(("place", "blocks"), [("%own", 2), ("%c0", 1)])
def test_blocks_that_would_collide_are_not_launched(place, blocks):
    text = scalar_kernel(
        "%out: !pto.ptr<i64>",
        "%block = pto.get_block_idx",
        "%index = arith.index_cast %block : i64 to index",
        "%own = arith.muli %index, %c100 : index",
        f"pto.store_scalar %block, %out[{place}] : !pto.ptr<i64>, i64",
    )
    found = pto_ls.run(text)
    assert (found, found.arguments.blocks) == ([], blocks)


def test_a_huge_tensor_is_not_filled():
    found = pto_ls.run(SOFTMAX, None, "random:1000000000x64", "zeros:1000000000x64", 8)
    assert np.isclose(found.arguments.tensors["%out"].numbers(range(64)).sum(), 1)


def test_two_lengths_of_which_the_least_counts_grow_together():
    text = scalar_kernel(
        "%out: !pto.ptr<i32>, %a: index, %b: index, %v: i32",
        "%least = arith.minsi %a, %b : index",
        "%trips = arith.divsi %least, %c100 : index",
        "scf.for %i = %c0 to %trips step %c1 { pto.store_scalar %v, %out[%i] : !pto.ptr<i32>, i32 }",
    )
    assert pto_ls.run(text).written == ["%out"]


def test_nothing_is_divided_by_zero():
    text = scalar_kernel(
        "%out: !pto.ptr<i32>, %n: index, %v: i32",
        "%parts = arith.divsi %n, %c100 : index",
        "%at = arith.divsi %c8, %parts : index",
        "pto.store_scalar %v, %out[%at] : !pto.ptr<i32>, i32",
    )
    assert pto_ls.run(text).written == ["%out"]


def test_a_tensor_holds_what_only_the_middle_trips_reach():
    text = scalar_kernel(
        "%out: !pto.ptr<i32>, %n: index, %v: i32",
        "%view = pto.make_tensor_view %out, shape = [%n], strides = [%c1]",
        "  : !pto.tensor_view<?xi32>",
        "scf.for %i = %c0 to %c100 step %c1 {",
        "%is_early = arith.cmpi slt, %i, %c8 : index",
        "scf.if %is_early { pto.store_scalar %v, %out[%i] : !pto.ptr<i32>, i32 }",
        "}",
    )
    assert pto_ls.run(text).arguments["out"].sum() == 8
