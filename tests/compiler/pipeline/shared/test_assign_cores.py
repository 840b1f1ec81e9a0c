from tests.compiler.pipeline.shared.sketches import CONSTANTS, SMALL, lowered, ops, refusal, sketch
from tests.support import module_of

MAT = "!pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>"
LEFT = "!pto.tile_buf<left, 16x16xf16, slayout=row_major>"
CUBE = f"""%m = pto.alloc_tile : {MAT}; %l = pto.alloc_tile : {LEFT}
    pto.tmov ins(%m : {MAT}) outs(%l : {LEFT})"""
VECTOR = "new a; fill a"


def test_a_module_of_one_kind_says_so():
    assert module_of(lowered(sketch(CUBE))).attr("pto.kernel_kind") == "cube"


def test_functions_of_different_kinds_each_say_so():
    text = sketch(CUBE).replace("@kernel", "@other") + sketch(VECTOR)
    assert [op.attr("pto.kernel_kind") for op in ops(text, "func.func")] == ["cube", "vector"]


def test_mixed_code_goes_into_sections_with_its_flags():
    flag = "pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]"
    text = sketch(f"{VECTOR}; new b; fill b; {flag}; {CUBE}; use b", SMALL)
    sections = ops(text, "pto.section.cube", "pto.section.vector")
    assert [[op.name[4:] for op in (section, *section.nested())] for section in sections] == [
        ["section.vector", "texpands", "texpands"],
        ["section.cube", "wait_flag", "tmov"],
        ["section.vector", "tprint"],
    ]


def test_a_loop_for_both_cores_is_refused():
    found = refusal(sketch(f"loop {{ {VECTOR}; {CUBE} }}"))
    assert (found.code, len(found.related)) == ("kernel-kind", 2)


def test_a_value_cannot_leave_its_core():
    read = "%v = pto.tgetval ins(%a, %c0 : TILE, index) outs : f32"
    text = sketch(f"{VECTOR}; {read}; {CUBE}; pto.texpands ins(%v : f32) outs(%a : TILE)")
    assert "only the vector core computes" in refusal(text).message


def test_a_flag_that_either_core_could_raise_needs_a_section():
    flag = "pto.set_flag[<PIPE_MTE2>, <PIPE_S>, <EVENT_ID0>]"
    assert refusal(sketch(flag)).code == "kernel-kind"
    assert "pto.set_flag" in lowered(sketch(f"pto.section.cube {{ {flag} }}"))


def test_code_beside_a_section_is_refused():
    found = refusal(sketch(f"loop {{ {VECTOR}; pto.section.cube {{ {CUBE} }} }}"))
    assert "stands beside a section" in found.message


def test_a_wrapper_runs_on_the_core_of_its_callee():
    wrapper = sketch("func.call @kernel(%x, %n, %flag) : (f32, index, i1) -> ()")
    wrapper = wrapper.replace(CONSTANTS.replace("%", "  %"), "").replace("@kernel", "@outer", 1)
    assert module_of(lowered(wrapper + sketch(CUBE))).attr("pto.kernel_kind") == "cube"
