from tests.pto_ls.analysis.lints.marks import lint, source


def test_library_rules_are_only_for_the_cpp_back_end():
    empty = "!pto.tile_buf<vec,16x64xf32,valid=0x64>"
    text = source(f"%t = pto.alloc_tile : {empty}\nfill %t : {empty}")
    assert [found.code for found in lint(text, "a5")] == ["library-empty-tile"]
    assert lint(text, "a5", backend="vpto", output="pto-ir") == []
