from tests.compiler.pipeline.shared.sketches import MOVE, ops, sketch

COLUMN = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"


def test_a5_copies_a_column_as_a_row():
    for arch, shape in (("a3", (16, 1)), ("a5", (1, 16))):
        (move,) = ops(sketch(f"new a b; {MOVE}", COLUMN), "pto.tmov", arch=arch)
        assert move.tile("src").shape == move.tile("dst").shape == shape


def test_a_dynamic_valid_shape_is_turned_with_its_tile():
    column = COLUMN.replace("xf32", "xf32, valid=?x?")
    tiles = (f"%{name} = pto.alloc_tile valid_row = %n valid_col = %c1 : TILE;" for name in "ab")
    resize, _ = ops(sketch("".join(tiles) + MOVE, column), "pto.set_validshape", arch="a5")
    rows, cols = resize["valid_row"].owner.results
    assert (resize["valid_row"], resize["valid_col"]) == (cols, rows)


def test_scales_are_bound_to_their_matrix_before_they_are_moved():
    left = "!pto.tile_buf<left, 16x64xf8E4M3FN, blayout=col_major, slayout=row_major>"
    staged, scales = (
        f"!pto.tile_buf<{space}, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32>"
        for space in ("mat", "scaling")
    )
    body = f"""%a = pto.alloc_tile : {left}; %m = pto.alloc_tile : {staged}; %s = pto.alloc_tile : {scales}
        pto.tmov ins(%m : {staged}) outs(%s : {scales})
        pto.tget_scale_addr ins(%a : {left}) outs(%s : {scales})"""
    names = ["pto.tget_scale_addr", "pto.tmov"]
    assert [op.name for op in ops(sketch(body), *names, arch="a5")] == names
