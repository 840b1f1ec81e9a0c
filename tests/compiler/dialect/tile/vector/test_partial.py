"""Element-wise ops on tiles whose valid parts differ."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import round_trip

CASES = cases("""
a3 | tpartadd f32 8x64xf32 > f32 | ok
a3 | tpartmax f32 8x64xf32 > f32 | tile-shape %v1
a5 | tpartmul f32 f32/v=8x64 > f32/v=8x64 | valid-shape %v0
a3 | tpartmin f32/v=8x64 f32/v=16x8 > f32 | valid-shape %v2
a5 | tpartmin f32/v=8x64 f32/v=16x8 > f32 | ok
a3 | tpartadd $tensor<8xf32> f32 > f32 | tile-shape %v0
a5 | tpartargmax f32 f32/v=8x64 ui32 ui32/v=8x64 > f32 ui32 | ok
a5 | tpartargmax f32 f32/v=8x64 ui32 ui32 > f32 ui32 | valid-shape %v3
a5 | tpartargmin f32 f32 i16 i16 > f32 i16 | element-type %v5
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)
