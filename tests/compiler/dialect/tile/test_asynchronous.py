from compiler.chip import Flag, Pipe
from compiler.targets.a3 import A3
from tests.support import compiled, module_of, statement

VIEW = "!pto.partition_tensor_view<1x64xf32>"
TILE = "!pto.tile_buf<vec, 1x64xf32>"


def test_a_transfer_borrows_the_event_id_of_its_session():
    text = statement(
        """%s = pto.comm.build_async_session(%t, %p : {t}, {p}) {sync_id = 3 : i32} -> !pto.async_session
        %e = pto.comm.tget_async(%v, %v, %s : {v}, {v}, !pto.async_session) -> !pto.async_event""",
        t=TILE,
        p="!pto.ptr<i8>",
        v=VIEW,
    )
    (get,) = module_of(text, "a3").nested("pto.comm.tget_async")
    assert get.routine(A3).flags == [Flag(Pipe.MTE3, Pipe.MTE2, 3)]


def test_tiles_are_planned_after_the_scratch_of_a_prefetch():
    text = statement(
        f"""%t = pto.alloc_tile : {TILE}
        pto.tload ins(%v : {{v}}) outs(%t : {TILE})
        %c = pto.make_prefetch_async_context(%p : {{p}}) -> !pto.prefetch_async_context
        %e = pto.tprefetch_async(%v, %c : {{v}}, !pto.prefetch_async_context) -> !pto.async_event
        pto.tstore ins(%t : {TILE}) outs(%v : {{v}})""",
        p="!pto.ptr<i8>",
        v=VIEW,
    )
    assert "TASSIGN(t, (uint64_t)256);" in compiled(text, "a3")
