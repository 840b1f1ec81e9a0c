from tests.compiler.pipeline.shared.sketches import MOVE, SMALL, ops, placed


def test_a_move_onto_itself_goes():
    assert not ops(placed(MOVE, SMALL, 0, 0), "pto.tmov", level="level3")
    assert ops(placed(MOVE, SMALL, 0, 1024), "pto.tmov", level="level3")
