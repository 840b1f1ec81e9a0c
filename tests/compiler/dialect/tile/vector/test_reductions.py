"""Row and column reductions, and the scratch that they need."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import round_trip

CASES = cases("""
a3 | trowsum f32 f32 > 16x1xf32/dn | ok
a3 | trowsum f32 > 16x8xf32 | valid-shape %v1
a3 | trowsum f32 > 16x8xf32/v=16x1/dn | tile-shape %v1
a3 | trowmax f32/v=0x0 > 16x8xf32/v=0x0 | ok
a3 | trowmax f32/v=16x0 > 16x1xf32/dn | valid-shape %v0
a3 | trowmin f32 f16 > 16x1xf32/dn | element-type %v1
a5 | trowmin f32 f16 > 16x1xf32/dn | ok
a3 | trowargmax f32 > 16x1xf32/dn | element-type %v1
a3 | trowargmax f32 32x1xf32/dn > 16x1xui32/dn | ok
a3 | trowargmax f32 24x1xf32/dn > 16x1xui32/dn | valid-shape %v1
a3 | trowargmax f32 16x8xf32/v=16x2 > 16x1xui32/dn | ok
a3 | trowargmin 16x512xf32 16x24xf32 > 16x1xi32/dn | ok
a3 | trowargmin 16x512xf32 16x16xf32 > 16x1xi32/dn | valid-shape %v1
a3 | tcolmax f32 > 1x32xf32 | valid-shape %v1
a3 | tcolmax f32/v=0x64 > 1x64xf32 | ok
a5 | tcolmax f32/v=0x64 > 1x64xf32 | valid-shape %v0
a5 | tcolprod i8 > 1x64xi8 | element-type %v0
a3 | tcolsum f32 > 1x64xf32 | ok
a3 | tcolsum f32 f32 > 1x64xf32 | missing-attribute
a3 | tcolsum f32 1x8xf32 > 1x64xf32 {isBinary = false} | ok
a3 | tcolsum f32 8x64xf32 > 1x64xf32 {isBinary = true} | ok
a3 | tcolsum f32 7x64xf32 > 1x64xf32 {isBinary = true} | scratch-operand %v1
a3 | tcolargmax f32 1x16xf32 > 1x64xi32 | ok
a3 | tcolargmax f32 1x8xf32 > 1x64xi32 | valid-shape %v1
a5 | tcolargmin f32 > i32 | valid-shape %v1
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)
