import re

import numpy as np
import pytest

from tests.compiler.templates.lowering import around, both_results, check


@pytest.mark.parametrize(
    ("axis", "format", "scaling", "src", "dst", "groups"),
    [
        (0, "MXFP8", "nv", "64x96xf32", "64x96xi8", "2x96x{}"),
        (1, "MXFP8", "ocp", "32x96xf32", "32x96xi8", "1x192x{}, valid=1x96"),
        (0, "MXFP4_E2M1", "ocp", "32x128xbf16", "32x64x!pto.f4E2M1x2", "1x128x{}"),
        (0, "MXFP4_E2M1", "ocp", "32x128xf16", "32x64x!pto.f4E2M1x2", "1x128x{}"),
        (1, "MXFP4_E2M1", "ocp", "32x128xbf16", "32x64x!pto.f4E2M1x2", "1x128x{}"),
    ],
)
def test_microscaling(axis, format, scaling, src, dst, groups):
    element, one = src.rpartition("x")[2], groups.format
    op = (
        f"pto.tquant.mx ins(a) outs(dst, exp, peak, factor) {{grpAxis = #pto<mx_group_axis axis{axis}>, "
        f"quantScaleAlg = #pto<quant_scale_alg {scaling}>, quant_type = #pto<quant_type {format}>}}"
    )
    check(op, a=src, dst=dst, exp=one("ui8"), peak=one(element), factor=one(element))


def test_the_exponents_of_two_groups_are_interleaved():
    op = (
        "pto.tquant.mx ins(a) outs(dst, exp, peak, factor) {grpAxis = #pto<mx_group_axis axis0>, "
        "interleave = true, quant_type = #pto<quant_type MXFP8>}"
    )
    groups, given = "4x96xf16", {"a": np.arange(128 * 96) // 1500 * 37.0 % 11 * 90 + 1}
    check(
        op,
        a="128x96xf16",
        dst="128x96xi8",
        exp="2x192xui8",
        peak=groups,
        factor=groups,
        given=given,
    )


def test_exponents_are_also_written_in_boxes():
    op = (
        "pto.tquant.mx ins(a) outs(dst, exp, peak, factor, zz) "
        "{quant_type = #pto<quant_type MXFP8>, storeMode = #pto<vec_store_mode nz>}"
    )
    groups, given = "1x128x{}".format, {"a": 2.0 ** (np.arange(4096) // 32 % 61)}
    tiles = {"exp": groups("ui8"), "peak": groups("f32"), "factor": "1x256xf32, valid=1x128"}
    check(op, a="32x128xf32", dst="32x128xi8", zz=groups("ui8"), given=given, **tiles)


def test_exponents_are_boxed():
    op = "pto.tmov ins (%a : {a}, %tmp : {tmp}) outs(dst) {grpAxis = #pto<mx_group_axis axis0>}"
    text = around(op, a="4x32xui8", tmp="1x32xui8", dst="1x128xui8")
    text = re.sub(r"(%dst = .*|outs\(%dst : .*?)xui8>", r"\1xui8, slayout=row_major>", text)
    exponents = np.arange(128, dtype=np.uint8)
    _, (_, _, boxes) = both_results(text, exponents, np.zeros(32, "u1"), np.zeros(128, "u1"), 0, 0)
    assert list(boxes) == list(exponents.reshape(2, 2, 2, 16).transpose(2, 0, 3, 1).ravel())
