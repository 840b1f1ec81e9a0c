import numpy as np
import pytest

from tests.compiler.templates.lowering import (
    VPTO,
    lowered,
    on_vector_core,
)
from tests.compiler.templates.views import TYPES, X, program, result
from tests.support import codes, kernel


def negated(rows, cols):
    values = X[:4, :16].copy()
    values[:rows, :cols] *= -1
    return values


@pytest.mark.parametrize("n", [1, 3])
@pytest.mark.parametrize(
    "choice",
    [
        "scf.if %big -> (PART) { scf.yield %low : PART } else { scf.yield %top : PART }",
        "arith.select %big, %low, %top : PART",
        "scf.for %i = #2 to %n step #1 iter_args(%p = %top) -> (PART) { scf.yield %low : PART }",
    ],
)
def test_a_view_that_control_flow_chooses(choice, n):
    text = program(f"%chosen = {choice}\npto.tload ins(%chosen : PART) outs(%tile : TILE)")
    assert (result(text, n) == (X[3:7, 16:] if n > 2 else X[:4, :16])).all()


def test_tiles_that_a_while_loop_swaps():
    text = program("""
        %other = pto.alloc_tile addr = #512:i64 : TILE
        %last:3 = scf.while (%a = %tile, %b = %other, %i = #0) : (TILE, TILE, index) -> (TILE, TILE, index) {
          %more = arith.cmpi slt, %i, %n : index
          scf.condition(%more) %a, %b, %i : TILE, TILE, index
        } do {
        ^body(%from: TILE, %to: TILE, %j: index):
          pto.tadd ins(%from, %from : TILE, TILE) outs(%to : TILE)
          %next = arith.addi %j, #1 : index
          scf.yield %to, %from, %next : TILE, TILE, index
        }""")
    assert (result(text, 3) == 4 * X[:4, :16]).all()


@pytest.mark.parametrize(("n", "valid"), [(1, (4, 16)), (3, (3, 5))])
@pytest.mark.parametrize("head", ["scf.if %big", "scf.for %i = #2 to %n step #1"])
def test_a_valid_shape_that_control_flow_changes(head, n, valid):
    text = program(f"""{head} {{ pto.set_validshape %open, %n, #5 : OPEN }}
        pto.tneg ins(%open : OPEN) outs(%open : OPEN)""")
    assert (result(text, n) == negated(*valid)).all()


@pytest.mark.parametrize(
    "source",
    [
        "builtin.unrealized_conversion_cast %tile : TILE to TILE",
        "scf.if %big -> (TILE) { scf.yield %tile : TILE } else { scf.yield %spare : TILE }",
    ],
)
def test_a_subview_keeps_the_stride_of_its_source(source):
    text = program(f"""%spare = pto.alloc_tile addr = #512:i64 : TILE
        %whole = {source}
        %left = pto.subview %whole[#0, #0] sizes [4, 8] : TILE -> HALF
        pto.tneg ins(%left : HALF) outs(%left : HALF)""")
    assert (result(text, 3) == negated(4, 8)).all()


def test_queries_fold_inside_a_helper():
    helper = """func.func private @describe(%part: PART, %axis: index) -> index {
      %size = pto.get_tensor_view_dim %part, %axis : PART -> index
      %stride = pto.get_tensor_view_stride %part, %axis : PART -> index
      %sum = arith.addi %size, %stride : index
      return %sum : index
    }
    """
    body = """%sum = func.call @describe(%low, %n) : (PART, index) -> index
        %whole = arith.index_cast %sum : index to i32
        %number = arith.sitofp %whole : i32 to f32
        pto.texpands ins(%number : f32) outs(%tile : TILE)"""
    assert [result(program(body, helper), axis)[0, 0] for axis in (0, 1)] == [4 + 32, 16 + 1]


def test_a_dimension_that_the_view_lacks():
    body = """%size = pto.get_tensor_view_dim %low, #2 : PART -> index
        pto.set_validshape %open, %size, #5 : OPEN"""
    assert "operand-value" in codes(program(body), "a5", "pipeline", **VPTO)


