import numpy as np
import pytest

from tests.support import run_on_ub

V = "vreg<64xf32>"
X = np.arange(128, dtype=np.float32) - 20
A, B, LANE = X[:64], X[64:], np.arange(64)
FIRST_40 = LANE < 40


def computed(statements, source=X, before=""):
    """What `%r` is, from registers `%a` and `%b`, and a mask `%m` of 40 lanes."""
    result = np.full(64, -1, np.float32)
    warnings = run_on_ub(
        f"""{before}
        pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : mask<b32>
        %m, %left = pto.plt_b32 #40:i32 : i32 -> mask<b32>, i32
        %a = pto.vlds @ub<f32>:0[#0:index] : ub<f32> -> {V}
        %b = pto.vlds @ub<f32>:0[#64:index] : ub<f32> -> {V}
        {statements}
        pto.vsts %r, @ub<f32>:4096[#0:index], %all : {V}, ub<f32>, mask<b32>
        }}""",
        source,
        result,
    )
    assert warnings == []
    return result


def leading(*values):
    return np.pad(np.array(values, np.float32), (0, 64 - len(values)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("vsub", A - B), ("vmax", B), ("vdiv", A / B), ("vprelu", np.where(A < 0, A * B, A))],
)
def test_inactive_lanes_are_zero(name, expected):
    found = computed(f"%r = pto.{name} %a, %b, %m : {V}, {V}, mask<b32> -> {V}")
    assert np.array_equal(found, expected * FIRST_40)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vcadd", leading(-20)),
        ("vcmax", leading(19, np.uint32(39).view(np.float32))),
        ("vcgadd", leading(-132, -68, -4, 60, 124)),
        ("vcgmin", leading(-20, -12, -4, 4, 12, np.inf, np.inf, np.inf)),
        ("vcpadd", np.cumsum(A * FIRST_40)),
    ],
)
def test_reductions_skip_inactive_lanes(name, expected):
    assert np.array_equal(computed(f"%r = pto.{name} %a, %m : {V}, mask<b32> -> {V}"), expected)


def test_compare_then_squeeze():
    found = computed(f"""
        %above = pto.vcmp %a, %b, %m, "lt" : {V}, {V}, mask<b32> -> mask<b32>
        %odd = pto.pset_b32 "PAT_M4" : mask<b32>
        %both = pto.pand %above, %odd, %all : mask<b32>, mask<b32>, mask<b32> -> mask<b32>
        %r = pto.vsqz %a, %both : {V}, mask<b32> -> {V}""")
    assert np.array_equal(found, leading(*A[:40:4]))


def test_interleaving():
    shuffle = f"%a, %b : {V}, {V} -> {V}, {V}"
    assert np.array_equal(computed(f"%low, %r = pto.vdintlv {shuffle}"), X[1::2])
    assert computed(f"%r, %high = pto.vintlv {shuffle}")[:4].tolist() == [-20, 44, -19, 45]


@pytest.mark.parametrize(
    ("saturation", "expected"), [("SAT", [65504, -65504, 0]), ("NOSAT", [np.inf, -np.inf, np.nan])]
)
def test_narrowing_into_the_odd_lanes(saturation, expected):
    source = np.resize(np.array([1e6, -np.inf, np.nan], np.float32), 128)
    found = computed(
        f"""%half = pto.vcvt %a, %all {{rnd = "R", sat = "{saturation}", part = "ODD"}}
              : {V}, mask<b32> -> vreg<128xf16>
            %r = pto.vbitcast %half : vreg<128xf16> -> {V}""",
        source,
    ).view(np.float16)
    assert np.array_equal(found[1:6:2], expected, equal_nan=True)
    assert not found[::2].any()


