import numpy as np
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import Tile, fault_of, numbers, on_tiles, zeros

X, Y = numbers(2, 8), numbers(2, 8, seed=1)
GROUP = "recv(%ping), group(%x_view, %y_view)"


def between_devices(op, own):
    x, y = X.copy(), Y.copy()
    views = {name: Tile(array, space="gm") for name, array in {"own": own, "x": x, "y": y}.items()}
    on_tiles(f"pto.comm.{op}", ping=zeros(2, 8), **views)
    return own, x, y


def collective(name, own):
    types = "{own_view}, {ping}, {x_view}, {y_view}"
    return between_devices(f"{name}(%own_view, {GROUP} : {types}) {{root = 0 : i32}}", own)


def test_collectives():
    assert_array_equal(collective("tgather", zeros(4, 8))[0], np.vstack([X, Y]))
    assert_array_equal(collective("tscatter", np.vstack([Y, X]))[1:], [Y, X])
    assert_array_equal(collective("tbroadcast", -X), [-X] * 3)


def test_a_reduction():
    op = f"""treduce(%own_view, %ping, {GROUP} : {{own_view}}, {{ping}}, {{ping}}, {{x_view}}, {{y_view}})
             {{reduceOp = #pto<reduce_op max>, root = 0 : i32}}"""
    assert_array_equal(between_devices(op, zeros(2, 8))[0], np.maximum(X, Y))


def test_a_put_may_add():
    op = """tput(%x_view, %y_view, buf(%ping) : {x_view}, {y_view}, {ping})
            {atomicType = #pto<atomic_type atomic_add>}"""
    assert_array_equal(between_devices(op, zeros(2, 8))[1], X + Y)


def test_a_wait_passes_only_once_its_signal_is_reached():
    body = """pto.comm.tnotify(<signal_view step>) {notifyOp = #pto<notify_op atomic_add>}
              pto.comm.twait(<signal_view goal>) {cmp = #pto<wait_cmp ge>}"""
    signal = Tile(np.int32([[1]]), space="gm")
    assert on_tiles(body, signal=signal, step=("i32", 2), goal=("i32", 3)) == []
    found = fault_of(on_tiles, body, signal=signal, step=("i32", 2), goal=("i32", 6))
    assert found == ("sync-deadlock", "this waits for ever for a signal that is ge 6")
