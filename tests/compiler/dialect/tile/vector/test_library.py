"""What the declarations say of the library's vector routines."""

import pytest

from compiler.chip import Pipe
from compiler.dialect.kinds import Effect
from compiler.targets import ARCH_NAMES
from tests.compiler.dialect.tile.vector_cases import cases, program
from tests.support import compiled, findings, module_of

LIMITS = """
a3 | tadd ui32 ui32 > ui32 | warning library-element
a5 | tadd ui32 ui32 > ui32 | ok
a3 | tadd si32 si32 > si32 | ok
a5 | tneg i8 > i8 | warning library-element
a3 | tcvt i8 > f32 | error library-element
a5 | tcvt i8 > f32 | warning library-element
a3 | tcvt i8 > f16 | ok
a3 | tcvt f32 > f16 {rmode = #pto<round_mode ODD>} | ok
a3 | tcvt f16 > f32 {rmode = #pto<round_mode ODD>} | ok
a3 | tcvt f32 > i32 {rmode = #pto<round_mode ODD>} | error library-form
a5 | tcvt f32 > f8E5M2 {rmode = #pto<round_mode FLOOR>} | error library-form
a3 | tcmps i32 $i32 > ui8 {cmpMode = #pto<cmp lt>} | error library-form
a3 | tcmps i32 $i32 > ui8 {cmpMode = #pto<cmp ne>} | ok
a3 | tcmps i16 $i16 > ui8 | error library-element
a3 | tcmps f32 $f32 > i8 | warning library-element
a5 | tcmps i32 $i32 > ui8 {cmpMode = #pto<cmp lt>} | ok
a5 | tcvt f32 > 16x64x!pto.hif8 | ok
a5 | tcvt f32 > 16x64x!pto.hif8 {rmode = #pto<round_mode RINT>} | error library-form
a5 | tgather f32 i16 > f32 | error library-element
a5 | tgather f16 i32 > f16 | ok
a5 | tsort32 f32 i32 > 16x128xf32 | warning library-element
"""


@pytest.mark.parametrize(("arch", "case", "expected"), cases(LIMITS))
def test_limits(arch, case, expected):
    found = findings(program(case), arch, "pipeline")
    ours = [f"{each.severity} {each.code}" for each in found if not each.code.startswith("sync-")]
    assert (ours or ["ok"]) == [expected]


ROUTINES = """
a3 | tshl i32 i32 > i32 | V V V>S S>V
a5 | tshl i32 i32 > i32 | V V
a3 | trowsum i32 > 16x1xi32/dn | V V V>S S>V
a3 | trowargmax f32 > 16x1xi32/dn | V V
a3 | trowargmax 16x72xf32 > 16x1xi32/dn | V V V>S S>V
a3 | trowargmax f32/v=16x? > 16x1xi32/dn | V V V>S S>V
a3 | trowexpand 16x1xf32/dn > 16x8xf32 | V V
a3 | trowexpand 16x1xf32/dn > f32 | V V V>S S>V
a3 | ttrans f32 > 64x16xf32 | V V
a3 | ttrans 8x64xf32 > 64x8xf32 | V V V>S S>V
a3 | tconcat f32/v=16x8 f32/v=16x8 > f32 | V V
a3 | tconcat f32/v=16x7 f32/v=16x8 > f32 | V S V>S MTE2>S
a3 | tconcat f32/v=16x? f32/v=16x8 > f32 | V ALL V>S MTE2>S
a3 | tsels ui8 f32 $f32 > f32 | S V S>V
a3 | tci $i32 1x640xf32 > 1x64xi32 | V V
a3 | tci $ui32 1x640xf32 > 1x64xui32 | S S
a5 | texpands $f32 > f32/mat | MTE2 MTE2
"""


def only_op(arch, case):
    (op,) = module_of(program(case), arch).nested(f"pto.{case.split()[0]}")
    return op


