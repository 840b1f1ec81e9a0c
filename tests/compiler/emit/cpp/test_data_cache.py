from tests.compiler.emit.cpp.harness import lines
from tests.support import kernel


def test_scalar_stores_are_flushed_on_the_core_that_made_them():
    source = kernel(
        "pto.store_scalar %v, %p[%i] : !pto.ptr<f32>, f32",
        "%p: !pto.ptr<f32>, %i: index, %v: f32",
        "pto.kernel_kind = #pto.kernel_kind<cube>",
    )
    assert lines(source)[4:-1] == [
        "#if defined(__DAV_CUBE__)",
        "p[i] = v;",
        "pipe_barrier(PIPE_ALL);",
        "dcci((__gm__ void*)0, cache_line_t::ENTIRE_DATA_CACHE);",
        "dsb((mem_dsb_t)0);",
        "return;",
        "#endif // __DAV_CUBE__",
    ]
