"""SIMT threads, their warps, and the slots that outlive them."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

SIMT, KERNEL = "pto.simt_entry", "pto.kernel"


@pytest.mark.parametrize(
    "op",
    [
        "%r = pto.get_tid_y : i32",
        "%r = pto.vote_ballot %true : * -> i32",
        "%r = pto.shuffle_bfly %f16, %i32 {width = 16 : i32} : * -> f16",
        "%r = pto.redux_max %i32 unsigned : * -> i32",
        "%r = pto.redux_add %i32 : * -> i32",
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
        ("%r = pto.resume {slot = 0} : f32\npto.store_vfsimt_info %i32, %i32, %i32 : *", SIMT, ""),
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
