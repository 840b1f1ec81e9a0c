from tests.compiler.pipeline.vpto.lowering import ALL, LOAD, STORE, VPTO, lowered, names, source
from tests.support import underlined

BARRIER = "pto.barrier <PIPE_ALL>"


def test_pure_registers_are_computed_again_after_a_boundary():
    filled = "%v = pto.vdup %x, %all : f32, mask<b32> -> vreg<64xf32>"
    text = lowered("\n".join([ALL, filled, BARRIER, STORE, BARRIER, STORE]), "%x: f32")
    assert names(text) == " ".join(["barrier vecscope pset_b32 vdup vsts"] * 2)


def test_a_loaded_register_cannot_cross_a_boundary():
    ((code, text),) = underlined(source("\n".join([ALL, LOAD, BARRIER, STORE])), **VPTO)
    assert code == "vector-scope"
    assert "pto.vlds" in text


def test_a_loop_whose_scalar_is_needed_later_stays_outside():
    body = f"""
        %sum = scf.for %i = #0:index to %n step #1:index iter_args(%so_far = #0:index) -> (index) {{
          {ALL}\n{LOAD}\n{STORE}
          %next = arith.addi %so_far, %i : index
          scf.yield %next : index
        }}
        pto.store_scalar #1:i32, %p[%sum] : gm<i32>, i32
    """
    text = lowered(body, "%n: index, %p: gm<i32>")
    assert text.index("scf.for") < text.index("pto.vecscope") < text.index("scf.yield")
