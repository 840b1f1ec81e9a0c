"""Advice: when it is given, what it predicts, and that its edits keep the kernel right."""

from pathlib import Path

import pytest

import pto_ls
from tests.support import example

HEAD = """
!tile = !pto.tile_buf<vec, 16x{width}xf32>
!window = !pto.partition_tensor_view<16x{width}xf32>
!tensor = !pto.tensor_view<?x?xf32>
module attributes {{pto.target_arch = "a2a3"}} {{
  func.func @kernel(%in: !pto.ptr<f32>, %out: !pto.ptr<f32>)
      attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c128 = arith.constant 128 : index
    %c256 = arith.constant 256 : index
    %width = arith.constant {width} : index
    %low = arith.constant 0 : i64
    %high = arith.constant 16384 : i64
    %ins = pto.make_tensor_view %in, shape = [%c128, %c256], strides = [%c256, %c1] : !tensor
    %outs = pto.make_tensor_view %out, shape = [%c128, %c256], strides = [%c256, %c1] : !tensor
"""
BARRIER = "pto.barrier <PIPE_ALL>"


def kernel(*lines, width=256):
    return HEAD.format(width=width) + "\n".join(lines) + "\nreturn\n}\n}\n"


def tile(name, address=None):
    return f"%{name} = pto.alloc_tile {f'addr = %{address} ' if address else ''}: !tile"


def window(name, tensor, row):
    sizes = "sizes = [%c16, %width] : !tensor -> !window"
    return f"{name} = pto.partition_view {tensor}, offsets = [%{row}, %c0], {sizes}\n"


def load(name, row, tensor="%ins"):
    part = f"%{name}_from_{row}"
    return window(part, tensor, row) + f"pto.tload ins({part} : !window) outs(%{name} : !tile)"


def store(name, row):
    part = f"%{name}_to_{row}"
    return window(part, "%outs", row) + f"pto.tstore ins(%{name} : !tile) outs({part} : !window)"


def absolute(name):
    return f"pto.tabs ins(%{name} : !tile) outs(%{name} : !tile)"


def add(name, other):
    return f"pto.tadd ins(%{name}, %{other} : !tile, !tile) outs(%{name} : !tile)"


def flag(source, target, verbs=("set", "wait"), event=0):
    pipes = f"<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID{event}>"
    return "\n".join(f"pto.{verb}_flag[{pipes}]" for verb in verbs)


def loop(*lines):
    return "\n".join(["scf.for %row = %c0 to %c128 step %c16 {", *lines, "}"])


def piece(name, row):
    return "\n".join([load(name, row), absolute(name), store(name, row)])


def flagged(name, row):
    return "\n".join(
        [load(name, row), flag("MTE2", "V"), absolute(name), flag("V", "MTE3"), store(name, row)]
    )


def advice_on(text, kind):
    return [advice for advice in pto_ls.profile(text).advice if advice.kind == kind]


def followed(text, kind):
    """The text with the advice taken: as fast as predicted, with the same results and no race."""
    report = pto_ls.profile(text)
    advice = next(advice for advice in report.advice if advice.kind == kind)
    changed = report.following(advice)
    assert report.cycles - pto_ls.profile(changed).cycles == advice.saving.cycles > 0
    assert pto_ls.diff(text, changed).same
    sync = "manual" if "set_flag" in changed else "insert"
    assert pto_ls.run(changed, sync=sync, races=True) == []
    assert [f.code for f in pto_ls.check(changed) if f.code != "unused-value"] == []
    return advice, changed


SHARING = tile("x", "low"), tile("y", "low")
DRAINED = flag("MTE3", "MTE2")


@pytest.mark.parametrize(
    "pieces",
    [(piece("x", "c0"), piece("y", "c16")), (flagged("x", "c0"), DRAINED, flagged("y", "c16"))],
    ids=["inserted flags", "written flags"],
)
def test_tiles_that_share_an_address_are_moved_apart(pieces):
    text = kernel(*SHARING, *pieces)
    advice, changed = followed(text, "shared-address")
    assert "`%y` and `%x` share an address" in advice.reason
    assert ("set_flag" in changed) == ("set_flag" in text)
    assert not advice_on(changed, "shared-address")


def test_tiles_that_hand_data_on_through_their_address_stay_together():
    text = kernel(*SHARING, load("x", "c0"), absolute("y"), store("y", "c0"))
    assert not advice_on(text, "shared-address")


