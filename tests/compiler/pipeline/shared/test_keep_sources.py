import pytest

from tests.support import codes, compiled, kernel

X, Q = "!pto.tile_buf<vec, 8x32xf32>", "!pto.tile_buf<vec, 8x32xi8>"
F = "!pto.tile_buf<vec, 8x1xf32, blayout=col_major>"
STEPS = {
    "fill": f"pto.texpands ins(%one : f32) outs(%x : {X})",
    "quantise": f"pto.tquant ins(%x, %f : {X}, {F}) outs(%q, %t : {Q}, {X})"
    " {quant_type = #pto<quant_type INT8_SYM>}",
    "read": f"pto.tabs ins(%x : {X}) outs(%t : {X})",
    "fill-alias": f"pto.texpands ins(%one : f32) outs(%alias : {X})",
    "read-alias": f"pto.tabs ins(%alias : {X}) outs(%t : {X})",
    "loop": "scf.for %i = %n to %m step %n {",
    "if": "scf.if %c {",
    "end": "}",
}
TILES = {"x": (X, 0), "alias": (X, 0), "f": (F, 1024), "q": (Q, 2048), "t": (X, 4096)}


def program(steps, is_placed=False):
    lines = ["%one = arith.constant 1.0 : f32"]
    for name, (type, address) in TILES.items():
        lines += [f"%at_{name} = arith.constant {address} : i64"]
        lines += [f"%{name} = pto.alloc_tile {f'addr = %at_{name}' * is_placed} : {type}"]
    return kernel(
        "\n".join([*lines, *map(STEPS.get, steps.split())]), "%n: index, %m: index, %c: i1"
    )


@pytest.mark.parametrize(
    ("steps", "is_needed"),
    [
        ("fill quantise", False),
        ("fill quantise read", True),
        ("fill quantise fill read", False),
        ("fill quantise if fill end read", True),
        ("fill quantise if fill read end", False),
        ("fill if quantise end read", True),
        ("fill loop quantise end", True),
        ("loop fill quantise end", False),
        ("fill loop quantise fill end read", False),
    ],
)
def test_a_source_that_is_read_again_is_copied_or_refused(steps, is_needed):
    assert ("TMOV(" in compiled(program(steps), "a3")) == is_needed
    assert "TMOV(" not in compiled(program(steps), "a5")
    found = codes(program(steps, is_placed=True), "a3", "pipeline", level="level3")
    assert ("operand-value" in found) == is_needed


@pytest.mark.parametrize(
    ("steps", "is_needed"), [("read-alias", True), ("fill-alias read-alias", False)]
)
def test_another_tile_at_its_address_counts_until_it_is_written(steps, is_needed):
    found = codes(
        program(f"fill quantise {steps}", is_placed=True), "a3", "pipeline", level="level3"
    )
    assert ("operand-value" in found) == is_needed


def test_the_copy_has_the_valid_shape_and_is_done_before_the_op():
    tile = "!pto.tile_buf<vec, 8x32xi32, valid=?x32>"
    body = f"""%a = pto.alloc_tile valid_row = %n : {tile}
        %d = pto.alloc_tile valid_row = %n : {tile}
        pto.trem ins(%a, %a : {tile}, {tile}) outs(%d : {tile})"""
    cpp = compiled(kernel(body, "%n: index"), "a3")
    assert "a.GetValidRow()" in cpp
    assert cpp.index("TMOV(") < cpp.index("pipe_barrier(PIPE_V)") < cpp.index("TREM(")
    assert "TREM(d, a, a" not in cpp
