"""SIMT threads, their arithmetic, and loads, stores and atomics of single elements."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

SIMT, KERNEL = "pto.simt_entry", "pto.kernel"
PACKED_ADD = "%r = pto.atomic_add %gm_2xf16, %x2xf16 : * -> vector<2xf16>"


@pytest.mark.parametrize(
    "op",
    [
        "%r = pto.get_tid_y : i32",
        "%r = pto.vote_ballot %true : * -> i32",
        "%r = pto.shuffle_bfly %f16, %i32 {width = 16 : i32} : * -> f16",
        "%r = pto.redux_max %i32 unsigned : * -> i32",
        "%r = pto.redux_add %i32 : * -> i32",
        "%r = pto.fma %bf16, %bf16, %bf16 : * -> bf16",
        "%r = pto.mulhi %i64, %i64 signed : * -> i64",
        "%r = pto.convert %f32 round(o) nosat : * -> f16",
        "%r = pto.convert %f32 round(z) sat unsigned : * -> i64",
        "%r = pto.convert %x2xf32 round(h) sat : * -> !pto.hif8x2",
        "%r = pto.load %ub_f32[%index] : !pto.ptr<f32, ub> -> f32",
        "pto.stg %f32, %gm_f32[%index] l1cache(cache) l2cache(nmfv) : !pto.ptr<f32, gm>, f32",
        "%r = pto.atomic_cas %ub_i32, %i32, %i32 l2cache(naci) signed : "
        "!pto.ptr<i32, ub>, i32 -> i32",
        "pto.keep %i64 {slot = 120 : i64} : *",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op, marked=SIMT)


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ("%r = pto.shuffle_up %f16, %i32 {width = 8 : i32} : * -> f16", "attribute-value"),
        ("%r = pto.redux_min %i32 : * -> i32", "missing-attribute"),
        ("%r = pto.redux_add %f32 signed : * -> f32", "attribute-value"),
        ("%r = pto.sin %f16 : * -> f32", "operand-type"),
        ("%r = pto.fmax %f16, %f32 : * -> f16", "operand-type"),
        ("%r = pto.convert %i32 round(r) sat signed : * -> i64", "operand-type"),
        ("%r = pto.convert %f32 round(o) sat : * -> bf16", "attribute-value"),
        ("%r = pto.convert %f32 round(z) nosat signed : * -> i32", "attribute-value"),
        ("%r = pto.convert %i32 round(r) sat : * -> f32", "missing-attribute"),
        ("%r = pto.convert %f16 round(r) sat signed : * -> f32", "attribute-value"),
        ("%r = pto.load %ub_f32[%index] : !pto.ptr<f32, ub> -> i32", "element-type"),
        ("%r = pto.ldg %ub_f32[%index] : !pto.ptr<f32, ub> -> f32", "memory-space"),
        (
            "%r = pto.ldg %gm_4xf32[%index] : !pto.ptr<vector<4xf32>, gm> -> vector<4xf32>",
            "operand-type",
        ),
        ("%r = pto.atomic_add %ub_i64, %i64 : * -> i64", "memory-space"),
        ("%r = pto.atomic_xor %gm_f32, %f32 : * -> f32", "element-type"),
        (f"{PACKED_ADD}\n%s = pto.absf %r : vector<2xf16> -> vector<2xf16>", "operand-type"),
        ("pto.keep %i64 {slot = 1} : *", "attribute-value"),
        ("pto.keep %i64 {slot = 122} : *", "attribute-value"),
        ("pto.keep %i32 {slot = 123} : *", "attribute-value"),
        ("pto.keep %i64 {slot = 0} : *\npto.keep %i32 {slot = 1} : *", "attribute-value"),
        ("pto.keep %i32 {slot = 0} : *\npto.threadfence", "misplaced-op"),
        ("pto.threadfence\n%r = pto.resume {slot = 0} : f32", "misplaced-op"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op, marked=SIMT) == [code]


@pytest.mark.parametrize(
    ("op", "right", "wrong"),
    [
        ("pto.syncthreads", SIMT, KERNEL),
        (PACKED_ADD, SIMT, KERNEL),
        ("%r = pto.resume {slot = 0} : f32\npto.store_vfsimt_info %i32, %i32, %i32 : *", SIMT, ""),
        ("%r = pto.ldg %gm_i8[%index] : !pto.ptr<i8, gm> -> i8", SIMT, KERNEL),
        ("%r = pto.ld_dev %gm_i8[%index] : !pto.ptr<i8, gm> -> i8", KERNEL, SIMT),
        ("pto.st_dev %i8, %gm_i8[%index] : !pto.ptr<i8, gm>, i8", KERNEL, ""),
    ],
)
def test_kind_of_function(op: str, right: str, wrong: str) -> None:
    assert codes(op, marked=right) == []
    assert codes(op, marked=wrong) == ["misplaced-op"]


def test_only_barriers_follow_keeps() -> None:
    assert codes("pto.keep %i32 {slot = 0} : *\npto.syncthreads", marked=SIMT) == []


@pytest.mark.parametrize(
    ("callee", "found"),
    [
        ("@body(%x: f32) attributes {pto.simt_entry}", []),
        ("@other(%x: f32) attributes {pto.simt_entry}", ["unknown-symbol"]),
        ("@body(%x: f32)", ["missing-attribute"]),
        ("@body() attributes {pto.simt_entry}", ["signature-mismatch"]),
        ("@body(%x: f16) attributes {pto.simt_entry}", ["signature-mismatch"]),
    ],
)
def test_launch_fits_its_callee(callee: str, found: list[str]) -> None:
    launch = "pto.simt_launch @body<<<%i32, %i32, %i32>>>(%f32) : (f32) -> ()"
    assert codes(launch, beside=f"func.func {callee} {{\n return\n}}") == found