@pytest.mark.parametrize(
    "text",
    [
        example("add"),
        kernel(tile("x"), loop(piece("x", "row"))),
        kernel(loop(tile("x", "low"), piece("x", "row"))),
        kernel(tile("x", "low"), loop(flagged("x", "row"), DRAINED)),
    ],
    ids=["example", "planned", "placed in the loop", "written flags"],
)
def test_a_loop_is_double_buffered(text):
    _, changed = followed(text, "double-buffering")
    assert "pto.multi_tile_get" in changed and not advice_on(changed, "double-buffering")


def test_a_sum_over_the_trips_keeps_its_one_tile():
    trips = loop(load("x", "row"), add("sum", "x"), store("sum", "row"))
    text = kernel(tile("x"), tile("sum"), load("sum", "c0"), trips)
    _, changed = followed(text, "double-buffering")
    assert "%x_slots" in changed and "%sum = pto.alloc_tile" in changed


@pytest.mark.parametrize("needless", [BARRIER, DRAINED])
def test_what_orders_nothing_is_removed(needless):
    tiles = tile("x", "low"), tile("y", "high")
    second = flagged("y", "c16").replace("ID0", "ID1")
    _, changed = followed(kernel(*tiles, flagged("x", "c0"), needless, second), "needless-sync")
    assert changed == kernel(*tiles, flagged("x", "c0"), second)
    assert not advice_on(changed, "needless-sync")


def test_of_two_barriers_that_do_one_job_one_stays():
    text = kernel(*SHARING, flagged("x", "c0"), BARRIER, BARRIER, flagged("y", "c16"), BARRIER)
    (advice,) = advice_on(text, "needless-sync")
    assert str(advice.saving) == "saves no time in this launch"


def test_a_flag_that_only_a_later_trip_needs_stays():
    assert not advice_on(kernel(tile("x"), loop(flagged("x", "row"), DRAINED)), "needless-sync")


def test_a_load_that_every_trip_repeats():
    def summing(bias):
        trips = loop(load("x", "row"), bias, add("x", "bias"), store("x", "row"))
        return tile("x"), tile("bias"), trips

    text = kernel(*summing(load("bias", "c0")))
    (advice,) = advice_on(text, "repeated-load")
    assert text[slice(*advice.span)].startswith("pto.tload ins(%bias_from_c0")
    *tiles, trips = summing("")
    hoisted = kernel(*tiles, load("bias", "c0"), trips)
    saved = pto_ls.profile(text).cycles - pto_ls.profile(hoisted).cycles
    assert advice.saving.cycles == pytest.approx(saved, rel=0.5)
    # The first trip stores to these bytes.
    assert not advice_on(kernel(*summing(load("bias", "c0", "%outs"))), "repeated-load")


def test_short_bursts():
    narrow = advice_on(kernel(tile("x"), piece("x", "c0"), width=8), "short-bursts")
    assert narrow and all("moves 32 bytes in each burst" in each.reason for each in narrow)
    assert not advice_on(kernel(tile("x"), piece("x", "c0")), "short-bursts")


def test_the_scalar_path_gets_a_bound_that_is_marked_as_a_guess():
    text = kernel(
        "%start = arith.constant 0 : i32",
        "%numbers = pto.alloc_tile : !pto.tile_buf<vec, 1x256xi32>",
        "pto.tci ins(%start : i32) outs(%numbers : !pto.tile_buf<vec, 1x256xi32>)",
    )
    (advice,) = advice_on(text, "scalar-path")
    assert str(advice.saving).startswith("saves at most") and "a guess" in str(advice.saving)


def test_the_report_gives_the_advice_in_every_form():
    report = pto_ls.profile(example("add"))
    (record,) = report.as_json()["advice"]
    assert (record["kind"], record["line"], record["guess"]) == ("double-buffering", 18, True)
    assert "line 18: Double-buffer this loop: saves about" in str(report)
    assert "for a write after read of %left on an earlier trip" in report.picture()
    assert report.without_advice().as_json()["advice"] == []


def test_a_load_in_a_mixed_kernel_repeats_unless_the_other_core_writes_its_tensor():
    text = (Path(__file__).parents[4] / "editors/vscode/test/kernels/mixed.pto").read_text()
    (advice,) = advice_on(text, "repeated-load")
    assert text[slice(*advice.span)].startswith("pto.tload ins(%w_part")
    half = "%zero = arith.constant 0.0 : f16\n pto.store_scalar %zero, %w[%c0] : !pto.ptr<f16>, f16"
    assert not advice_on(text.replace("%core =", f"{half}\n%core ="), "repeated-load")
