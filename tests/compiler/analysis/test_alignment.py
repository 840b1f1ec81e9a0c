import pytest

from compiler.diagnostics import CompileError
from tests.compiler.templates.lowering import VPTO, lowered
from tests.compiler.templates.views import X, program, result
from tests.support import codes

BRANCH = "scf.if %big -> (TILE) { scf.yield %tile : TILE } else { scf.yield %tile : TILE }"
NEGATE = "pto.tneg ins(%part : HALF) outs(%part : HALF)"


@pytest.mark.parametrize("source", ["pto.treshape %tile : TILE -> TILE", BRANCH])
@pytest.mark.parametrize(("step", "is_refused"), [(4, True), (8, False)])
def test_registers_cannot_reach_a_subview_between_blocks(source, step, is_refused):
    text = program(f"""%whole = {source}
        scf.for %col = #0 to #9 step #{step} {{
          %part = pto.subview %whole[#0, %col] sizes [4, 8] : TILE -> HALF
          {NEGATE}
        }}""")
    assert ("alignment" in codes(text, "a5", "pipeline", **VPTO)) == is_refused


def test_single_elements_of_such_a_subview_can_be_reached():
    text = program("""%spare = pto.alloc_tile addr = #512:i64 : TILE
        %part = pto.subview %tile[#0, #3] sizes [4, 8] : TILE -> HALF
        pto.trowexpand ins(%part : HALF) outs(%spare : TILE)
        pto.tmov ins(%spare : TILE) outs(%tile : TILE)""")
    assert (result(text, 0) == X[:4, 3:4]).all()


def test_an_offset_that_cannot_be_followed_is_checked_when_the_kernel_runs():
    text = program(f"%part = pto.subview %tile[#0, %n] sizes [4, 8] : TILE -> HALF\n{NEGATE}")
    assert (result(text, 8)[:, 8:] == -X[:4, 8:16]).all()
    with pytest.raises(CompileError) as caught:
        result(text, 3)
    assert [found.code for found in caught.value.diagnostics] == ["kernel-trap"]


def test_an_offset_that_is_proved_needs_no_check():
    text = program(f"""%col = arith.muli %n, #8 : index
        %part = pto.subview %tile[#0, %col] sizes [4, 8] : TILE -> HALF
        {NEGATE}""")
    assert "pto.trap" not in lowered(text)


@pytest.mark.parametrize(
    "column",
    [
        "%eights = arith.shli %n, #3 : index\n%col = arith.addi %eights, #4 : index",
        "%col = arith.select %big, #4, #12 : index",
    ],
)
def test_an_offset_whose_congruence_misses_every_block_is_refused(column):
    text = program(f"""{column}
        %part = pto.subview %tile[#0, %col] sizes [4, 8] : TILE -> HALF
        {NEGATE}""")
    assert "alignment" in codes(text, "a5", "pipeline", **VPTO)
