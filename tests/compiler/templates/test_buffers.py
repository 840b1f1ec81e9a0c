"""Loads and stores through views, and the folding of tiles and views to scalars."""

import numpy as np
import pytest

from compiler.templates.facts import tracing
from tests.compiler.templates.lowering import (
    VPTO,
    both_results,
    lowered,
    on_vector_core,
    with_constants,
)
from tests.support import codes, kernel

TYPES = {
    "VIEW": "!pto.tensor_view<?x?xf32>",
    "PART": "!pto.partition_tensor_view<4x16xf32>",
    "TILE": "!pto.tile_buf<vec, 4x16xf32>",
    "OPEN": "!pto.tile_buf<vec, 4x16xf32, valid=?x?>",
    "HALF": "!pto.tile_buf<vec, 4x8xf32>",
}
WINDOW = "sizes = [#4, #16] : VIEW -> PART"


def program(body, helper=""):
    """`%tile` is loaded from the top left of `%x` before `body`, and stored at `%y` after it."""
    text = helper + kernel(
        with_constants(f"""
        %view = pto.make_tensor_view %x, shape = [#8, #32], strides = [#32, #1] : VIEW
        %out = pto.make_tensor_view %y, shape = [#4, #16], strides = [#16, #1] : VIEW
        %top = pto.partition_view %view, offsets = [#0, #0], {WINDOW}
        %low = pto.partition_view %view, offsets = [%n, #16], {WINDOW}
        %result = pto.partition_view %out, offsets = [#0, #0], {WINDOW}
        %tile = pto.alloc_tile addr = #0:i64 : TILE
        %open = pto.alloc_tile addr = #0:i64 valid_row = #4 valid_col = #16 : OPEN
        %big = arith.cmpi sgt, %n, #2 : index
        pto.tload ins(%top : PART) outs(%tile : TILE)
        {body}
        pto.tstore ins(%tile : TILE) outs(%result : PART)"""),
        "%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %n: index",
    )
    for name, type in TYPES.items():
        text = text.replace(name, type)
    return on_vector_core(text)


X = np.arange(256, dtype=np.float32).reshape(8, 32)


def result(text, n):
    assert not any(left in lowered(text) for left in ("tile_buf", "tensor_view", "conversion_cast"))
    (_, wanted), (_, found) = both_results(text, X, np.zeros((4, 16), np.float32), n)
    np.testing.assert_array_equal(found, wanted)
    return found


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


def test_every_outer_dimension_of_a_view_counts_rows():
    shape = "2x2x2x2x8xf32"
    text = program(f"""
        %deep = pto.make_tensor_view %x, shape = [#2, #2, #2, #2, #8],
          strides = [#128, #64, #16, #32, #1] : !pto.tensor_view<{shape}>
        %all = pto.partition_view %deep, offsets = [#0, #0, #0, #0, #0],
          sizes = [#2, #2, #2, #2, #8] : !pto.tensor_view<{shape}>
        %tall = pto.alloc_tile addr = #0:i64 : !pto.tile_buf<vec, 16x8xf32>
        pto.tload ins(%all : !pto.partition_tensor_view<{shape}>)
          outs(%tall : !pto.tile_buf<vec, 16x8xf32>)""")
    assert list(result(text, 0).ravel()[::8]) == [0, 32, 16, 48, 64, 96, 80, 112]


def test_an_atomic_store_adds_and_the_next_store_does_not():
    adds = (
        "pto.tstore ins(%tile : TILE) outs({} : PART) {{atomicType = #pto<atomic_type atomic_add>}}"
    )
    text = program(
        f"""{adds.format("%low")}
        {adds.format("%result")}
        pto.tload ins(%low : PART) outs(%tile : TILE)"""
    )
    assert (result(text, 0) == X[:4, :16] + X[:4, 16:]).all()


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


def test_each_link_of_a_chain_of_branches_is_traced_once(monkeypatch):
    def steps(links):
        chain = [
            f"%v{n + 1} = scf.if %big -> (PART) {{ scf.yield %v{n} : PART }} "
            "else { scf.yield %low : PART }"
            for n in range(links)
        ]
        loads = [f"pto.tload ins(%v{n} : PART) outs(%tile : TILE)" for n in range(links, 0, -1)]
        asked.clear()
        lowered(program("\n".join([*chain, *loads]).replace("%v0", "%top")))
        return len(asked)

    asked, incoming = [], tracing._incoming
    monkeypatch.setattr(tracing, "_incoming", lambda value: asked.append(value) or incoming(value))
    assert 10 <= steps(20) - steps(10) <= 20
