"""Element-wise ops on a tile and a scalar."""

import pytest

from tests.compiler.dialect.tile.vector_cases import cases, program, verdict
from tests.support import codes, module_of, round_trip, statement

CASES = cases("""
a3 | tmuls f32/dn $f16 > f32 | ok
a3 | tadds f32 $index > f32 | operand-type %v1
a3 | tadds f32 $f32 > f32/mat | memory-space %v2
a3 | tdivs f32 $f32 > f32 | ok
a3 | tdivs $f32 f32 > f32 | ok
a3 | tdivs f32 f32 > f32 | operand-type %v1
a3 | tdivs $f32 $f32 > f32 | operand-type %v1
a3 | tlrelu f16 $f16 > f16 | operand-type %v1
a3 | taxpy f16 $f16 > f32 | ok
a3 | taxpy f32 $f32 > f16 | element-type %v2
a3 | tfmods f32 $f16 > f32 | element-type %v1
a3 | trems f32 $f32 1x64xf32 > f32 | ok
a3 | trems f32/v=16x32 $f32 1x32xf32 > f32/v=16x32 | scratch-operand %v2
a3 | tpows f32 $f32 f32 > f32 | ok
a3 | tands i16 $i16 > =0 | operand-value %v0
a3 | tors i32 $i32 > i32 | element-type %v2
a3 | txors i16 $i16 8x64xi16 > i16 | scratch-operand %v2
a5 | txors i16 $i16 8x64xi16 > i16 | ok
a3 | tshls f32 $i32 > f32 | element-type %v0
a3 | tshrs i8 $i8 > i8 | element-type %v2
""")


@pytest.mark.parametrize(("arch", "case", "expected"), CASES)
def test_rules(arch, case, expected):
    assert verdict(arch, case) == expected


@pytest.mark.parametrize(("arch", "case"), [case[:2] for case in CASES if case[2] == "ok"])
def test_accepted_ops_read_back(arch, case):
    assert f"pto.{case.split()[0]} ins(" in round_trip(program(case), arch)


@pytest.mark.parametrize(("bits", "expected"), [(0, []), (-1, ["operand-value"])])
def test_a_left_shift_is_not_negative(bits, expected):
    text = f"%n = arith.constant {bits} : i32\npto.tshls ins(%t, %n : {{t}}, i32) outs(%t : {{t}})"
    assert codes(statement(text, t="!pto.tile_buf<vec, 8x8xi32>")) == expected


@pytest.mark.parametrize(("inputs", "tile"), [("f32 $f32", "src"), ("$f32 f32", "scalar")])
def test_a_division_reads_whichever_operand_is_the_tile(inputs, tile):
    (op,) = (
        op for op in module_of(program(f"tdivs {inputs} > f32")).walk() if op.name == "pto.tdivs"
    )
    assert [name for name, _, _ in op.effects()] == [tile, "dst"]


def test_a_division_by_a_scalar_shows_its_default_precision():
    assert "{precisionType = #pto<div_precision default>}" in round_trip(
        program("tdivs f32 $f32 > f32")
    )
