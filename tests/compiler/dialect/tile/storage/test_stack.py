import pytest

from tests.support import codes, kernel, round_trip

ARRAY, STRUCT = "!pto.local_array<2x3xi32>", "!pto.struct<f32, !pto.struct<i32, i8>>"


def with_locals(op):
    declared = f"%a = pto.declare_local_array -> {ARRAY}\n%s = pto.declare_struct -> {STRUCT}\n"
    return kernel(declared + op, "%i: index, %x: f32, %yes: i1")


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (f"%r = pto.local_array_get %a[%i, %i] : {ARRAY} -> i32", []),
        (f"%r = pto.local_array_get %a[%i] : {ARRAY} -> i32", ["operand-count"]),
        (f"pto.local_array_set %a[%i, %i], %x : {ARRAY}, f32", ["element-type"]),
        (f"pto.struct_set %s[0], %x : {STRUCT}, f32", []),
        (f"pto.struct_set %s[1, 0], %x : {STRUCT}, f32", ["operand-type"]),
        (f"%r = pto.struct_get %s[1] : {STRUCT} -> i32", ["attribute-value"]),
        (f"%r = pto.struct_get %s[2] : {STRUCT} -> i32", ["attribute-value"]),
        (f"%r = pto.struct_get %s[0, 0] : {STRUCT} -> f32", ["attribute-value"]),
        (
            f"%r = scf.if %yes -> {STRUCT} {{\nscf.yield %s : {STRUCT}\n}} "
            f"else {{\nscf.yield %s : {STRUCT}\n}}",
            ["misplaced-op"],
        ),
    ],
)
def test_rules(op, expected):
    assert codes(with_locals(op)) == expected


def test_a_path_is_printed_as_subscripts():
    text = with_locals(f"%r = pto.struct_get %s[1, 1] : {STRUCT} -> i8")
    assert "pto.struct_get %1[1, 1] : " in round_trip(text)
