import pytest

from compiler.diagnostics import Severity
from tests.compiler.pipeline.shared.sketches import SMALL, THIRD, addresses, refusal, sketch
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


def test_the_scratch_of_a_session_lives_as_long_as_the_session():
    session, event = "!pto.async_session", "!pto.async_event"
    body = f"""new a b
        %s = pto.comm.build_async_session(%a, %w : TILE, !pto.ptr<i8>) -> {session}
        fill b; use b
        %done = pto.comm.wait_async_event(%e, %s : {event}, {session}) -> i1"""
    text = sketch(body, WHOLE, f"%w: !pto.ptr<i8>, %e: {event}")
    assert refusal(text).code == "memory-overflow"
