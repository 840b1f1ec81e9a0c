from tests.compiler.pipeline.vpto.lowering import ALL, LOAD, STORE, lowered, names


def test_a_loop_of_vector_ops_is_one_scope_with_a_narrow_counter():
    text = lowered(f"{ALL}\nscf.for %i = #0:index to #9:index step #2:index {{ {LOAD}\n{STORE} }}")
    assert names(text) == "vecscope pset_b32 vlds vsts"
    assert "to %c9_i16 step %c2_i16" in text


def test_a_counter_that_would_overflow_on_leaving_stays_wide():
    loop = f"scf.for %i = #0:index to #32767:index step #2:index {{ {LOAD}\n{STORE} }}"
    assert "i16" not in lowered(f"{ALL}\n{loop}")
