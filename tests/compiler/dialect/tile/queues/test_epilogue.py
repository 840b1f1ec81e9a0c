"""Queues whose entries the fixpipe converts."""

import pytest

from tests.compiler.dialect.tile.queues.programs import (
    CONVERTED,
    CONVERTING,
    POP,
    SCALE,
    codes_after,
)
from tests.support import codes


def test_a_misspelt_setup_is_the_only_error():
    assert codes(CONVERTED.replace("aiv_initialize_pipe", "aiv_initialize_pip"), "a5") == [
        "unknown-op"
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (", nosplit = true", "", {"missing-attribute"}),
        (f"id = 3, dir_mask = 1{CONVERTING}", "id = 3, dir_mask = 1", {"invalid-queue"}),
        (SCALE, "", {"invalid-queue"}),
        ("deqf16_scalar", "deqf16_vec", {"invalid-queue"}),
        ("dir_mask = 1", "dir_mask = 2", {"operand-count"}),
        ("= %mine : i32", "= %base : i32", {"invalid-queue"}),
        (SCALE, f"{SCALE}\n{SCALE.replace('3}', '4}')}", {"invalid-queue"}),
        ("%tile = ", f"{SCALE.replace('%scale', '%x')}\n%tile = ", {"invalid-queue"}),
        ("nz2nd", "nz2dn", {"invalid-queue"}),
        ("16x16xf16", "16x16xbf16", {"invalid-queue"}),
        ("16x16xf16", "16x32xf16", {"invalid-queue"}),
        ("16x16xi32", "16x16xf32", {"element-type", "invalid-queue"}),
        ("<acc,", "<mat,", {"memory-space"}),
        ("split = 0} ->", "split = 1} ->", {"invalid-queue"}),
        (f"%tile = {POP}", "", {"invalid-queue"}),
    ],
)
def test_a_converting_queue(old, new, expected):
    assert codes_after(CONVERTED, old, new) == expected


def test_some_conversions_exist_only_on_a5():
    text = CONVERTED.replace("deqf16", "qs322bf16_pre").replace("xf16", "xbf16")
    assert (codes(text, "a5"), set(codes(text, "a3"))) == ([], {"wrong-arch"})
