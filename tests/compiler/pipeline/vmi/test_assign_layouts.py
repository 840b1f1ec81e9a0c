from tests.compiler.pipeline.vmi.shorthand import assigned, program
from tests.support import underlined


def reported(text):
    return underlined(text, "a5", "pipeline", backend="vpto")


def test_a_short_narrow_vector_lies_in_the_lanes_that_it_widens_to():
    ops, layouts = assigned("""
        %x = pto.vmi.vload %h[%n] : f16* -> <64xf16>
        %y = pto.vmi.vcvt %x : <64xf16> -> <64xf32>
        pto.vmi.vstore %y, %f[%n] : <64xf32>, f32*""")
    assert layouts == {"x": "contiguous, lane_stride = 2", "y": "contiguous"}
    assert ops == ["load", "vcvt", "store"]


SUMS = """
    %mask = pto.vmi.create_mask %c256 : index -> <256xpred>
    %sums = pto.vmi.vcadd %y, %mask {group = 8, reassoc} : <256xf32>, <256xpred> -> <8xf32>
    pto.vmi.vstore %sums, %f[%n], %c1 {group = 8} : <8xf32>, f32*"""


def test_a_reduction_by_groups_decides_the_layouts_before_it():
    ops, layouts = assigned(f"""
        %x = pto.vmi.vload %h[%n] : f16* -> <256xf16>
        %y = pto.vmi.vcvt %x : <256xf16> -> <256xf32>{SUMS}""")
    assert layouts["x"] == "deinterleaved = 2"
    assert layouts["y"] == layouts["mask"] == "deinterleaved = 4"
    assert layouts["sums"] == "num_groups = 8, slots = 8"
    assert "ensure_layout" not in ops


def test_a_conversion_is_a_hint_on_the_op_that_needs_it():
    ((code, text),) = reported(program(f"%y = pto.vmi.vload %f[%n] : f32* -> <256xf32>{SUMS}"))
    assert code == "layout-conversion"
    assert "pto.vmi.vcadd" in text


def test_a_given_layout_stays_and_guides_its_neighbours():
    _, layouts = assigned("""
        %x = pto.vmi.vload %h[%n] : f16* -> <128xf16, [contiguous]>
        %y = pto.vmi.vcvt %x : <128xf16, [contiguous]> -> <128xf32>
        %z = pto.vmi.vexp %y : <128xf32> -> <128xf32>""")
    assert layouts == {"x": "contiguous", "y": "deinterleaved = 2", "z": "deinterleaved = 2"}
