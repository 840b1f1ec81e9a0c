import numpy as np
import pytest

from tests.pto_ls.analysis.lints.memory.cube_kernels import (
    SQUARE,
    blamed,
    function,
    product,
    result,
    store,
    types,
)

AT_POP, AT_PUSH = [("queue-mismatch", "tpop_from_aic")], [("queue-mismatch", "tpush_to_aiv")]


def program(arch, tile, rows, cols, *, pushed=0, popped=0, m=32, sent=32, slot_size=4096):
    """The cube core pushes `sent` rows of a product of `m`. Each vector core stores what it pops."""
    settings = f"{{dir_mask = 1, slot_size = {slot_size}, slot_num = 2}}"
    buffers = "(gm_slot_buffer = %ring : !pto.ptr<f32>, " * (arch == "a3") or "("
    setup = f"initialize_pipe {settings}{buffers}c2v_consumer_buf = %slots : i32)"
    cube = f"""%slots = pto.import_reserved_buffer {{name = "slots", peer_func = @vector}} -> i32
pto.aic_{setup}
{product(m=f"#{m}:index")}
pto.set_validshape %sum, #{sent}:index, #32:index : !acc
pto.tpush_to_aiv(%sum : !acc) {{split = {pushed}}}"""
    first, second = rows if isinstance(rows, tuple) else (rows, rows)
    corner = {1: {"row": "%at"}, 2: {"col": "%at"}}.get(popped, {})
    vector = f"""%slots = pto.reserve_buffer {{name = "slots", size = 8192, location = <vec>, auto = true}} -> i32
pto.aiv_{setup}
%core = pto.get_subblock_idx
%number = arith.index_cast %core : i64 to index
%at = arith.muli %number, #16:index : index
%is_first = arith.cmpi eq, %number, #0:index : index
%rows = arith.select %is_first, #{first}:index, #{second}:index : index
%got = pto.tpop_from_aic(%rows, #{cols}:index) {{split = {popped}}} -> !got
{store("%got", "!got", "%rows", f"#{cols}:index", **corner) if "f32" in tile else ""}
pto.tfree_from_aic {{split = {popped}}}"""
    if not popped:  # only the first core takes part
        vector = vector.replace("pto.get_subblock_idx", "arith.constant 0 : i64")
    got = f"!got = !pto.tile_buf<vec, {tile}, valid=?x?>\n"
    declared = types(arch, left=", compact=1", acc=", compact=1")
    return declared + got + function("cube", cube) + function("vector", vector)


def entry_findings(text, arch):
    return [
        each
        for each in blamed(text, arch)
        if not each[0].startswith(("sync", "store", "core-race"))
    ]


@pytest.mark.parametrize(
    ("arch", "tile", "rows", "cols", "split", "expected"),
    [
        *((arch, "16x32xf32", 16, 32, 1, []) for arch in ("a3", "a5")),
        *((arch, "32x16xf32", 32, 16, 2, []) for arch in ("a3", "a5")),
        ("a3", "16x32xf32", 16, 24, 1, AT_POP),
        ("a5", "16x32xf32", 16, 24, 1, []),
        ("a3", "16x64xf32", 16, 32, 1, []),
        ("a5", "16x64xf32", 16, 32, 1, AT_POP),
        ("a3", "16x32xf32", (16, 10), 32, 1, AT_POP),
        ("a5", "16x32xf32", (16, 10), 32, 1, []),
    ],
)
def test_the_check_warns_exactly_where_the_simulator_goes_wrong(
    arch, tile, rows, cols, split, expected
):
    text = program(arch, tile, rows, cols, pushed=split, popped=split)
    assert entry_findings(text, arch) == expected
    part = np.s_[: sum(rows) if isinstance(rows, tuple) else 32, : cols * split]
    assert np.array_equal(result(text, arch)[part], SQUARE[part]) == (not expected)


def test_the_split_that_does_not_fit_the_tiles_is_blamed():
    assert entry_findings(program("a3", "16x32xf32", 16, 32, pushed=2, popped=1), "a3") == AT_PUSH
    assert entry_findings(program("a3", "16x32xf32", 16, 32, pushed=1, popped=2), "a3") == AT_POP


def test_a_queue_does_not_convert_by_itself():
    assert entry_findings(program("a3", "32x32xf16", 32, 32), "a3") == AT_POP


def test_an_entry_must_fit_its_slot():
    assert entry_findings(program("a3", "32x32xf32", 32, 32, slot_size=2048), "a3") == AT_PUSH


def test_a_pop_that_takes_more_rows_than_were_pushed():
    text = program("a3", "32x32xf32", 32, 32, m=16, sent=16)
    assert entry_findings(text, "a3") == [("read-beyond-written", "tpop_from_aic")]


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_an_accumulator_that_is_widened_for_the_push_is_read_at_another_pitch(arch):
    text = program(arch, "32x32xf32", 16, 32, m=16, sent=32)
    assert entry_findings(text, arch) == [("pitch-mismatch", "tpush_to_aiv")]
    y = result(text, arch)
    assert np.array_equal(y[:16, :16], SQUARE[:16, :16])
    assert not np.array_equal(y[:16, 16:], SQUARE[:16, 16:])


def test_the_library_loads_a_popped_tile_only_as_rows():
    text = program("a3", "32x32xi32", 32, 32).replace(
        "xi32, valid=?x?", "xi32, valid=?x?, blayout=col_major"
    )
    assert ("library-layout", "tpop_from_aic") in blamed(text, "a3")
