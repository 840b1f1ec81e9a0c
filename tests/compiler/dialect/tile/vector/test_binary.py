"""Element-wise ops on two or three tiles."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import round_trip

CASES = cases("""
a3 | tadd f32 f32/v=?x64 > f32 | ok
a3 | tadd bf16 bf16 > bf16 | element-type %v2
a5 | tadd bf16 bf16 > bf16 | ok
a5 | tsub bf16 bf16 > bf16 | element-type %v2
a5 | tmul i8 i8 > i8 | element-type %v2
a5 | tadd f8E5M2 f8E5M2 > f8E5M2 | element-type %v0
a3 | tadd f32 f16 > f32 | element-type %v1
a3 | tadd f32 f32 > f32/v=8x64 | valid-shape %v2
a3 | tadd f32 f32/dn > f32 | tile-layout %v1
a3 | tdiv i32 i32 > i32 | element-type %v2
a5 | tdiv i32 i32 > i32 | ok
a5 | taddrelu f16 f16 > f16 | wrong-arch
a3 | trem f32 f32 2x64xf32 > f32 | ok
a3 | trem f32 f32 1x128xf32 > f32 | valid-shape %v2
a5 | trem f32 f32 1x128xf32 > f32 | ok
a3 | tpow f32 f32 f32 > f32 | ok
a3 | tpow i32 i32 i32 > i32 | operand-count %v2
a5 | tpow bf16 bf16 > bf16 | element-type %v2
a5 | tpow bf16 bf16 > bf16 {precisionType = #pto<pow_precision high_precision>} | ok
a3 | tpow f32 f32 > f32 {precisionType = #pto<pow_precision high_precision>} | attribute-value
a3 | tprelu f32 f32 17x32xui8 > f32 | ok
a3 | tprelu f32 f32 16x32xui8 > f32 | tile-shape %v2
a3 | tprelu f32 f32 17x32xui8 > f32/v=?x64 | ok
a3 | txor i16 i16 i16 > i16 | ok
a3 | txor i16 i16 i32 > i16 | element-type %v2
a3 | tshl f32 f32 > f32 | element-type %v2
a3 | taddc f32 f32 8x64xf32 > f32 | tile-shape %v2
a3 | tsubsc f32 $f32 f32 > f32 | ok
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)
