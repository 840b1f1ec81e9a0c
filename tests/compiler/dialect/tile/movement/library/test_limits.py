import pytest

from tests.support import findings, statement

NZ, ZN, DN = "blayout=col_major, slayout=row_major", "slayout=col_major", "blayout=col_major"
WORKS, REFUSED, WRONG = [], ["warning"], ["error"]
MOVE = "pto.tmov ins(%a : {a}) outs(%b : {b})"
SCALED = "pto.tmov ins(%a : {a}, %s : {s}) outs(%b : {b})"
STORE = "pto.tstore ins(%a : {a}) outs(%b : {b})"
ADD = STORE + " {atomicType = #pto<atomic_type atomic_add>}"
LOAD = "pto.tload ins(%a : {a}) outs(%b : {b})"
PUT = "pto.comm.tput(%b, %b, buf(%a) : {b}, {b}, {a})"


def tile(text):
    return f"!pto.tile_buf<{text}>"


def view(text):
    return f"!pto.partition_tensor_view<{text}>"


def acc(element):
    return tile(f"acc, 32x32x{element}, {NZ}, fractal=1024")


def window(op, row, col):
    return (
        f"%r = arith.constant {row} : index\n%c = arith.constant {col} : index\n"
        f"pto.{op} ins(%a, %r, %c : {{a}}, index, index) outs(%b : {{b}})"
    )


def verdict(text, arch, **types):
    found = findings(statement(text, **types), arch, "pipeline", sync="insert")
    found = [f for f in found if f.code != "misaligned-tile"]
    assert all(f.code.startswith("library-") for f in found), found
    return [f.severity.name.lower() for f in found]


@pytest.mark.parametrize(
    ("text", "a", "b", "on_a3", "on_a5"),
    [
        (MOVE, tile("vec, 32x32xf16"), tile(f"vec, 32x32xf16, {NZ}"), WRONG, WORKS),
        (MOVE, tile(f"vec, 32x32xf16, {NZ}"), tile("vec, 32x32xf16"), WRONG, WRONG),
        (MOVE, tile("vec, 32x16xf16"), tile(f"vec, 32x16xf16, {NZ}"), WORKS, WORKS),
        (MOVE, tile("vec, 32x32xi64"), tile("vec, 32x32xi64"), WORKS, REFUSED),
        (MOVE, tile("mat, 32x32xf16"), tile(f"right, 32x32xf16, {ZN}"), WRONG, WRONG),
        (MOVE, tile("mat, 1x64xf16"), tile("bias, 1x64xf32"), WORKS, WORKS),
        (MOVE, tile("mat, 1x64xf16"), tile("bias, 1x64xf16"), REFUSED, REFUSED),
        (MOVE, acc("f32"), tile("vec, 32x32xf32"), REFUSED, WORKS),
        (SCALED, acc("f32"), tile(f"mat, 32x32xf32, {NZ}"), REFUSED, WRONG),
        (SCALED, acc("f32"), tile(f"mat, 32x32xi8, {NZ}"), WORKS, WORKS),
        (
            window("textract", 16, 16),
            tile(f"mat, 64x64xf16, {NZ}"),
            tile(f"right, 32x32xf16, {ZN}"),
            WORKS,
            WORKS,
        ),
        (
            window("textract", 4, 16),
            tile(f"mat, 64x64xf16, {NZ}"),
            tile(f"right, 32x32xf16, {ZN}"),
            WRONG,
            WRONG,
        ),
        (window("tinsert", 0, 3), tile("vec, 8x32xf32"), tile("vec, 8x64xf32"), WRONG, WORKS),
        (STORE, acc("f32"), view("32x32xf16"), WORKS, WORKS),
        (STORE, acc("i32"), view("32x32xf16"), WRONG, WRONG),
        (ADD, tile("vec, 8x32xui32"), view("8x32xui32"), REFUSED, REFUSED),
        (PUT, tile("vec, 8x32xf32"), view("16x32xf32"), WORKS, REFUSED),
        (PUT, tile("vec, 8x32xf32"), view("12x32xf32"), WRONG, REFUSED),
    ],
)
def test_forms_on_both_chips(text, a, b, on_a3, on_a5):
    assert [verdict(text, arch, a=a, b=b, s="i64") for arch in ("a3", "a5")] == [on_a3, on_a5]


def test_a5_loads_nothing_straight_into_the_cube_unit():
    assert verdict(LOAD, "a5", a=view("32x32xf16"), b=tile(f"right, 32x32xf16, {ZN}")) == WRONG


@pytest.mark.parametrize(("layout", "expected"), [("", WORKS), (f", {NZ}", WRONG)])
def test_a5_keeps_the_layout_on_the_way_to_mat(layout, expected):
    assert (
        verdict(MOVE, "a5", a=tile("vec, 32x32xf16"), b=tile(f"mat, 32x32xf16{layout}")) == expected
    )


@pytest.mark.parametrize(("element", "expected"), [("i8", WORKS), ("ui8", REFUSED)])
def test_products_of_bytes_are_signed(element, expected):
    a, b = tile(f"left, 32x32x{element}, {NZ}"), tile(f"right, 32x32x{element}, {ZN}")
    text = "pto.tmatmul ins(%a, %b : {a}, {b}) outs(%c : {c})"
    assert verdict(text, "a5", a=a, b=b, c=acc("i32")) == expected


@pytest.mark.parametrize(("arch", "expected"), [("a3", WORKS), ("a5", REFUSED)])
def test_a5_gathers_rows_only_into_static_valid_shapes(arch, expected):
    text = "pto.mgather ins(%m, %i : {m}, {i}) outs(%d : {d}) {coalesce = #pto<coalesce row>}"
    index, data = tile("vec, 1x8xi32, valid=?x?"), tile("vec, 8x32xf32, valid=?x?")
    assert verdict(text, arch, m=view("64x32xf32"), i=index, d=data) == expected