@pytest.mark.parametrize(("arch", "case", "expected"), cases(ROUTINES))
def test_pipes_and_flags(arch, case, expected):
    op, chip = only_op(arch, case), ARCH_NAMES[arch]
    flags = [f"{flag.source.name}>{flag.target.name}" for flag in op.routine(chip).flags]
    assert [*(Pipe(pipe).name for pipe in op.pipes(chip)), *flags] == expected.split()


@pytest.mark.parametrize(("element", "written"), [("i32", "src0 src1 dst"), ("f32", "dst")])
def test_a3_overwrites_the_integers_that_it_divides(element, written):
    effects = only_op("a3", f"trem {element} {element} > {element}").effects(ARCH_NAMES["a3"])
    assert [role for role, _, effect in effects if Effect.WRITE in effect] == written.split()


@pytest.mark.parametrize(
    ("case", "least_bytes"),
    [
        ("tci $i32 > 1x64xi32", 2560),
        ("tci $i16 > 1x64xi16", 1792),
        ("trem 16x32xf32 16x32xf32 > 16x32xf32", 128 + 256),
        ("ttrans 2x4352xf16 > 4352x16xf16/v=4352x2", 4352 * 16 * 2),
        ("tcolargmax 1x256xf16 > 1x256xi32", 3 * 256),
    ],
)
def test_added_scratch_holds_all_that_a3_writes(case, least_bytes):
    op = only_op("a3", case)
    assert op.scratch(ARCH_NAMES["a3"]).tile(op).bytes >= least_bytes


@pytest.mark.parametrize(
    "case",
    [
        "tcvt f32/v=?x? > i16/v=?x?",
        "tprelu f32/v=?x? f32/v=?x? > f32/v=?x?",
        "trem f32/v=?x? f32/v=?x? > f32/v=?x?",
        "ttrans 2x64xf16 > 64x16xf16/v=64x2",
        "tcolargmax 1x256xf16 > 1x256xi32",
        "tsort32 1x48xf32 1x48xui32 > 1x96xf32",
        "tci $i32 > 1x64xi32",
    ],
)
def test_added_scratch_verifies_when_printed(case):
    printed = compiled(program(case), "a3", output="pto-ir")
    assert "pto.alloc_tile" in printed
    assert findings(printed, "a3") == []


def test_a3_descends_from_the_start_and_puts_the_mask_back():
    cpp = compiled(program("tci $i32 > 1x64xi32 {descending = true}"), "a3")
    steps = [
        "int32_t, 0>(v1, (int32_t)(0u - (uint32_t)v0), tmp)",
        "set_mask_norm",
        "TMULS(v1, v1, -1)",
    ]
    places = [cpp.index(step) for step in steps]
    assert places == sorted(places)


@pytest.mark.parametrize(("valid", "is_retyped"), [("16x8", True), ("1x8", False), ("16x?", False)])
def test_a3_fills_rows_with_gaps_through_a_tile_of_run_time_size(valid, is_retyped):
    cpp = compiled(program(f"texpands $f32 > f32/v={valid}"), "a3")
    assert ("TEXPANDS(resized, v0)" in cpp) == is_retyped


@pytest.mark.parametrize(
    ("case", "is_refused"),
    [
        ("tmul f32/v=0x0 f32/v=0x0 > f32/v=?x?", False),
        ("tcolexpandmul f32/v=?x? 1x64xf32/v=0x0 > f32/v=?x?", False),
        ("tcolexpandmul f32/v=0x0 1x64xf32 > f32/v=?x?", True),
    ],
)
def test_an_empty_source_matters_only_where_its_extents_are_used(case, is_refused):
    found = [each.code for each in findings(program(case), "a3", "pipeline")]
    assert ("library-empty-tile" in found) == is_refused


def test_an_empty_row_to_spread_gets_its_extents_at_run_time():
    cpp = compiled(program("tcolexpandmul f32/v=?x? 1x64xf32/v=0x0 > f32/v=?x?"), "a3")
    assert "TCOLEXPANDMUL(v2, v0, resized)" in cpp
