from tests.compiler.emit.cpp.harness import statements


def test_a_branch_has_an_else_only_if_that_does_something():
    assert statements("scf.if %c { pto.trap } else { }", c="i1") == ["if (c) {", "trap();", "}"]
    assert statements("scf.if %c { } else { pto.trap }", c="i1")[2:] == ["else {", "trap();", "}"]


def test_a_section_flushes_its_own_stores():
    source = """
        pto.section.cube { pto.store_scalar %v, %p[%i] : {p}, f32 }
        pto.section.vector { pto.trap }
    """
    found = statements(source, v="f32", p="!pto.ptr<f32>", i="index")
    assert found[4:] == [
        "dsb((mem_dsb_t)0);",
        "#endif // __DAV_CUBE__",
        "#if defined(__DAV_VEC__)",
        "set_mask_norm();",
        "set_vector_mask(-1, -1);",
        "trap();",
        "#endif // __DAV_VEC__",
    ]
