import pytest

from tests.compiler.pipeline.vpto.lowering import ALL, STORE, lowered, names


@pytest.mark.parametrize(("dist", "conversions"), [("BRC_B16", 1), ("NORM", 2)])
def test_both_halves_of_a_repeated_value_are_converted_once(dist, conversions):
    body = f"""
        {ALL}
        %halves = pto.pset_b16 "PAT_ALL" : mask<b16>
        %h = pto.vlds @ub<f16>:0[#0:index] {{dist = "{dist}"}} : ub<f16> -> vreg<128xf16>
        %even = pto.vcvt %h, %halves {{part = "EVEN"}} : vreg<128xf16>, mask<b16> -> vreg<64xf32>
        %odd = pto.vcvt %h, %halves {{part = "ODD"}} : vreg<128xf16>, mask<b16> -> vreg<64xf32>
        %v = pto.vadd %even, %odd, %all : vreg<64xf32>, vreg<64xf32>, mask<b32> -> vreg<64xf32>
        {STORE}
    """
    assert lowered(body).count("pto.vcvt") == conversions


@pytest.mark.parametrize(("dist", "widening"), [("UNPK_B16", "vbitcast"), ("NORM", "vcvt")])
def test_a_load_that_pads_with_zeros_needs_no_widening(dist, widening):
    body = f"""
        {ALL}
        %halves = pto.pset_b16 "PAT_ALL" : mask<b16>
        %h = pto.vlds @ub<ui16>:0[#0:index] {{dist = "{dist}"}} : ub<ui16> -> vreg<128xui16>
        %v = pto.vcvt %h, %halves {{part = "EVEN"}} : vreg<128xui16>, mask<b16> -> vreg<64xui32>
        {STORE.replace("f32", "ui32")}
    """
    assert names(lowered(body)).endswith(f"vlds {widening} vsts")
