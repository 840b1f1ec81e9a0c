"""Sound programs with queues, for tests that change one thing in them."""

from tests.support import codes, kernel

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
    return kernel(body, "%n: index, %core: i64, %base: i32, %x: f32", VECTOR).replace(
        "@kernel", "@consumer"
    )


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
