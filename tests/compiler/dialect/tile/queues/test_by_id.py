"""Each case changes one thing in a sound program."""

import pytest

from tests.support import codes, kernel, round_trip

ACC = "!pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>"
VEC, SLOT = "!pto.tile_buf<vec, 16x16xf16>", "!pto.tensor_view<16x16xf32>"
CUBE, VECTOR = (f"pto.kernel_kind = #pto.kernel_kind<{core}>" for core in ("cube", "vector"))
EPILOGUE = "#pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>"
CONVERTING = f", nosplit = true, acc_push_epilogue = {EPILOGUE}"
SCALE = "pto.set_quant_scalar(%scale : f32) {id = 3}"
RESERVE = 'pto.reserve_buffer{name = "fifo", size = 4096, location = <vec>, auto = true} -> i32'
POP = f"pto.tpop_from_aic {{id = 3, split = 0}} -> {VEC}"


def producer(settings="", scale=""):
    body = f"""
        %theirs = pto.import_reserved_buffer{{name = "fifo", peer_func = @consumer}} -> i32
        pto.aic_initialize_pipe {{id = 3, dir_mask = 1, slot_size = 512{settings}}}
            (c2v_consumer_buf = %theirs : i32)
        {scale}
        pto.tpush_to_aiv(%sum : {ACC}) {{id = 3, split = 0}}
    """
    return kernel(body, f"%sum: {ACC}, %scale: f32", CUBE).replace("@kernel", "@producer")


def consumer(settings=""):
    body = f"""
        %mine = {RESERVE}
        pto.aiv_initialize_pipe {{slot_size = 512, id = 3, dir_mask = 1{settings}}}
            (c2v_consumer_buf = %mine : i32)
        %tile = {POP}
        pto.tfree_from_aic {{id = 3, split = 0}}
    """
    return kernel(body, "%n: index, %core: i64", VECTOR).replace("@kernel", "@consumer")


PLAIN = producer() + consumer()
CONVERTED = producer(CONVERTING, SCALE) + consumer(CONVERTING)
THROUGH_GM = kernel(
    f"""
    pto.aiv_initialize_pipe {{dir_mask = 2, slot_size = 1024}}(gm_slot_tensor = %gm : {SLOT})
    %slot = pto.talloc_to_aic {{split = 0}} -> {SLOT}
    """,
    f"%gm: {SLOT}",
    VECTOR,
)
BY_HANDLE = kernel(
    f"""
    %local = pto.initialize_l2l_pipe{{dir_mask = 1, slot_size = 512, slot_num = 8, flag_base = 14}}
        (%base : i32) -> !pto.pipe
    %global = pto.initialize_l2g2l_pipe{{dir_mask = 2, slot_size = 1024, slot_num = 4}}
        (%gm : {SLOT}) -> !pto.pipe
    pto.tpop(%tile, %local : {VEC}, !pto.pipe) {{split = 1}}
    pto.tfree(%local : !pto.pipe) {{split = 2}}
    pto.talloc(%gm, %global : {SLOT}, !pto.pipe) {{split = 0}}
    """,
    f"%base: i32, %gm: {SLOT}, %tile: {VEC}, %given: !pto.pipe",
    VECTOR,
)


def codes_after(text, old, new, arch="a5"):
    assert old in text
    return set(codes(text.replace(old, new), arch))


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


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1024", "2048", set()),
        ("1024", "4096", {"invalid-queue"}),
        (f"-> {SLOT}", "-> !pto.tensor_view<?x16xf32>", set()),
        (f"-> {SLOT}", "-> !pto.tensor_view<8x16xf32>", {"invalid-queue"}),
        ("split = 0", "split = 3", {"attribute-value"}),
    ],
)
def test_slots_in_global_memory(old, new, expected):
    assert codes_after(THROUGH_GM, old, new) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("flag_base = 14", "flag_base = 15", "attribute-value"),
        ("(%base : i32)", "(%base : i32, %base : i32)", "operand-count"),
        ("slot_num = 4", "slot_num = 4, local_slot_num = 2", "attribute-value"),
        (VECTOR, "pto.entry", "misplaced-op"),
        ("tfree(%local", "tfree(%given", "invalid-queue"),
        ("split = 2", "split = 4", "invalid-queue"),
        ("%gm, %global", "%gm, %local", "invalid-queue"),
        ("1024", "2048", "invalid-queue"),
        ("<vec,", "<acc,", "memory-space"),
    ],
)
def test_handles(old, new, expected):
    assert codes_after(BY_HANDLE, old, new) == {expected}


def test_brackets_cling_to_the_name():
    text = PLAIN.replace("tpop_from_aic ", "tpop_from_aic(%n, %n) ").replace(
        "xf16", "xf16, valid=?x?"
    )
    assert "pto.tpop_from_aic(%arg0, %arg0) {id = 3, split = 0} ->" in round_trip(text)
