"""Element-wise functions of one tile."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import codes, round_trip

CASES = cases("""
a3 | texp f16 > =0 | ok
a3 | texp i32 > i32 | element-type %v1
a3 | tabs f32/mat > f32 | memory-space %v0
a3 | tneg f32 > f32/v=8x64 | valid-shape %v1
a5 | tneg f32 > f32/v=8x64 | ok
a3 | tnot i32 > i32 | element-type %v1
a3 | trsqrt f32 1x8xf32 > f32 {precisionType = #pto<rsqrt_precision high_precision>} | ok
a3 | trsqrt f32 > f32 {precisionType = #pto<rsqrt_precision high_precision>} | operand-count
a5 | trsqrt f32 1x4xf32 > f32 | scratch-operand %v1
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)


@pytest.mark.parametrize(("target", "expected"), [("a2", []), ("a3", ["operand-value"])])
def test_only_a3_refuses_a_reciprocal_in_place(target, expected):
    function = program("trecip f32 > =0")
    assert codes(f'module attributes {{pto.target_arch = "{target}"}} {{\n{function}}}') == expected