@pytest.mark.parametrize(
    ("name", "sums", "carries"), [("vaddc", [0, 3], [1, 0]), ("vsubc", [-2, -1], [1, 0])]
)
def test_carries(name, sums, carries):
    source, result = np.repeat(np.int32([[-1, 1], [1, 2]]), 32, 1).ravel(), np.zeros(128, np.int32)
    i = "vreg<64xi32>"
    run_on_ub(
        f"""pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : mask<b32>
        %a = pto.vlds @ub<i32>:0[#0:index] : ub<i32> -> {i}
        %b = pto.vlds @ub<i32>:0[#64:index] : ub<i32> -> {i}
        %sum, %carry = pto.{name} %a, %b, %all : {i}, {i}, mask<b32> -> {i}, mask<b32>
        %one = pto.vdup #1:i32, %carry : i32, mask<b32> -> {i}
        pto.vsts %sum, @ub<i32>:4096[#0:index], %all : {i}, ub<i32>, mask<b32>
        pto.vsts %one, @ub<i32>:4096[#64:index], %all : {i}, ub<i32>, mask<b32>
        }}""",
        source,
        result,
    )
    assert result[::32].tolist() == sums + carries


@pytest.mark.parametrize(("wraps", "stated", "expected"), [(0, "NOSAT", 65504), (1, "SAT", np.inf)])
def test_ctrl_can_take_the_place_of_a_conversion_s_saturation(wraps, stated, expected):
    found = computed(
        f"""%half = pto.vcvt %a, %all {{rnd = "R", sat = "{stated}", part = "EVEN"}}
              : {V}, mask<b32> -> vreg<128xf16>
            %r = pto.vbitcast %half : vreg<128xf16> -> {V}""",
        np.full(128, 1e6, np.float32),
        before=f"pto.set_ctrl #{1 << 60 | wraps << 59}:i64 : i64",
    )
    assert found.view(np.float16)[0] == expected


PAIR, ONE = f"{V}, {V}, mask<b32> -> {V}", f"{V}, mask<b32> -> {V}"
THREE = f"%three = arith.constant 3.0 : f32\n%k = pto.vbr %three : f32 -> {V}\n"


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (f"%r = pto.vsel %a, %b, %m : {PAIR}", np.where(FIRST_40, A, B)),
        (f'%r = pto.vdup %a, %m {{position = "HIGHEST"}} : {ONE}', A[-1] * FIRST_40),
        (f'{THREE}%r = pto.vci %three {{order = "DESC"}} : f32 -> {V}', 3 - LANE),
        (
            f'{THREE}%q = pto.vdiv %a, %k, %all : {PAIR}\n%r = pto.vtrc %q, %all, "F" : {ONE}',
            A // 3,
        ),
        (f'%r = pto.vexpdif %a, %a, %m, "EVEN" : {PAIR}', FIRST_40),
        (f'%r = pto.vintlvv2 %a, %b, "HIGHER" : {V}, {V} -> {V}', np.ravel([A[32:], B[32:]], "F")),
        (
            f"%top, %at = pto.vcbmax %a, %m : {ONE}, mask<b32>\n%r = pto.vsqz %b, %at : {ONE}",
            leading(B[39]),
        ),
        (
            f'%i = pto.vci #70:i32 {{order = "DESC"}} : i32 -> vreg<64xi32>\n'
            f"%r = pto.vselr %a, %i : {V}, vreg<64xi32> -> {V}",
            A[(70 - LANE) % 64],
        ),
        (
            f"%tail = pto.pltm_b32 #2:i16, #133:i32 : i16, i32 -> mask<b32>\n"
            f"%low, %high = pto.pintlv_b32 %tail, %m : mask<b32>, mask<b32> -> mask<b32>, mask<b32>\n"
            f"%r = pto.vsel %a, %b, %low : {PAIR}",
            np.where((LANE % 2 == 1) | (LANE < 10), A, B),
        ),
    ],
)
def test_lanes(statements, expected):
    assert np.array_equal(computed(statements), expected)


@pytest.mark.parametrize(("unpack", "expected"), [("vsunpack", -2), ("vzunpack", 65534)])
def test_packing_into_a_half_and_unpacking_it(unpack, expected):
    found = computed(f"""
        %wide = pto.vbr #-2:i32 : i32 -> vreg<64xi32>
        %narrow = pto.vpack %wide, "HIGHER" : vreg<64xi32> -> vreg<128xui16>
        %back = pto.{unpack} %narrow, #1:index : vreg<128xui16> -> vreg<64xi32>
        %r = pto.vbitcast %back : vreg<64xi32> -> {V}""")
    assert (found.view(np.int32) == expected).all()
