"""Ops that fill a tile, and access to single elements."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import codes, round_trip, statement

CASES = cases("""
a3 | texpands $f16 > f16/mat/nz | ok
a3 | texpands $f32 > f16 | element-type %v0
a3 | texpands $f32 > f32/dn | tile-layout %v1
a3 | tci $i32 1x192xf32 > 1x64xi32 {descending = true} | ok
a3 | tci $i16 1x192xf32 > 1x64xi16 | scratch-operand %v1
a3 | tci $i32 > 16x1xi32/dn | tile-shape %v1
a3 | ttri $i32 > f32 {upperOrLower = 1 : i32} | ok
a3 | ttri $i32 > f32 {upperOrLower = 2 : i32} | attribute-value
a5 | trandom $i32 =0 =0 =0 =0 =0 > ui32 {rounds = 7 : i32} | ok
a5 | trandom $i32 =0 =0 =0 =0 =0 > ui32 {rounds = 8 : i32} | attribute-value
a3 | trandom $i32 =0 =0 =0 =0 =0 > ui32 | wrong-arch
a3 | tsetval $index $f32 > f32 | ok
a3 | tsetval $index $f16 > $tensor<8xf32> | element-type %v1
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)


@pytest.mark.parametrize(
    ("space", "result", "expected"),
    [("vec", "f32", []), ("vec", "f16", ["element-type"]), ("mat", "f32", ["memory-space"])],
)
def test_reading_one_element(space, result, expected):
    text = f"%x = pto.tgetval ins(%t, %i : {{t}}, index) outs : {result}"
    assert codes(statement(text, t=f"!pto.tile_buf<{space}, 8x8xf32>", i="index")) == expected
