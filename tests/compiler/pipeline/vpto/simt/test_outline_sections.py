from tests.compiler.pipeline.vpto.lowering import lowered


def test_a_section_becomes_a_function_of_what_it_captures():
    text = lowered(
        "pto.section.simt<<<8, 4, 1>>> { pto.store #7:i32, %p[#0:index] : gm<i32>, i32 }",
        "%unused: f32, %p: gm<i32>",
    )
    assert "call @kernel_simt_0(%arg1)" in text
    assert "pto.simt_max_threads = 32 : i32" in text
