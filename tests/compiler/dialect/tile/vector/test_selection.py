"""Comparisons and selection by a mask."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import round_trip

CASES = cases("""
a3 | tcmp f32 f32 > 16x32xi8 {cmpMode = #pto<cmp lt>} | ok
a5 | tcmp f32 f32 > 16x32xi8 | tile-shape %v2
a3 | tcmp f32 f32 > i32 | element-type %v2
a3 | tcmps f32 $f32 > 16x32xui8 | ok
a3 | tcmps f32 $f32 > 8x32xui8 | valid-shape %v2
a3 | tsel i8 f32 f32 1x8xui32 > f32 | ok
a3 | tsel i8 f32 f32 1x32xi8 > f32 | ok
a3 | tsels i8 f32 $f32 > f32 | ok
a3 | tsels i8 f32 1x64xf32 $f32 > f32 | ok
a3 | tsels i8 f32 1x32xf32 $f32 > f32 | scratch-operand %v2
a5 | tsels i8/dn f32 $f32 > f32 | tile-layout %v0
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)
