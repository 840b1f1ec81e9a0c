from tests.compiler.emit.cpp.harness import TILE, WINDOW, statements, tile


def test_a_collective_gathers_its_members_into_a_group():
    source = """
        pto.comm.treduce(%w, %t, recv(%t), group(%w, %w) : {w}, {t}, {t}, {w}, {w})
          {reduceOp = #pto<reduce_op max>, root = 1 : i32}
    """
    members, group, call = statements(source, w=WINDOW, t=TILE)
    assert members.endswith(" members[] = {w, w};")
    assert group.endswith("::Create(members, 2, 1);")
    assert call == "pto::comm::TREDUCE(group, w, t, t, pto::comm::ReduceOp::Max);"


def test_a_session_has_the_librarys_defaults():
    source = """
        %s = pto.comm.build_async_session(%t, %p : {t}, {p}) {queue_num = 2 : i32}
          -> !pto.async_session
    """
    _, call = statements(source, t=tile("1x256xi8"), p="!pto.ptr<i8>")
    assert call.endswith(
        "s, 0u, pto::comm::sdma::SdmaBaseConfig{32768ULL, 0ULL, 2u}, 4294967295u);"
    )


def test_the_session_of_a_prefetch_is_not_copied():
    source = """
        %c = pto.make_prefetch_async_context(%p : {p}) -> !pto.prefetch_async_context
        %s = pto.get_prefetch_async_session %c : !pto.prefetch_async_context -> !pto.async_session
    """
    assert statements(source, p="!pto.ptr<i8>") == [
        "auto c = pto::PrefetchAsyncContext((__gm__ uint8_t*)p);",
        "auto& s = c.session;",
    ]