def test_a_subview_of_a_subview_that_a_branch_yields():
    text = program("""%spare = pto.alloc_tile addr = #512:i64 : TILE
        %whole = scf.if %big -> (TILE) { scf.yield %tile : TILE } else { scf.yield %spare : TILE }
        %half = scf.if %big -> (HALF) {
          %right = pto.subview %whole[#0, #8] sizes [4, 8] : TILE -> HALF
          scf.yield %right : HALF
        } else {
          %left = pto.subview %whole[#0, #0] sizes [4, 8] : TILE -> HALF
          scf.yield %left : HALF
        }
        %rows = pto.subview %half[#2, #0] sizes [2, 8] : HALF -> ROWS
        pto.tneg ins(%rows : ROWS) outs(%rows : ROWS)""")
    wanted = X[:4, :16].copy()
    wanted[2:, 8:] *= -1
    assert (result(text.replace("ROWS", "!pto.tile_buf<vec, 2x8xf32>"), 3) == wanted).all()


def test_a_tile_that_the_kernel_takes_is_asked_for_its_parts():
    tile = TYPES["OPEN"]
    negate = f"pto.tneg ins(%tile : {tile}) outs(%tile : {tile})"
    text = lowered(on_vector_core(kernel(negate, f"%tile: {tile}")))
    assert text.count("pto.tile_buf_addr %arg0") == text.count("pto.get_validshape %arg0") == 1
    assert "pto.vneg" in text


@pytest.mark.parametrize(
    ("alias", "type", "part"),
    [
        ("pto.tassign %tile, #128:i64 : TILE", "TILE", np.s_[2:]),
        ("pto.treshape %tile : TILE", "!pto.tile_buf<vec, 8x8xf32, valid=2x8>", np.s_[:1]),
    ],
)
def test_a_tile_that_shows_other_memory_or_another_shape(alias, type, part):
    body = f"%alias = {alias} -> {type}\npto.texpands ins(#0.5:f32 : f32) outs(%alias : {type})"
    body += "\n%tile_again = pto.tassign %tile, #0:i64 : TILE -> TILE"
    wanted = X[:4, :16].copy()
    wanted[part] = 0.5
    assert (result(program(body), 0) == wanted).all()


FILL = "pto.texpands ins(#0.5:f32 : f32) outs(%other : TILE)"
MOVE = "%moved = pto.tassign %tile, #256:i64 : TILE -> TILE"


@pytest.mark.parametrize(
    ("move", "n", "is_moved"),
    [
        (MOVE, 0, True),
        (f"scf.if %big {{\n{MOVE}\n}}", 3, True),
        (f"scf.if %big {{\n{MOVE}\n}}", 0, False),
        (f"scf.for %i = #0 to %n step #1 {{\n{MOVE}\n}}", 1, True),
    ],
)
def test_tassign_moves_its_operand_even_if_nothing_uses_the_result(move, n, is_moved):
    body = f"%other = pto.alloc_tile addr = #256:i64 : TILE\n{FILL}\n{move}"
    assert (result(program(body), n) == (0.5 if is_moved else X[:4, :16])).all()


def test_a_declared_tile_that_a_loop_places():
    body = f"""%other = pto.declare_tile -> TILE
        scf.for %i = #0 to %n step #1 {{
          %placed = pto.tassign %other, #0:i64 : TILE -> TILE
          {FILL}
        }}"""
    assert (result(program(body), 2) == 0.5).all()


def test_an_unaligned_extraction_in_a_loop():
    body = """%half = pto.alloc_tile addr = #256:i64 : HALF
        scf.for %i = #0 to %n step #1 {
          pto.textract ins(%tile, #0, #1 : TILE, index, index) outs(%half : HALF)
          pto.tinsert ins(%half, #0, #0 : HALF, index, index) outs(%tile : TILE)
        }"""
    text = program(body)
    assert (result(text, 1)[:, :8] == X[:4, 1:9]).all()
