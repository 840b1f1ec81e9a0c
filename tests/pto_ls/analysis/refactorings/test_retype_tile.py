import re

import pytest

import pto_ls
from tests.pto_ls.analysis.refactorings.kernels import (
    TILE,
    apply,
    assert_same,
    load,
    loop,
    refusal,
    store,
    tile,
    written,
)

HALF = "!pto.tile_buf<vec, 16x64xf16>"


def scaled(factor):
    scale = f"pto.tmuls ins(%t, %factor : {TILE}, f32) outs(%t : {TILE})\n"
    body = tile("t") + load("t", "%j") + scale + store("t", "%j")
    return written(f"%factor = arith.constant {factor} : f32\n" + loop(body))


@pytest.mark.parametrize("to", ["f16", "16x32xf16"])
def test_windows_pointers_and_scalars_follow(to):
    new = pto_ls.change_tile(scaled(0.5), "t", to)
    assert "f32" not in new
    assert_same(scaled(0.5).replace("f32", "f16"), new)


def test_it_ends_at_a_conversion():
    convert = f"pto.tcvt ins(%h : {HALF}) outs(%t : {TILE})\n"
    body = tile("h", type=HALF) + tile("t") + load("h", "%j", type=HALF).replace("f32", "f16")
    text = written(loop(body + convert + store("t", "%j")))
    text = re.sub(r"(%x: |%xs = .*)(!pto.*?)f32", r"\1\2f16", text)
    assert pto_ls.change_tile(text, "h", "bf16") == text.replace("f16", "bf16")


def test_a_shared_constant_keeps_its_other_use():
    fills = (f"pto.texpands ins(%one : f32) outs(%{name} : {TILE})\n" for name in "tu")
    text = written("%one = arith.constant 1.0 : f32\n" + tile("t") + tile("u") + "".join(fills))
    new = pto_ls.change_tile(text, "t", "f16")
    assert f"ins(%cst_f16 : f16) outs(%t : {HALF})" in new
    assert f"ins(%one : f32) outs(%u : {TILE})" in new


def test_wider_tiles_are_placed_anew():
    body = tile("a", 0) + tile("b", 2048) + load("a", "%j") + apply("tabs", "a", "b")
    narrow = written(loop(body + apply("tadd", "a", "b", "b") + store("b", "%j")))
    new = pto_ls.change_tile(narrow.replace("f32", "f16"), "a", "f32")
    assert_same(narrow.replace("2048", "8192"), new)


@pytest.mark.parametrize(
    ("factor", "to", "reason"),
    [("1.0e+30", "f16", "cannot hold"), ("0.5", "i32", "cannot hold"), ("0.5", "f64", "f64")],
)
def test_what_the_new_type_cannot_do_is_refused(factor, to, reason):
    assert reason in refusal(scaled(factor), "t", to)
