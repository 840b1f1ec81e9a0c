import numpy as np
import pytest

from tests.support import run_on_ub

X = np.arange(-100, 156, dtype=np.int32)
FIRST_100 = np.arange(128) < 100


def vector(lanes=128, element="i32"):
    return f"vmi.vreg<{lanes}x{element}>"


V, MASK = vector(), "vmi.mask<128xpred>"


def stored(statements, warnings=()):
    """What is stored, with `%a` the start of X and `%m` a mask of 100 lanes."""
    result = np.full(256, -1, np.int32)
    found = run_on_ub(
        f"""%a = pto.vmi.vload @ub<i32>:0[#0:index] : ub<i32> -> {V}
        %m = pto.vmi.create_mask #100:index : index -> {MASK}
        {statements}""",
        X,
        result,
    )
    assert found == list(warnings)
    return result


def computed(statements, lanes=128, warnings=()):
    store = f"pto.vmi.vstore %r, @ub<i32>:4096[#0:index] : {vector(lanes)}, ub<i32>"
    return stored(f"{statements}\n{store}", warnings)[:lanes]


def test_inactive_lanes_are_zero():
    found = computed(f"%r = pto.vmi.vmul %a, %a, %m : {V}, {V}, {MASK} -> {V}")
    assert np.array_equal(found, X[:128] ** 2 * FIRST_100)


def test_signless_integers_are_unsigned():
    found = computed(f"%r = pto.vmi.vshrs %a, #28:i16, %m : {V}, i16, {MASK} -> {V}")
    assert found[0] == 15


def test_groups_reduce_and_broadcast():
    found = computed(f"""
        %sums = pto.vmi.vcadd %a, %m {{group = 4}} : {V}, {MASK} -> {vector(4)}
        %r = pto.vmi.vbrc %sums {{group = 4}} : {vector(4)} -> {V}""")
    assert np.array_equal(found, (X[:128] * FIRST_100).reshape(4, 32).sum(1).repeat(32))


def test_saturating_conversion():
    found = computed(f"""
        %bytes = pto.vmi.vcvt %a {{saturate = "SAT"}} : {V} -> {vector(element="ui8")}
        %r = pto.vmi.vcvt %bytes : {vector(element="ui8")} -> {V}""")
    assert np.array_equal(found, np.where(X[:128] < 0, 255, X[:128]))


@pytest.mark.parametrize(
    ("form", "indices"),
    [
        (", #64:index {group = 2}", [1, 2, 3, 4, 65, 66, 67, 68]),
        (", #3:index {group = 8}", range(1, 25, 3)),
        (', #9:index {group = 2, dist_mode = "brc"}', [1] * 4 + [10] * 4),
        (' {dist_mode = "brc"}', [1] * 8),
        (", #1:i16, #2:i16", range(17, 25)),
    ],
)
def test_load_patterns(form, indices):
    found = computed(f"%r = pto.vmi.vload @ub<i32>:0[#1:index]{form} : ub<i32> -> {vector(8)}", 8)
    assert np.array_equal(found, X[list(indices)])


def test_a_masked_store_of_two_vectors():
    found = stored(f"""
        %b = pto.vmi.vci #0:i32 : i32 -> {V}
        pto.vmi.vstore %a, %b, @ub<i32>:4096[#0:index], %m {{dist_mode = "dintlv"}}
          : {V}, {V}, ub<i32>, {MASK}""")
    assert found[196:202].tolist() == [-2, 98, -1, 99, -1, -1]


def test_a_compressing_store():
    found = stored(f"""
        %some = pto.vmi.create_group_mask #1:index {{num_groups = 4, group_size = 32}}
          : index -> {MASK}
        pto.vmi.compress_store %a, @ub<i32>:4096[#0:index], %some : {V}, ub<i32>, {MASK}""")
    assert found[:5].tolist() == [-100, -68, -36, -4, -1]


def test_registers_of_a_deinterleaved_vector():
    split, part = "vmi.vreg<128xi32, #pto.vmi.layout<deinterleaved = 2>>", "vreg<64xi32>"
    found = stored(f"""
        %v = pto.vmi.load @ub<i32>:0[#0:index] : ub<i32> -> {split}
        %even, %odd = "pto.vmi.unpack"(%v) : ({split}) -> ({part}, {part})
        %swapped = "pto.vmi.pack"(%odd, %even) : ({part}, {part}) -> {split}
        pto.vmi.store %swapped, @ub<i32>:4096[#0:index] : {split}, ub<i32>""")
    assert np.array_equal(found[:128], X[np.arange(128) ^ 1])


def test_a_signless_comparison_selects_as_unsigned():
    found = computed(f"""
        %b = pto.vmi.vbrc #5:i32 : i32 -> {V}
        %above = pto.vmi.vcmp %a, %b, %m {{cmp = "gt"}} : {V}, {V}, {MASK} -> {MASK}
        %r = pto.vmi.vsel %above, %a, %b : {MASK}, {V}, {V} -> {V}""")
    assert np.array_equal(found, np.where(FIRST_100, X[:128], 5))


def test_gather_then_scatter():
    found = stored(f"""
        %i = pto.vmi.vci #127:i32 {{order = "DESC"}} : i32 -> {V}
        %g = pto.vmi.vgather @ub<i32>:0, %i, %m : ub<i32>, {V}, {MASK} -> {V}
        pto.vmi.vscatter %g, @ub<i32>:4096, %i, %m : {V}, ub<i32>, {V}, {MASK}""")
    assert found[:128].tolist() == [-1] * 28 + X[28:128].tolist()


def test_merging_keeps_an_accumulator():
    body = f'%r = pto.vmi.vmula %a, %a, %a, %m {{pmode = "merge"}} : {V}, {V}, {V}, {MASK} -> {V}'
    assert np.array_equal(computed(body), X[:128] + X[:128] ** 2 * FIRST_100)


@pytest.mark.parametrize(
    "op",
    [
        f'vadd %a, %a, %m {{pmode = "merge"}} : {V}, {V}',
        f'vgather @ub<i32>:0, %i, %m {{pmode = "merge"}} : ub<i32>, {V}',
    ],
)
def test_merging_with_no_accumulator_leaves_lanes_undefined(op):
    body = f"%i = pto.vmi.vci #0:i32 : i32 -> {V}\n%r = pto.vmi.{op}, {MASK} -> {V}"
    assert not computed(body, warnings=["unwritten-data"])[100:].any()


def test_a_long_product_is_signed():
    body = f"""%k = pto.vmi.vbrc #3:i32 : i32 -> {V}
               %low, %r = pto.vmi.vmull %a, %k, %m : {V}, {V}, {MASK} -> {V}, {V}"""
    assert np.array_equal(computed(body), np.where(FIRST_100, -1, 0))
