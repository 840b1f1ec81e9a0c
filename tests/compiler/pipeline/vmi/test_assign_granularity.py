from tests.compiler.pipeline.vmi.shorthand import assigned


def test_a_computed_mask_is_converted_for_another_width_but_a_constant_is_made_twice():
    ops, _ = assigned("""
        %first = pto.vmi.create_mask %n : index -> <64xpred>
        %x = pto.vmi.vload %f[%n] : f32* -> <64xf32>
        %y = pto.vmi.vload %h[%n] : f16* -> <64xf16>
        %less = pto.vmi.vcmp %x, %x, %first {cmp = "lt"} : <64xf32>, <64xf32>, <64xpred> -> <64xpred>
        pto.vmi.vstore %y, %h[%n], %less : <64xf16>, f16*, <64xpred>
        pto.vmi.vstore %y, %h[%n], %first : <64xf16>, f16*, <64xpred>""")
    assert ops.count("create_mask") == 2
    assert ops.count("ensure_mask_granularity") == 1
