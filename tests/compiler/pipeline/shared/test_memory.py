import random
from itertools import combinations

import pytest

from compiler.analysis.liveness import Lifetime
from compiler.diagnostics import Severity
from compiler.pipeline.shared.placement import Buffer, place
from tests.compiler.pipeline.shared.sketches import SMALL, THIRD, addresses, ops, refusal, sketch
from tests.support import findings

HALF = "!pto.tile_buf<vec, 192x128xf32>"
WHOLE = "!pto.tile_buf<vec, 256x128xf32>"  # only one fits


def test_tiles_share_no_bytes_while_all_fit():
    assert addresses(sketch("new a b; fill a; use a; fill b; use b", SMALL)) == [0, 1024]


@pytest.mark.parametrize(
    "body",
    [
        "fill a; use a; fill b; use b",
        "loop { fill a; use a; fill b; use b; }",
        "loop { fill a; use a; }; loop { fill b; use b; }",
        "scf.if %flag { fill a; use a; } else { fill b; use b; }",
        "fill a; pto.texp ins(%a : TILE) outs(%b : TILE); use b",
    ],
)
def test_bytes_are_used_again_once_they_are_dead(body):
    assert addresses(sketch(f"new a b; {body}", WHOLE)) == [0, 0]


@pytest.mark.parametrize(
    "body",
    [
        "fill a; fill b; use a; use b",
        "fill a; loop { use a; fill b; use b; }",
        "loop { scf.if %flag { fill a; }; use a; fill b; use b; }",
        "loop { add a a a; fill b; use b; }",
        "loop { pto.tsetval ins(%i, %x : index, f32) outs(%a : TILE); use a; fill b; use b; }",
        "fill a; %r = arith.select %flag, %a, %b : TILE; fill b; use r",
        "fill a; %r = scf.if %flag -> TILE { scf.yield %a : TILE } else { scf.yield %b : TILE }"
        "; fill b; use r",
        "fill a; %r = loop iter_args(%t = %a) -> TILE { use t; fill b; scf.yield %b : TILE }",
        "fill a; %v = pto.treshape %a : TILE -> TILE; fill b; use b; use v",
        "fill a; pto.texp ins(%a : TILE) outs(%b : TILE); use b; use a",
        "fill a; pto.trecip ins(%a : TILE) outs(%b : TILE); use b",
    ],
)
def test_contents_that_still_matter_are_never_overwritten(body):
    assert refusal(sketch(f"new a b; {body}", WHOLE)).code == "memory-overflow"


def test_a_result_replaces_only_a_source_that_dies():
    a, b, c = addresses(sketch("new a b c; fill a; fill b; add a b c; use a; use c", HALF))
    assert c == b != a


def test_an_overflow_names_the_tiles_at_the_peak():
    text = sketch("new e a b c d; fill e; fill a; fill b; fill c; fill d; add a b c; use d; use a")
    found = refusal(text)
    assert found.message == (
        "262144 bytes (256 KiB) are live here, in 4 buffers, but vec holds 196608 bytes (192 KiB): "
        "`%a` (65536), `%b` (65536), `%c` (65536) and `%d` (65536)"
    )
    assert text[slice(*found.span)].endswith(f"outs(%d : {THIRD})")
    assert [text[note.span.start :][:2] for note in found.related] == ["%a", "%b", "%c", "%d"]


def test_a_callee_keeps_off_its_callers_tiles():
    callee = sketch("new t; fill t", SMALL).replace("@kernel", "@callee")
    call = "func.call @callee(%x, %n, %flag) : (f32, index, i1) -> ()"
    assert addresses(sketch(f"new a; fill a; {call}; use a", SMALL) + callee) == [1024, 0]


def test_scratch_that_a5_never_touches_takes_no_room():
    column = "!pto.tile_buf<vec, 256x8xf32, valid=256x1>"
    body = f"""new a t; %d = pto.alloc_tile : {column}
        pto.trowmax ins(%a, %t : TILE, TILE) outs(%d : {column})"""
    assert addresses(sketch(body, WHOLE), "a5") == [0, 0, 131072]
    assert refusal(sketch(body, WHOLE), "a3").code == "memory-overflow"


def test_more_bias_than_the_chip_has_is_a_warning():
    staged = "!pto.tile_buf<mat, 1x512xf32>"
    body = f"new b; %m = pto.alloc_tile : {staged}; pto.tmov ins(%m : {staged}) outs(%b : TILE)"
    text = sketch(body, "!pto.tile_buf<bias, 1x512xf32>")
    for arch, expected in (("a3", [Severity.WARNING]), ("a5", [])):
        found = findings(text, arch, "pipeline")
        assert [f.severity for f in found if f.code == "memory-overflow"] == expected


def test_placed_buffers_are_aligned_in_bounds_and_apart():
    rng, placed = random.Random(1), 0
    for _ in range(200):
        starts = [rng.randrange(30) for _ in range(rng.randrange(1, 20))]
        buffers = [
            Buffer(rng.randrange(1, 40), rng.choice([1, 8]), Lifetime(at, at + rng.randrange(8)))
            for at in starts
        ]
        if found := place(buffers, range(5, 140)):
            placed += 1
            for one in buffers:
                assert 5 <= found[one] <= 140 - one.size
                assert found[one] % one.alignment == 0
            for one, other in combinations(sorted(buffers, key=found.get), 2):
                assert found[one] + one.size <= found[other] or not one.lifetime.overlaps(
                    other.lifetime
                )
    assert placed > 100


MULTI = "!pto.multi_tile_buf<TILE, count=3>"


def slots(allocation, index):
    get = f"%s = pto.multi_tile_get %m[{index}] : {MULTI} -> TILE"
    return sketch(f"{allocation} : {MULTI}; {get}; fill s", SMALL)


def test_a_constant_slot_is_a_tile_at_its_address():
    assert addresses(slots("%m = pto.alloc_multi_tile", "%c2")) == [2048]
    placed = slots("%at = arith.constant 64 : i64; %m = pto.alloc_multi_tile addr = %at", "%c1")
    assert addresses(placed, level="level3") == [1088]


def test_a_dynamic_slot_selects_among_the_addresses():
    assert len(ops(slots("%m = pto.alloc_multi_tile", "%n"), "arith.select")) == 2


@pytest.mark.parametrize(
    ("offsets", "size", "address", "shape"),
    [("%c4, %c0", (4, 16), 256, (4, 16)), ("%c4, %c8", (4, 8), 288, (16, 16))],
)
def test_a_subview_keeps_the_strides_of_its_source(offsets, size, address, shape):
    part = f"!pto.tile_buf<vec, {size[0]}x{size[1]}xf32>"
    body = f"""new a; %s = pto.subview %a[{offsets}] sizes {list(size)} : TILE -> {part}
        pto.texpands ins(%x : f32) outs(%s : {part})"""
    assert addresses(sketch(body, SMALL)) == [address]
    tile = ops(sketch(body, SMALL), "pto.texpands")[0].tile("dst")
    assert (tile.shape, tile.valid) == (shape, size)
