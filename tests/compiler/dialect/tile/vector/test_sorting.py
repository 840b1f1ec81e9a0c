"""Sorting, merging and histograms."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import round_trip, statement

CASES = cases("""
a3 | tsort32 f32 ui32 f32 > 16x128xf32 | ok
a3 | tsort32 f32 ui32 1x64xf32 > 16x128xf32 | scratch-operand %v2
a3 | tsort32 f32 i16 > 16x128xf32 | element-type %v1
a3 | tmrgsort 1x256xf32 $i32 > 1x256xf32 | ok
a3 | tmrgsort 2x256xf32 $i32 > 1x256xf32 | tile-shape %v0
a3 | tmrgsort 1x64xf32 1x64xf32 1x128xf32 > 1x128xf32 $vector<4xi16> | ok
a3 | tmrgsort 1x64xf32 1x64xf32 1x64xf32 > 1x64xf32 $vector<4xi16> | tile-shape %v2
a3 | tmrgsort 1x64xf32 1x64xf32 > 1x64xf32 $vector<4xi16> | operand-count
a3 | thistogram ui16 16x1xui8/dn > 16x256xui32 | wrong-arch
a5 | thistogram ui16 16x1xui8/dn > 16x256xui32 | ok
a5 | thistogram ui16 16x1xui8/dn > 16x128xui32 | tile-shape %v2
a5 | thistogram ui16 16x1xui8/dn > 16x256xui32 {byte = 2 : i32} | attribute-value
a5 | thistogram ui32 3x64xui8 > 16x256xui32 {isMSB = false} | ok
a5 | thistogram ui32 3x64xui8 > 16x256xui32 {byte = 1 : i32} | tile-shape %v1
a5 | thistogram ui32 3x64xui8 > 16x256xui32 {byte = 1 : i32, isMSB = false} | attribute-value
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)


@pytest.mark.parametrize(("written", "shown"), [("", "false"), ("{exhausted = true}", "true")])
def test_a_merge_without_scratch_always_shows_exhausted(written, shown):
    text = statement(
        f"pto.tmrgsort ins(%a, %a no_tmp {written} : {{a}}, {{a}}) outs(%d, %n : {{d}}, {{n}})",
        a="!pto.tile_buf<vec, 1x64xf32>",
        d="!pto.tile_buf<vec, 1x128xf32>",
        n="vector<4xi16>",
    )
    assert f"ins(%arg0, %arg0 no_tmp {{exhausted = {shown}}} : " in round_trip(text)
