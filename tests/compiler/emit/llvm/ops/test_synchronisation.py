import pytest

from tests.compiler.emit.llvm.harness import assert_assembles, calls, instructions


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ('pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID3"]', "SET.FLAG.IMM(4, 1, 3)"),
        ("pto.sync.set <PIPE_MTE3>, 7", f"SET.CROSS.CORE(5, {0x721})"),
        ("pto.set_cross_block <PIPE_MTE3>, 7", f"SET.CROSS.CORE(5, {0x701})"),
        ("pto.sync.wait <PIPE_V>, %i", "WAIT.FLAG.DEV.PIPE.REG(1, _)"),
        ('pto.rls_buf "TLOAD", 3, 0', "RLS.BUFI.mode(4, 3, 0)"),
        ('pto.dcci %p "SINGLE_CACHE_LINE", "CACHELINE_OUT" : gm<f32>', "DCCI.DST(_, 0, 2)"),
    ],
)
def test_fields_and_names(statement, wanted):
    ir = instructions(statement, "%i: index, %p: gm<f32>")
    assert calls(ir) == [wanted]
    assert_assembles(ir)


def test_a_fence_drains_the_pipes_and_then_the_scalar_unit():
    body = """pto.cmo.cacheinvalid all #pto.address_space<gm>
        pto.cmo.cacheinvalid %p single_cache_line : gm<f32>
        pto.fence.barrier_all #pto.fence_scope<gm>"""
    ir = instructions(body, "%p: gm<f32>")
    assert calls(ir)[1:] == ["DCCI(_, 0)", "BARRIER(6)", "DSB(1)"]
    assert "DCCI(ptr addrspace(1) null, i64 1)" in ir
    assert_assembles(ir)
