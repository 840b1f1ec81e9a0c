"""Loads and stores of registers, and the addresses that they declare."""

import pytest

from compiler.dialect.kinds import Effect
from compiler.dialect.registry import all_ops
from compiler.dialect.vpto.vector.addressing import Addressing
from tests import support
from tests.compiler.dialect.vpto.registers import assert_accepted, codes, function


@pytest.mark.parametrize(
    ("op", "right", "wrong", "code"),
    [
        ("vlds %{0}[%0] : {0} -> vf32", "ub_f32", "gm_f32", "memory-space"),
        ("vlds %ub_f32[%0] : ub_f32 -> vf32, {}", "ub_f32", "ub_f16", "operand-type"),
        ('vlds %ub_i8[%0] {{dist = "{}"}} : ub_i8 -> vi8', "UNPK4", "PK_B16", "attribute-value"),
        ('vldsx2 %ub_f32[%0], "BDINTLV" : * -> vf32, {}', "vf32", "vi32", "operand-type"),
        ("vsldb %ub_f16, %i16, %{}, %b16 : * -> vf16, ub_f16", "i16", "i32", "operand-type"),
        (
            'vsts %vf16, %ub_f16[%0], %{0} {{dist = "PK_B32"}} : vf16, ub_f16, {0} -> ub_f16',
            "b32",
            "b16",
            "mask-granularity",
        ),
        ('vstsx2 %vi8, %vi8, %{}[%0], "INTLV_B8", %b8 : *', "ub_i8", "gm_i8", "memory-space"),
        ("vgather2 %ub_ui8, %vui16, %b16 : * -> {}", "vui16", "vi16", "element-type"),
        ("vgather2 %ub_f32, %{}, %b32 : * -> vf32", "vi32", "vi16", "lane-count"),
        ("vgatherb %ub_f16, %vui32, %{} : * -> vf16", "b32", "b16", "mask-granularity"),
        ("vscatter %vi8, %ub_i8, %{}, %b16 : *", "vui16", "vui32", "element-type"),
        ("vscatter %vf32, %{}, %vi32, %b32 : *", "ub_f32", "ub_i32", "element-type"),
        ('pldi %ub_i8[%{}], "US" : * -> b8, ub_i8', "3", "index", "operand-value"),
        ('psts %b8, %ub_i8[%index], "{}" : *', "PK", "US", "attribute-value"),
    ],
)
def test_one_change_breaks_a_rule(op, right, wrong, code):
    assert_accepted(f"pto.{op.format(right)}")
    assert codes(f"pto.{op.format(wrong)}") == [code]


@pytest.mark.parametrize(("offset", "found"), [(-128, []), (127, []), (128, ["operand-value"])])
def test_an_immediate_offset_of_ar_fits_a_signed_byte(offset, found):
    store = 'pto.sprsti "AR", %ub_ui32[%n] : ub_ui32, i32'
    assert codes(f"%n = arith.constant {offset} : i32\npto.vecscope {{\n{store}\n}}") == found


@pytest.mark.parametrize(
    ("op", "unit_bytes", "adds_offset"),
    [
        ("pto.vlds %ub_f16[%0] : ub_f16 -> vf16", 2, True),
        ("pto.vlds %ub_f16[%0] : ub_f16 -> vf16, ub_f16", 2, False),
        ('pto.vstsx2 %vf32, %vf32, %ub_f32[%0], "INTLV_B32", %b32 : *', 4, True),
        ("pto.vsstb %vf32, %ub_f32, %i16, %i16, %b32 : *", 32, True),
        ('pto.plds %ub_i32[%0], "NORM" : * -> b8', 1, True),
        ('pto.psti %b8, %ub_i32[%0], "PK" : *', 16, True),
        ("%a = pto.init_align : !pto.align\n"
         "pto.vstus %a, %i32, %vf32, %ub_f32 : !pto.align, * -> !pto.align", 4, False),
    ],
)  # fmt: skip
def test_what_an_offset_counts(op, unit_bytes, adds_offset):
    module = support.module_of(function(op), "a5")
    (access,) = [found for found in module.walk() if found.spec.fact(Addressing)]
    address = access.spec.fact(Addressing)
    assert (address.unit_bytes(access), address.adds_offset(access)) == (unit_bytes, adds_offset)


def test_each_address_names_parts_of_its_op():
    accesses = [spec for spec in all_ops().values() if spec.fact(Addressing)]
    assert accesses
    for spec in accesses:
        address = spec.fact(Addressing)
        assert spec.operands[address.base].effect in (Effect.READ, Effect.WRITE)
        assert address.offset in (None, *spec.operands)
        assert address.updated_base in (None, *spec.results)
