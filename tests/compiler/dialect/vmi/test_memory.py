"""The rules of VMI loads and stores."""

import pytest

from tests.compiler.dialect.vmi.shorthand import expand, spelled
from tests.support import codes, printed, round_trip, statement


@pytest.mark.parametrize(
    "op",
    [
        "load ub:f32 index -> 64xf32",
        "deinterleave_load ub:f32 index -> 64xf32 64xf32",
        "group_slot_load ub:f32 index index -> 8xf32@g8 {num_groups = 8}",
        "stride_load ub:f32 index i16 i16 64xpred -> 64xf32",
        "expand_load ub:f32 index 64xpred 64xf32 -> 64xf32",
        "gather ub:ui16 64xi16 64xpred 64xui16 -> 64xui16",
        "vgatherb ub:f32 8xi32 64xpred -> 64xf32",
        "interleave_store 64xf32 64xf32 ub:f32 index ->",
        "group_store 8xi32 ub:ui8 index index -> {num_groups = 8}",
        "stride_store 64xf32 ub:f32 index i16 i16 64xpred ->",
        "vsstb 64xf32 ub:f32 index i16 64xpred ->",
        "scatter 64xf16 ub:f16 64xui16 64xpred ->",
        "vscatter 64xf32 ub:f32 64xi32 64xpred ->",
    ],
)
def test_accepted(op: str) -> None:
    assert f"pto.vmi.{op.split()[0]}" in round_trip(expand(op))


@pytest.mark.parametrize(
    ("code", "op"),
    [
        ("memory-space", "load gm:f32 index -> 64xf32"),
        ("element-type", "load ub:f16 index -> 64xf32"),
        ("vmi-layout", "deinterleave_load ub:f32 index -> 64xf32@d2 64xf32@d2"),
        ("lane-count", "group_load ub:f32 index index -> 64xf32 {num_groups = 3}"),
        ("lane-count", "group_slot_load ub:f32 index index -> 64xf32 {num_groups = 8}"),
        ("lane-count", "masked_load ub:f32 index 64xpred 32xf32 -> 64xf32"),
        ("element-type", "vgather ub:f16 64xui16 64xpred -> 64xf16"),
        ("element-type", "vgather ub:f32 64xsi32 64xpred -> 64xf32"),
        ("memory-space", "store 64xf32 gm:f32 index ->"),
        ("element-type", "store 8xi32 ub:ui8 index ->"),
        ("element-type", "group_store 8xf32 ub:ui8 index index -> {num_groups = 8}"),
        ("lane-count", "scatter 64xf32 ub:f32 32xi32 64xpred ->"),
    ],
)
def test_refused(code: str, op: str) -> None:
    assert codes(expand(op)) == [code]


def access(text: str) -> str:
    types = {"p": "ub:f32", "h": "ub:f16", "v": "64xf32", "m": "64xpred", "i": "index", "b": "i16"}
    return statement(text, **{name: spelled(type) for name, type in types.items()})


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("%r = pto.vmi.vload %p[%i] : {p} -> {v}", "1, 1, 0, 0, 0"),
        ('%r = pto.vmi.vload %h[%i] {dist_mode = "unpack"} : {h} -> {v}', "1, 1, 0, 0, 0"),
        ('%r:2 = pto.vmi.vload %p[%i] {dist_mode = "dintlv"} : {p} -> {v}, {v}', "1, 1, 0, 0, 0"),
        (
            '%r = pto.vmi.vload %p[%i], %i {dist_mode = "brc", group = 8} : {p} -> {v}',
            "1, 1, 1, 0, 0",
        ),
        ("%r = pto.vmi.vload %p[%i], %b, %b : {p} -> {v}", "1, 1, 0, 1, 1"),
        ("pto.vmi.vstore %v, %p[%i] : {v}, {p}", "1, 1, 1, 0, 0, 0, 0"),
        ("pto.vmi.vstore %v, %p[%i], %m : {v}, {p}, {m}", "1, 1, 1, 0, 0, 0, 1"),
        ("pto.vmi.vstore %v, %p[%i], %i {group = 8} : {v}, {p}", "1, 1, 1, 1, 0, 0, 0"),
        ("pto.vmi.vstore %v, %p[%i], %b, %b : {v}, {p}", "1, 1, 1, 0, 1, 1, 0"),
        ("pto.vmi.vstore %v, %p[%i], %b, %b, %m : {v}, {p}, {m}", "1, 1, 1, 0, 1, 1, 1"),
        (
            'pto.vmi.vstore %v, %v, %p[%i] {dist_mode = "dintlv"} : {v}, {v}, {p}',
            "2, 1, 1, 0, 0, 0, 0",
        ),
    ],
)
def test_operands_after_the_offset_find_their_roles(text: str, segments: str) -> None:
    custom = round_trip(access(text))
    assert " ," not in custom
    assert f"operandSegmentSizes = array<i32: {segments}>" in printed(custom, generic=True)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("operand-count", "%r = pto.vmi.vload %p[%i] {group = 8} : {p} -> {v}"),
        ("operand-type", "%r = pto.vmi.vload %p[%i], %i : {p} -> {v}"),
        ("operand-count", "%r:2 = pto.vmi.vload %p[%i] : {p} -> {v}, {v}"),
        ("element-type", "%r = pto.vmi.vload %h[%i] : {h} -> {v}"),
        ("attribute-value", '%r = pto.vmi.vload %p[%i], %b, %b {dist_mode = "brc"} : {p} -> {v}'),
        ("attribute-value", 'pto.vmi.vstore %v, %p[%i] {dist_mode = "brc"} : {v}, {p}'),
        ("operand-count", 'pto.vmi.vstore %v, %p[%i] {dist_mode = "dintlv"} : {v}, {p}'),
        ("lane-count", "pto.vmi.vstore %v, %p[%i], %i {group = 3} : {v}, {p}"),
        ("element-type", "pto.vmi.vstore %v, %h[%i] : {v}, {h}"),
    ],
)
def test_refused_access_patterns(code: str, text: str) -> None:
    assert codes(access(text)) == [code]
