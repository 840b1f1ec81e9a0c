import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.cpp.harness import lines, statements, tile
from tests.compiler.templates.lowering import with_constants
from tests.support import kernel

WHOLE = tile("4x16xf32, pad=1")


def cut(rows, use):
    part = tile(f"{rows}x8xf32, pad=1")
    body = f"""%whole = pto.alloc_tile addr = #64:i64 : {WHOLE}
        %other = pto.alloc_tile addr = #512:i64 : {part}
        %part = pto.subview %whole[#1, #8] sizes [{rows}, 8] : {WHOLE} -> {part}
        {use}"""
    return kernel(with_constants(body)).replace("PART", part)


def cpp(text):
    return "\n".join(lines(text, level="level3"))


def test_a_subview_is_declared_with_the_shape_of_its_parent():
    text = cpp(cut(2, "pto.tneg ins(%part : PART) outs(%part : PART)"))
    assert "float, 4, 16, BLayout::RowMajor, 2, 8," in text
    assert "TASSIGN(part, (uint64_t)160);" in text


def test_a_bitcast_keeps_the_strides():
    ints = tile("2x8xi32, pad=1")
    use = f"%i = pto.bitcast %part : PART -> {ints}\npto.tneg ins(%i : {ints}) outs(%i : {ints})"
    assert "int32_t, 4, 16, BLayout::RowMajor, 2, 8," in cpp(cut(2, use))


FILL = "pto.tfillpad ins(%other : PART) outs(%part : PART)"


@pytest.mark.parametrize(
    "use",
    [
        FILL,
        'pto.tscatter ins(%other, {maskPattern = #pto.mask_pattern<P1111>} : PART, "row") '
        "outs(%part : PART)",
        'pto.tgather ins(%other, {maskPattern = #pto.mask_pattern<P1111>} : PART, "row") '
        "outs(%part : PART)",
        "%flat = pto.treshape %part : PART -> !pto.tile_buf<vec, 1x16xf32>\n"
        "pto.tprint ins(%flat : !pto.tile_buf<vec, 1x16xf32>)",
    ],
)
def test_what_would_reach_the_parent_is_refused(use):
    with pytest.raises(CompileError) as caught:
        cpp(cut(2, use))
    (found,) = caught.value.diagnostics
    assert "can only see this 2x8 subview as a tile of 4x16" in found.message


def test_one_row_gets_its_own_shape_where_that_matters():
    assert "TFILLPAD(part_line, other);" in cpp(cut(1, FILL))


@pytest.mark.parametrize("given", ["%other, %part", "%other, %other"])
def test_a_helper_is_inlined_for_a_subview_or_for_one_tile_twice(given):
    helper = """func.func private @negate(%a: PART, %b: PART) {
        pto.tneg ins(%a : PART) outs(%b : PART)
        return
    }\n""".replace("PART", tile("2x8xf32, pad=1"))
    text = cpp(helper + cut(2, f"func.call @negate({given}) : (PART, PART) -> ()"))
    assert "negate" not in text
    assert f"TNEG({given.rpartition('%')[2]}, other);" in text


def test_a_subview_of_a_tile_that_was_moved_starts_where_that_is_now():
    source = f"""%t = pto.alloc_tile addr = %at : {WHOLE}
        %moved = pto.tassign %t, %to : {WHOLE} -> {WHOLE}
        %part = pto.subview %t[%n, %n] sizes [2, 8] : {WHOLE} -> {tile("2x8xf32, pad=1")}"""
    assert "t.data()" in statements(source, at="i64", to="i64", n="index")[-1]
