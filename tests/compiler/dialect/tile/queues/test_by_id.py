"""Queues that are named by `id`: their setup, and their traffic."""

import pytest

from tests.compiler.dialect.tile.queues.programs import (
    BY_HANDLE,
    CONVERTED,
    CONVERTING,
    PLAIN,
    POP,
    RESERVE,
    SLOT,
    THROUGH_GM,
    VEC,
    codes_after,
    consumer,
    producer,
)
from tests.support import codes, round_trip


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        (PLAIN, "pto.aiv_initialize_pipe {id = 3, dir_mask = 1, slot_size = 512}(c2v_consumer_buf"),
        (CONVERTED, f"slot_size = 512{CONVERTING}}}("),
        (THROUGH_GM, "pto.talloc_to_aic{ split = 0} ->"),
        (BY_HANDLE, "pipe{dir_mask = 1, slot_size = 512, slot_num = 8, flag_base = 14} (%arg0"),
    ],
)
def test_printing(text, printed):
    assert printed in round_trip(text, "a5")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("512, id", "512 id", "syntax"),
        ("512, id", "512, id = 3, id", "syntax"),
        ("{slot_size = 512, ", "{", "missing-attribute"),
        ("auto = true", "auto = false", "missing-attribute"),
        ("<vec>, auto", "<acc>, auto", "attribute-value"),
        ("%mine = ", f"%twin = {RESERVE}\n%mine = ", "invalid-queue"),
        ("= @consumer", "= @nobody", "unknown-symbol"),
        ('"fifo", peer', '"other", peer', "invalid-queue"),
        ("kernel_kind<cube>", "kernel_kind<vector>", "misplaced-op"),
        ("dir_mask = 1", "dir_mask = 3", "operand-count"),
        ("dir_mask = 1", "dir_mask = 4", "attribute-value"),
        ("dir_mask = 1", "dir_mask = 1, local_slot_num = 2", "attribute-value"),
        ("tfree_from_aic {id = 3", "tfree_from_aic {id = 4", "invalid-queue"),
        (
            "tfree_from_aic {id = 3, split = 0}",
            "tfree_from_aic {id = 3, split = 3}",
            "invalid-queue",
        ),
        ("id = 3", "id = -3", "attribute-value"),
        ("split = 0}\n", "split = 0} {stPhase = 1}\n", "attribute-value"),
        ("split = 0} ->", "split = 0} aiv_subblockid(%core) ->", "operand-count"),
        ("tpop_from_aic ", "tpop_from_aic(%n, %n) ", "valid-shape"),
        (POP, f"pto.talloc_to_aic {{id = 3, split = 0}} -> {SLOT}", "invalid-queue"),
        (POP, POP.replace(VEC, SLOT), "invalid-queue"),
    ],
)
def test_a_plain_queue(old, new, expected):
    assert codes_after(PLAIN, old, new) == {expected}


def test_local_slots_are_among_the_slots():
    assert not codes_after(PLAIN, "dir_mask = 1", "dir_mask = 1, local_slot_num = 8", "a3")
    assert codes_after(PLAIN, "dir_mask = 1", "dir_mask = 1, local_slot_num = 9", "a3")


def test_an_even_split_needs_an_even_extent():
    text = PLAIN.replace("split = 0}", "split = 1}")
    assert not codes(text)
    assert codes_after(text, "16x16xi32", "16x16xi32, valid=15x16") == {"invalid-queue"}


def test_a_peer_may_be_public_in_a_sibling_module():
    text = f"module {{\nmodule {{\n{producer()}}}\nmodule {{\n{consumer()}}}\n}}"
    assert not codes(text)
    assert codes_after(text, "func @consumer", "func private @consumer") == {"unknown-symbol"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1024", "2048", set()),
        ("1024", "4096", {"invalid-queue"}),
        (f"-> {SLOT}", "-> !pto.tensor_view<?x16xf32>", set()),
        (f"-> {SLOT}", "-> !pto.tensor_view<8x16xf32>", {"invalid-queue"}),
        ("split = 0", "split = 3", {"attribute-value"}),
        (SLOT, "!pto.tensor_view<f32>", {"view-shape"}),
    ],
)
def test_slots_in_global_memory(old, new, expected):
    assert codes_after(THROUGH_GM, old, new) == expected


def test_brackets_cling_to_the_name():
    text = PLAIN.replace("tpop_from_aic ", "tpop_from_aic(%n, %n) ").replace(
        "xf16", "xf16, valid=?x?"
    )
    assert "pto.tpop_from_aic(%arg0, %arg0) {id = 3, split = 0} ->" in round_trip(text)
