import pytest

import pto_ls
from tests.pto_ls.analysis.refactorings.kernels import (
    RMS_NORM,
    TILE,
    VIEW,
    assert_same,
    copy,
    loop,
    retiled,
    written,
)
from tests.support import printed


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_naming_keeps_the_program_and_expanding_undoes_it(line_end):
    text = RMS_NORM.replace("\n", line_end)
    named = pto_ls.name_types(text)
    assert f"outs(%chunk : !vec_16x64xf32){line_end}" in named
    assert printed(named) == printed(text)
    assert_same(text, named, named={"row": 0})
    assert pto_ls.name_types(named) == named
    assert pto_ls.expand_aliases(named) == text


def test_an_alias_that_exists_is_used_and_its_name_is_not_taken():
    aliases = f"!view = {VIEW}\n!vec_16x64xf32 = f32\n"
    named = pto_ls.name_types(aliases + written(copy("t", "%c0")))
    assert named.count(VIEW) == 1
    assert "%t = pto.alloc_tile : !vec_16x64xf32_1" in named


def test_aliases_inside_aliases_are_expanded_and_comments_stay():
    text = written(copy("t", "%c0") + "// !tile\n")
    aliases = f"!inner = {TILE}\n!tile = !inner\n"
    assert pto_ls.expand_aliases(aliases + text.replace(TILE, "!tile")) == text


def test_each_module_of_a_file_gets_its_own():
    text = "\n// -----\n".join([written(copy("t", "%c0"))] * 2)
    named = pto_ls.name_types(text)
    assert named.count(f"!vec_16x64xf32 = {TILE}") == 2
    assert pto_ls.expand_aliases(named) == text


def test_retiling_changes_an_alias_only_if_all_its_uses_follow():
    alone = pto_ls.name_types(written(loop(copy("t", "%j")))).replace("!vec_16x64xf32", "!tile")
    assert "!tile = !pto.tile_buf<vec, 16x32xf32>" in retiled(alone, "t", "16x32")
    shared = pto_ls.name_types(written(loop(copy("t", "%j")) + copy("u", "%c0", row="%c16")))
    assert f"!vec_16x64xf32 = {TILE}" in retiled(shared, "t", "16x32")
