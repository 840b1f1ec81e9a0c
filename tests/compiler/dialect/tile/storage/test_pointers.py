import pytest

from tests.support import codes, kernel, round_trip, underlined

ARGUMENTS = (
    "%gm: !pto.ptr<f32>, %ub: !pto.ptr<f32, ub>, %i: index, %address: i64, %short: i32, %x: f32, "
    "%plain: memref<8xf32>, %local: memref<8xf32, #pto.address_space<vec>>"
)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("%r = pto.addptr %gm, %i : !pto.ptr<f32> -> !pto.ptr<f32>", []),
        ("%r = pto.addptr %gm, %i : <f32> -> <f16>", ["operand-type"]),
        ("%r = pto.castptr %address : i64 -> !pto.ptr<f16, l1>", []),
        ("%r = pto.castptr %address : i64 -> i32", ["operand-type"]),
        ("%r = pto.castptr %ub : !pto.ptr<f32, ub> -> !pto.ptr<i8, ub>", []),
        ("%r = pto.castptr %ub : !pto.ptr<f32, ub> -> !pto.ptr<f32>", ["memory-space"]),
        ("%r = pto.castptr %plain : memref<8xf32> -> !pto.ptr<f32, ub>", []),
        ("%r = pto.castptr %plain : memref<8xf32> -> i64", ["operand-type"]),
        (
            "%r = pto.castptr %local : memref<8xf32, #pto.address_space<vec>> -> !pto.ptr<f32>",
            ["memory-space"],
        ),
        ("%r = pto.inttoptr %address : i64 -> !pto.ptr<bf16>", []),
        ("%r = pto.inttoptr %short : i32 -> !pto.ptr<bf16>", ["operand-type"]),
        ("%r = pto.inttoptr %address : i64 -> !pto.ptr<i1>", ["element-type"]),
        ("%r = pto.load_scalar %gm[%i] : !pto.ptr<f32> -> f16", ["element-type"]),
        ("pto.store_scalar %x, %gm[%i] : !pto.ptr<f32>, f32", []),
        ("pto.store_scalar %short, %gm[%i] : !pto.ptr<f32>, i32", ["element-type"]),
    ],
)
def test_rules(op, expected):
    assert codes(kernel(op, ARGUMENTS)) == expected


def test_a_pointer_type_is_printed_without_its_name():
    text = kernel("%r = pto.addptr %ub, %i : !pto.ptr<f32, ub> -> <f32, ub>", ARGUMENTS)
    assert "pto.addptr %arg1, %arg2 : <f32, ub> -> <f32, ub>" in round_trip(text)


def test_a_mistake_in_a_nameless_type_is_underlined_there():
    text = kernel("%r = pto.load_scalar %ub[%i] : <f32, nowhere> -> f32", ARGUMENTS)
    assert [span for _, span in underlined(text)] == ["<f32, nowhere>"]
