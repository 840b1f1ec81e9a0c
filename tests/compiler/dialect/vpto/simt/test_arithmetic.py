"""Arithmetic and conversions in a SIMT thread."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

SIMT, KERNEL = "pto.simt_entry", "pto.kernel"


@pytest.mark.parametrize(
    "op",
    [
        "%r = pto.fma %bf16, %bf16, %bf16 : * -> bf16",
        "%r = pto.mulhi %i64, %i64 signed : * -> i64",
        "%r = pto.convert %f32 round(o) nosat : * -> f16",
        "%r = pto.convert %f32 round(z) sat unsigned : * -> i64",
        "%r = pto.convert %x2xf32 round(h) sat : * -> !pto.hif8x2",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op, marked=SIMT)


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ("%r = pto.sin %f16 : * -> f32", "operand-type"),
        ("%r = pto.fmax %f16, %f32 : * -> f16", "operand-type"),
        ("%r = pto.convert %i32 round(r) sat signed : * -> i64", "operand-type"),
        ("%r = pto.convert %f32 round(o) sat : * -> bf16", "attribute-value"),
        ("%r = pto.convert %f32 round(z) nosat signed : * -> i32", "attribute-value"),
        ("%r = pto.convert %i32 round(r) sat : * -> f32", "missing-attribute"),
        ("%r = pto.convert %f16 round(r) sat signed : * -> f32", "attribute-value"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op, marked=SIMT) == [code]
