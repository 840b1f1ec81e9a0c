import re

import pytest

import pto_ls
from pto_ls.api.comparing import diff
from tests.pto_ls.analysis.refactorings.kernels import (
    RMS_NORM,
    apply,
    assert_same,
    copy,
    found,
    load,
    loop,
    store,
    tile,
    written,
)


def difference(first, second, before=""):
    body = tile("a", first) + tile("b", second) + load("a", "%c0") + load("b", "%c64")
    return written(before + body + apply("tsub", "a", "b", "a") + store("a", "%c0"))


@pytest.mark.parametrize(
    ("second", "code"),
    [(0, "live-data-overwritten"), (2048, "live-data-overwritten"), (196096, "tile-past-end")],
)
def test_an_overlap_or_an_overflow_is_cured(second, code):
    broken = difference(0, second)
    assert code in found(broken)
    assert_same(difference(0, 8192), pto_ls.place_tiles(broken))


def test_names_that_hand_data_on_stay_together():
    new = pto_ls.place_tiles(RMS_NORM)
    assert_same(RMS_NORM, new, named={"row": 0})
    address = dict(re.findall(r"%(\w+) = pto.alloc_tile addr = (%\w+)", new))
    assert address["root"] == address["roots"] != address["total"]


def test_a_name_of_a_part_keeps_its_distance():
    half = "!pto.tile_buf<vec, 8x64xf32>"
    body = tile("all", 8192) + tile("lower", 10240, half) + load("all", "%c0")
    text = written(body + store("lower", "%c0", type=half))
    new = pto_ls.place_tiles(text)
    assert_same(text, new)
    assert "%lower = pto.alloc_tile addr = %c2048_i64" in new


def test_data_that_waits_for_the_next_trip_is_not_overwritten():
    big = "!pto.tile_buf<vec, 32x512xf32>"
    body = tile("old", 0, big) + store("old", "%c0", type=big)
    body += tile("new", 0, big) + load("new", "%c0", type=big)
    for name in "pqr":
        body += tile(name, 65536, big) + load(name, "%c0", "%c32", big)
        body += apply("tneg", name, name, type=big) + store(name, "%c0", "%c32", big)
    text = written(tile("z", 0, big) + load("z", "%c0", "%c16", big) + loop(body, upper="%c128"))
    assert diff(text, pto_ls.place_tiles(text)).same


def test_a_reserved_buffer_stays_free():
    reserved = (
        '%queue = pto.reserve_buffer {name = "queue", size = 8192, '
        "location = #pto.address_space<vec>, auto = false, base = 0} -> i32\n"
    )
    new = pto_ls.place_tiles(difference(16384, 18432, reserved))
    assert re.findall(r"addr = %c(\d+)", new) == ["8192", "12288"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (difference(None, None), "no tile has an `addr`"),
        (written(copy("t", "%c0", at=0), ", %p: i64").replace("= %at0", "= %p"), "run time"),
        (difference(0, 0).replace("vec, 16x64xf32", "vec, 512x64xf32, valid=16x64"), "do not fit"),
    ],
    ids=["level2", "a computed address", "too large"],
)
def test_what_cannot_be_placed_is_refused(text, reason):
    with pytest.raises(pto_ls.RefactoringError, match=reason):
        pto_ls.place_tiles(text)
