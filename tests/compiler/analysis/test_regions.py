import pytest

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.regions import Regions
from compiler.chip import Space
from compiler.targets.a3 import A3
from tests.compiler.analysis.accesses import accesses, places
from tests.compiler.analysis.random_kernels import ARGUMENTS, random_kernel, simulated
from tests.compiler.pipeline.sync.kernels import (
    HALF,
    TILE,
    half,
    load,
    loop,
    negate,
    program,
    ring,
    slot,
)
from tests.support import module_of


def test_a_subview_keeps_the_pitch_of_its_source():
    quarter = "!pto.tile_buf<vec, 2x8xf32>"
    inner = f"%part = pto.subview %right[%c1, %c8] sizes [2, 8] : {HALF} -> {quarter}"
    source, _ = accesses(half("%right", "%t0", "%c32"), inner, negate("%part", "%part", quarter))
    assert source.regions == (ByteRegion.strided(Space.VEC, None, 416, 32, [(2, 256)]),)


def test_a_subview_of_boxes_counts_in_columns_of_boxes():
    whole, part = (
        f"!pto.tile_buf<vec, {shape}xf16, blayout=col_major, slayout=row_major>"
        for shape in ("64x64", "32x32")
    )
    source, _ = accesses(
        f"%boxes = pto.alloc_tile addr = %a0 : {whole}",
        f"%part = pto.subview %boxes[%c32, %c32] sizes [32, 32] : {whole} -> {part}",
        f"pto.tmov ins(%part : {part}) outs(%part : {part})",
    )
    assert source.regions == (ByteRegion.strided(Space.VEC, None, 4096 + 1024, 1024, [(2, 2048)]),)


def test_a_slot_that_is_not_constant_may_be_any():
    assert places(ring(8192), slot("%s", "%c2", 1), negate("%s", "%s")) == [(10240, 12288, True)]
    assert places(ring(8192), slot("%s", "%n", 1), negate("%s", "%s")) == [(8192, 12288, False)]


def test_slots_start_at_the_alignment_of_their_memory():
    row = "!pto.tile_buf<left, 1x16xf16, slayout=row_major>"
    buffer = f"%ring = pto.alloc_multi_tile addr = %a0 : !pto.multi_tile_buf<{row}, count=2>"
    (function,) = module_of(program(buffer)).nested("func.func")
    slots = Regions(function, A3).of(function.nested("pto.alloc_multi_tile")[0].result)
    assert [(slot.start, slot.end) for slot in slots] == [(0, 32), (512, 544)]


def test_a_reshaped_subview_runs_through_the_gaps_of_its_source():
    flat = "!pto.tile_buf<vec, 1x256xf32>"
    reshaped = f"%flat = pto.treshape %left : {HALF} -> {flat}"
    source, _ = accesses(half("%left", "%t0", "%c0"), reshaped, negate("%flat", "%flat", flat))
    assert source.regions[0].overlaps(ByteRegion.strided(Space.VEC, None, 128, 128))


def test_a_tile_with_very_many_places_is_anywhere_between_them():
    lines = [f"%v0 = arith.select %p, %t0, %t0 : {TILE}"]
    for n in range(40):
        lines.append(f"%at{n} = arith.constant {2048 * n} : i64")
        lines.append(f"%u{n} = pto.alloc_tile addr = %at{n} : {TILE}")
        lines.append(f"%v{n + 1} = arith.select %p, %v{n}, %u{n} : {TILE}")
    assert places(*lines, negate("%v40", "%t0")) == [(0, 40 * 2048, False)]


def test_a_carried_tile_may_be_any_that_reaches_it():
    found = places(
        f"%chosen = arith.select %p, %t1, %t3 : {TILE}",
        f"%last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %t0) -> ({TILE}) {{",
        negate("%t", "%t"),
        f"scf.yield %chosen : {TILE}\n}}",
    )
    assert [start for start, *_ in found] == [0, 2048, 6144]


def test_an_assigned_tile_is_at_its_address():
    declared = f"%t = pto.declare_tile -> {TILE}"
    assigned = f"%placed = pto.tassign %t, %a2 : {TILE} -> {TILE}"
    assert places(declared, assigned, negate("%placed", "%t0")) == [(4096, 6144, True)]


def test_a_pointer_made_from_a_number_may_point_behind_any_argument():
    (anywhere,) = accesses(
        "%raw = pto.inttoptr %a1 : i64 -> !pto.ptr<f32>",
        "pto.store_scalar %one, %raw[%c0] : !pto.ptr<f32>, f32",
    )
    window, tile = accesses(load("%t0"))
    assert anywhere.regions[0].overlaps(window.regions[0])
    assert not anywhere.regions[0].overlaps(tile.regions[0])


@pytest.mark.parametrize(("column", "end"), [("%n", 2048), ("%i", 8 * 256 - 128 + 8)])
def test_a_subview_at_an_unknown_offset_stays_inside_its_source(column, end):
    work = half("%h", "%t0", column), negate("%h", "%h", HALF)
    assert places(loop(*work, upper="%c3")) == [(0, end, False)]


@pytest.mark.parametrize("seed", range(40))
def test_each_byte_that_a_simulated_run_touches_is_in_a_region_of_its_operand(seed):
    function = random_kernel(seed)
    regions = Regions(function, A3)
    for argument in ARGUMENTS[:4]:
        for op, is_write, touched in simulated(function, argument).accesses:
            possible = regions.of(op["dst" if is_write else "src"])
            for byte in (min(touched), sorted(touched)[len(touched) // 2], max(touched)):
                assert any(byte in region.stretch_from(byte) for region in possible)
