import pytest

from compiler.diagnostics import apply_edits, errors
from tests.compiler.analysis.test_fp4_units import PRODUCT, program, refusals
from tests.support import codes, compiled, findings, kernel

OLDER = kernel(
    """
    %address = pto.ptrtoint %p : !pto.ptr<f32> -> i64
    %same = pto.inttoptr %address : i64 -> !pto.ptr<f32>
    %tile = pto.alloc_tile : !pto.tile_buf<vec, 1x64xf32>
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %all = pto.make_tensor_view %p, shape = [%c1, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
    %row = pto.partition_view %all, offsets = [%i, %i], sizes = [%c1, %c64] : !pto.tensor_view<?x?xf32>
    pto.tstore ins(%tile : !pto.tile_buf<vec, 1x64xf32>) outs(%row : !pto.partition_tensor_view<1x64xf32>)
    %x = pto.load_scalar %same[%i] : !pto.ptr<f32> -> f32
    %unused = pto.load_scalar %q[%c1] : !pto.ptr<f32> -> f32
    pto.store_scalar %x, %q[%i] : !pto.ptr<f32>, f32
    """,
    "%p: !pto.ptr<f32>, %q: !pto.ptr<f32>, %i: index",
)
NEWER = OLDER.replace("_scalar", "").replace("ptrtoint", "castptr").replace("inttoptr", "castptr")


def test_the_newer_scalar_accesses_give_the_same_cpp():
    cpp = compiled(NEWER, "a3", sync="insert")
    assert cpp == compiled(OLDER, "a3", sync="insert")
    assert "wait_flag(PIPE_MTE3, PIPE_S" in cpp
    assert "dcci(" in cpp


def test_before_0_64_they_are_only_for_vpto():
    text = kernel("pto.store %x, %p[%i] : !pto.ptr<f32>, f32", "%p: !pto.ptr<f32>, %i: index, %x: f32")  # fmt: skip
    (found,) = findings(text, "a5", "pipeline", version="0.63")
    assert found.code == "wrong-version"
    assert apply_edits(text, found.fixes[0].edits) == text.replace("store", "store_scalar")
    assert codes(text, "a5", "pipeline", version="0.64") == []
    assert "wrong-version" not in codes(text, "a5", "pipeline", version="0.63", backend="vpto")


@pytest.mark.parametrize(("version", "count"), [(None, 0), ("0.69", 0), ("0.70", 2)])
def test_scales_are_bound_once(version, count):
    assert refusals(program(PRODUCT * 2), version) == ["wrong-version"] * count


@pytest.mark.parametrize(
    ("version", "expected"), [(None, []), ("0.57", []), ("0.58", ["wrong-version"])]
)
def test_later_releases_want_the_scratch_that_the_library_can_do_without(version, expected):
    tile = "!pto.tile_buf<vec, 1x64xi32>"
    counting = kernel(
        f"""%zero = arith.constant 0 : i64
        %tile = pto.alloc_tile addr = %zero : {tile}
        pto.tci ins(%first : i32) outs(%tile : {tile})""",
        "%first: i32",
    )
    found = findings(counting, "a3", "pipeline", level="level3", version=version)
    assert [each.code for each in errors(found)] == expected
