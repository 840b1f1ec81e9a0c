import pytest

from tests.compiler.pipeline.shared.sketches import SMALL, lowered, refusal, sketch
from tests.support import kernel

PLACED = "%at = arith.constant 0 : i64; %a = pto.alloc_tile addr = %at : TILE"
MOVED = f"{PLACED}; %b = pto.tassign %a, %at : TILE -> TILE"
RESERVE = '%r = pto.reserve_buffer {name = "r", size = 512, location = <vec>, auto = %s} -> i32'


def reserve(how):
    return RESERVE.replace("%s", how)


@pytest.mark.parametrize(
    ("body", "options", "code"),
    [
        (PLACED, {}, "wrong-level"),
        ("new a", {"level": "level3"}, "wrong-level"),
        (MOVED, {"level": "level3", "sync": "insert"}, "wrong-level"),
        (reserve("false, base = 0"), {}, "wrong-level"),
        (reserve("true"), {"level": "level3"}, "wrong-level"),
        (reserve("false, base = 32"), {"level": "level3"}, "alignment"),
        (reserve("false, base = 196352"), {"level": "level3"}, "memory-overflow"),
        ("scf.for %i = %c0 to %n step %c0 { }", {}, "operand-value"),
        (
            "%s = pto.declare_struct -> !pto.struct<f32>"
            "; %t = arith.select %flag, %s, %s : !pto.struct<f32>",
            {},
            "operand-type",
        ),
        (
            "%at = arith.constant 64 : i64; %p = pto.inttoptr %at : i64 -> !pto.ptr<f32>"
            "; %q = pto.addptr %p, %n : !pto.ptr<f32> -> !pto.ptr<f32>",
            {},
            "operand-value",
        ),
    ],
)
def test_refused(body, options, code):
    assert refusal(sketch(body, SMALL), **options).code == code


def test_level3_takes_addresses_and_moves_them():
    assert "pto.tassign" in lowered(sketch(f"{MOVED}; fill b", SMALL), level="level3")


def test_a_tail_hint_has_one_spelling_afterwards():
    def hinted(hint):
        return kernel("", attributes=f'pto.auto_sync_tail_hint = "{hint}"')

    assert '"setwait_mte3_to_s_event0"' in lowered(hinted("MTE3-to-s-event0"))
    assert refusal(hinted("none")).code == "attribute-value"


def with_helper(body):
    helper = f"func.func private @h(%t: {SMALL}) attributes {{pto.tileop.helper}} {{{body} return}}"
    return sketch("new a; fill a; func.call @h(%a) : (TILE) -> ()", SMALL) + helper


def test_a_tile_helper_is_inlined():
    assert "@h" not in lowered(with_helper(""))


@pytest.mark.parametrize("body", ["pto.barrier <PIPE_ALL>", f"%u = pto.alloc_tile : {SMALL}"])
def test_a_tile_helper_only_computes(body):
    assert refusal(with_helper(body)).code == "misplaced-op"


def test_vpto_inlines_any_helper_that_takes_a_tile():
    text = with_helper("").replace(" attributes {pto.tileop.helper}", "")
    assert "@h" in lowered(text, "a5")
    assert "@h" not in lowered(text, "a5", backend="vpto")


def test_regrouping_scales_needs_separate_bytes():
    plain, boxed = (
        "!pto.tile_buf<vec, 16x32xui8>",
        "!pto.tile_buf<vec, 16x32xui8, slayout=row_major>",
    )

    def regroup(address):
        body = f"""{PLACED}; %far = arith.constant 4096 : i64; %near = arith.constant {address} : i64
            %t = pto.alloc_tile addr = %far : TILE; %d = pto.alloc_tile addr = %near : {boxed}
            pto.tmov ins(%a : TILE, %t : TILE) outs(%d : {boxed})"""
        return sketch(body, plain)

    assert "pto.tmov" in lowered(regroup(512), "a5", level="level3")
    assert refusal(regroup(480), "a5", level="level3").message.startswith("`src` and `dst` share")
