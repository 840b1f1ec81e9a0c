import pytest

from tests.pto_ls.analysis.lints.marks import check, mark
from tests.support import codes, kernel


@pytest.mark.parametrize(
    "body",
    [
        "scf.for %i = #0 to %n step #1 { read %t : !t } // <- unwritten-tile",
        "scf.if %maybe { fill %t : !t }\nread %t : !t",
        """scf.for %i = #0 to #9 step #1 {
          %later = arith.cmpi sgt, %i, %n : index
          scf.if %later { read %t : !t } else { fill %t : !t }
        }""",
        """scf.for %i = #0 to #9 step #1 {
          %once = arith.cmpi eq, %i, #5 : index
          scf.if %once { fill %t : !t }
        }
        read %t : !t""",
        """%top = pto.subview %t[#0, #0] sizes [8, 64] : !t -> !half
        %bottom = pto.subview %t[#8, #0] sizes [8, 64] : !t -> !half
        fill %top : !half
        read %bottom : !half // <- unwritten-tile""",
        """%other = pto.alloc_tile : !t
        %either = arith.select %maybe, %t, %other : !t
        fill %either : !t
        read %t : !t""",
    ],
)
def test_reading_before_writing(body):
    check(f"%t = pto.alloc_tile : !t\n{body}")


def test_deep_nests_cost_a_bounded_number_of_steps():
    loops = "".join(f"scf.for %i{depth} = #0 to #1000 step #1 {{\n" for depth in range(30))
    check(f"%t = pto.alloc_tile : !t\n{loops}read %t : !t // <- unwritten-tile\n{'}' * 30}")


@pytest.mark.parametrize(("filled", "is_unwritten"), [("%t", False), ("%u", True)])
def test_the_cases_of_a_switch_may_run(filled, is_unwritten):
    check(f"""%t = pto.alloc_tile : !t
        %u = pto.alloc_tile : !t
        scf.index_switch %n
        default {{ fill {filled} : !t scf.yield }}
        read %t : !t {mark("unwritten-tile", is_unwritten)}""")


def test_a_write_is_still_known_after_very_many_others(monkeypatch):
    monkeypatch.setattr("compiler.analysis.execution.contents.LOOK_BACK", 2)
    fills = "".join(f"%t{n} = at {4096 * n} : !t\nfill %t{n} : !t\n" for n in range(4))
    check(f"{fills}read %t0 : !t")


@pytest.mark.parametrize("sync", ["manual", "insert"])
def test_placing_scales_touches_no_data(sync):
    left = "!pto.tile_buf<left, 32x64xf8E4M3FN, blayout=col_major, slayout=row_major>"
    scales = "!pto.tile_buf<scaling, 32x2x!pto.f8E8M0, slayout=row_major, fractal=32>"
    source = left.replace("<left", "<mat")
    body = f"""
        %a = pto.alloc_tile : {left}
        %s = pto.alloc_tile : {scales}
        pto.tget_scale_addr ins(%a : {left}) outs(%s : {scales})
        pto.tmov ins(%m : {source}) outs(%a : {left})
        pto.tget_scale_addr ins(%a : {left}) outs(%s : {scales})"""
    assert codes(kernel(body, f"%m: {source}"), "a5", "pipeline", sync=sync) == []
