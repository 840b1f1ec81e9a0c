"""Row and column broadcasts."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import round_trip

CASES = cases("""
a3 | tcolexpand 1x64xbf16 > bf16 | ok
a3 | tcolexpand 1x32xf32 > f32 | valid-shape %v1
a3 | tcolexpandadd f32 1x64xf32 > f32 | ok
a3 | tcolexpandadd f32 1x32xf32 > f32 | valid-shape %v1
a3 | tcolexpanddiv i32 1x64xi32 > i32 | element-type %v0
a3 | trowexpand 16x1xf32/dn > f32 | ok
a3 | trowexpand 8x1xf32/dn > f32 | valid-shape %v1
a3 | trowexpandadd f16 16x16xf16 > f16 | ok
a3 | trowexpandadd f32 16x16xf32 > f32 | valid-shape %v1
a3 | trowexpandmul f32 16x1xf32/dn 16x8xf32 > f32 | ok
a3 | trowexpandmul f32 16x1xf32/dn 8x8xf32 > f32 | scratch-operand %v2
a3 | trowexpandsub f32 16x8xf32 f32 > f32 | tile-layout %v1
a5 | trowexpandsub f32 16x8xf32 f32 > f32 | ok
a5 | trowexpanddiv f32 16x8xf32 > f32 {precisionType = #pto<div_precision high_precision>} | operand-count
a3 | trowexpandmax 16x1xf32/dn f32 > f32 | ok
a3 | trowexpandmax f32 f32 > f32 | valid-shape %v1
a3 | trowexpandmin 8x64xf32 16x1xf32/dn > f32 | valid-shape %v0
a3 | trowexpandexpdif f32 f32 > f32/v=0x0 | ok
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)
