import numpy as np
import pytest

from tests.support import run_on_ub

V = "vreg<128xi16>"
X = np.arange(1, 513, dtype=np.int16)
LOAD = f"%v = pto.vlds @ub<i16>:0[#0:index] : ub<i16> -> {V}"
STORE = f"pto.vsts %v, @ub<i16>:4096[#0:index], %all : {V}, ub<i16>, mask<b16>"


def stored(statements, warnings=()):
    result = np.full(256, -1, np.int16)
    masks = """%all = pto.pset_b16 "PAT_ALL" : mask<b16>
               %m = pto.pset_b16 "PAT_VL3" : mask<b16>"""
    assert run_on_ub(f"pto.vecscope {{\n{masks}\n{statements}\n}}", X, result) == list(warnings)
    return result


@pytest.mark.parametrize(
    ("dist", "expected"),
    [
        ("NORM", X[:128]),
        ("BRC_B16", [1] * 128),
        ("BRC_BLK", np.tile(X[:16], 8)),
        ("US_B16", X[:64].repeat(2)),
        ("DS_B16", X[:256:2]),
        ("E2B_B16", X[:8].repeat(16)),
        ("UNPK_B16", X[:64].astype(np.int32).view(np.int16)),
        ("UNPK4", X[:32].view(np.uint8).astype(np.int32).view(np.int16)),
    ],
)
def test_load_distributions(dist, expected):
    found = stored(LOAD.replace(" : ub", f' {{dist = "{dist}"}} : ub') + "\n" + STORE)
    assert np.array_equal(found[:128], expected)


@pytest.mark.parametrize(
    ("dist", "expected"),
    [("NORM_B16", [1, 2, 3, -1]), ("1PT_B16", [1, -1, -1, -1]), ("PK_B16", [0x201, -253, -1, -1])],
)
def test_store_distributions(dist, expected):
    store = STORE.replace("%all :", f'%m {{dist = "{dist}"}} :')
    assert stored(f"{LOAD}\n{store}")[:4].tolist() == expected


def test_post_update_reads_the_base_and_then_advances():
    found = stored(f"""
        %v, %next = pto.vlds @ub<i16>:0[#16:index] : ub<i16> -> {V}, ub<i16>
        %w = pto.vlds %next[#0:index] : ub<i16> -> {V}
        pto.vstsx2 %v, %w, @ub<i16>:4096[#0:index], "INTLV_B16", %all
          : {V}, {V}, ub<i16>, index, mask<b16>""")
    assert found[:4].tolist() == [1, 17, 2, 18]


def test_a_misaligned_load_is_reported():
    found = stored(LOAD.replace("#0:index", "#1:index") + "\n" + STORE, ["misaligned-access"])
    assert found[0] == 2


def test_only_stored_lanes_of_unwritten_memory_are_reported():
    load = LOAD.replace("#0:index", "#496:index")
    stored(f"{load}\n{STORE.replace('%all', '%m')}")
    stored(f"{load}\n{STORE}", ["unwritten-data"])


def test_strided_blocks_are_loaded_whole():
    found = stored(f"""
        %v = pto.vsldb @ub<i16>:0, #2:i16, #1:i16, %m : ub<i16>, i16, i16, mask<b16> -> {V}
        {STORE}""")
    assert found[:18].tolist() == [*range(17, 33), 0, 0]


def test_scatter_and_gather():
    found = stored(f"""{LOAD}
        %g = pto.vgather2 @ub<i16>:0, %v, %m : ub<i16>, {V}, mask<b16> -> {V}
        pto.vscatter %v, @ub<i16>:4096, %g, %m : {V}, ub<i16>, {V}, mask<b16>""")
    assert found[:6].tolist() == [-1, -1, 1, 2, 3, -1]


def test_masks_in_memory_have_a_bit_for_each_byte():
    found = stored('pto.psts %m, @ub<i16>:4096[#0:index], "NORM" : mask<b16>, ub<i16>, index')
    assert found[:17].tolist() == [0b10101, *[0] * 15, -1]


def test_an_unaligned_stream_holds_back_its_last_block():
    stream = f"""{LOAD}
        %start = pto.init_align : !pto.align
        %held, %end = pto.vstus %start, #20:i32, %v, @ub<i16>:4098
          : !pto.align, i32, {V}, ub<i16> -> !pto.align, ub<i16>
        """
    flush = "pto.vstas %held, %end, #0:i32 : !pto.align, ub<i16>, i32"
    assert stored(stream + flush)[:22].tolist() == [-1, *range(1, 21), -1]
    assert stored(stream)[:17].tolist() == [-1, *range(1, 16), -1]


def test_a_pair_is_loaded_apart_and_stored_by_blocks():
    found = stored(f"""
        %even, %odd = pto.vldsx2 @ub<i16>:0[#0:index], "DINTLV_B16" : ub<i16>, index -> {V}, {V}
        pto.vsstb %odd, @ub<i16>:4096, #2:i16, #0:i16, %all : {V}, ub<i16>, i16, i16, mask<b16>""")
    assert found[14:34].tolist() == [30, 32, *[-1] * 16, 34, 36]


def test_a_mask_is_loaded_from_its_bits():
    """The first element, 1, has only the bit of the first lane."""
    found = stored(f"""{LOAD}
        %bits = pto.plds @ub<i16>:0[#0:index], "NORM" : ub<i16>, index -> mask<b16>
        {STORE.replace("%all", "%bits")}""")
    assert found[:17].tolist() == [1, *[-1] * 15, 17]


def test_an_unaligned_load_is_squeezed_into_a_stream_that_ar_steers():
    append = f"{V}, ub<i16> -> !pto.align"
    found = stored(f"""
        %primed = pto.vldas @ub<i16>:2 : ub<i16> -> !pto.align
        %v, %rest = pto.vldus @ub<i16>:2, %primed : ub<i16>, !pto.align -> {V}, !pto.align
        pto.sprclr "AR"
        %start = pto.init_align : !pto.align
        %few = pto.vsqz %v, %m : {V}, mask<b16> -> {V}
        %once = pto.vstur %start, %few, @ub<i16>:4096, "POST_UPDATE" : !pto.align, {append}
        %twice = pto.vstur %once, %few, @ub<i16>:4096, "POST_UPDATE" : !pto.align, {append}
        pto.vstar %twice, @ub<i16>:4096 : !pto.align, ub<i16>
        pto.sprsts "AR", @ub<i32>:4096[#16:i32] : ub<i32>, i32""")
    assert found[:10].tolist() == [2, 3, 4, 2, 3, 4, -1, -1, 12, 0]
