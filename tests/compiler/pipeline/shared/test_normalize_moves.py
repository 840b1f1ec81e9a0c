from tests.compiler.pipeline.shared.sketches import MOVE, ops, sketch

COLUMN = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"


def test_a5_copies_a_column_as_a_row():
    for arch, shape in (("a3", (16, 1)), ("a5", (1, 16))):
        (move,) = ops(sketch(f"new a b; {MOVE}", COLUMN), "pto.tmov", arch=arch)
        assert move.tile("src").shape == move.tile("dst").shape == shape
