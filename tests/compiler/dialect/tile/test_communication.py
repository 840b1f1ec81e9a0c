import pytest

from tests.support import codes, round_trip, statement


def window(shape):
    return f"!pto.partition_tensor_view<{shape}>"


TYPES = {
    "a": window("1x64xf32"),
    "b": window("1x64xf32"),
    "t": "!pto.tile_buf<vec, 1x64xf32>",
    "u": "!pto.tile_buf<vec, 1x64xf32>",
    "n": "i32",
    "s": "!pto.async_session",
    "w": "!pto.ptr<i8, gm>",
}
PUT = "pto.comm.tput(%a, %b, buf(%t, %u) : {a}, {b}, {t}, {u})"
NOTIFY = "pto.comm.tnotify(%a, %n : {a}, i32) {notifyOp = #pto<notify_op set>}"
BROADCAST = "pto.comm.tbroadcast(%a, recv(%t), group(%b, %b) : {a}, {t}, {b}, {b}) {root = 1 : i32}"
REDUCE = (
    "pto.comm.treduce(%a, %t, recv(%u), group(%b) : {a}, {t}, {u}, {b}) "
    "{reduceOp = #pto<reduce_op max>, root = 0 : i32}"
)
SESSION = "%r = pto.comm.build_async_session(%t, %w : {t}, {w}) {sync_id = 7 : i32} -> {s}"
START = "%r = pto.comm.tget_async(%a, %b, %s : {a}, {b}, {s}) -> !pto.async_event"


@pytest.mark.parametrize("op", [PUT, BROADCAST, REDUCE, SESSION, START])
def test_printed_as_written(op):
    text = statement(op, **TYPES)
    line = text.splitlines()[1].removeprefix("  %r = ").strip()
    for position, name in enumerate(TYPES):
        line = line.replace(f"%{name},", f"%arg{position},").replace(
            f"%{name})", f"%arg{position})"
        )
        line = line.replace(f"%{name} ", f"%arg{position} ")
    assert line in round_trip(text)


@pytest.mark.parametrize(
    ("op", "changes", "expected"),
    [
        (PUT, dict.fromkeys("ab", window("?x64xf32")), []),
        (PUT, dict.fromkeys("ab", "!pto.tensor_view<?x64xf32>"), ["view-shape"]),
        (PUT, {"b": window("2x64xf32")}, ["view-shape"]),
        (PUT, {"b": window("1x64xi32")}, ["element-type"]),
        (PUT, {"t": "!pto.tile_buf<mat, 1x64xf32>"}, ["memory-space"]),
        (PUT, {"u": "!pto.tile_buf<vec, 1x32xf32>"}, ["operand-type"]),
        (NOTIFY, {"a": window("1xi32")}, []),
        (NOTIFY, {"a": window("?xi32")}, ["view-shape"]),
        (NOTIFY, {}, ["element-type"]),
        (BROADCAST.replace("root = 1", "root = 2"), {}, ["attribute-value"]),
        (BROADCAST, {"a": window("2x64xf32")}, ["operand-type"]),
        (BROADCAST.replace("tbroadcast", "tscatter"), {"a": window("2x64xf32")}, []),
        (REDUCE, {"u": "!pto.tile_buf<vec, 1x32xf32>"}, ["operand-type"]),
        (SESSION, {"w": "!pto.ptr<f32>"}, ["element-type"]),
        (SESSION.replace("7", "8"), {}, ["attribute-value"]),
        (START, dict.fromkeys("ab", window("2x64xf32")), ["view-shape"]),
    ],
)
def test_rules(op, changes, expected):
    assert codes(statement(op, **TYPES | changes)) == expected
