import re
import threading
from pathlib import Path

import numpy as np
import pytest

import pto_ls
from compiler.simulator.debugging.debugger import Hazard, Motion
from compiler.simulator.debugging.variables import InspectionError
from tests.compiler.pipeline.sync.kernels import flag, load, negate, program, store
from tests.compiler.simulator.debugging.kernels import CALLS, KERNELS, line_of, scope
from tests.compiler.simulator.ops.tile.test_queues import (
    SENDS_MULTIPLES,
    SQUARED,
    STORES_HALVES,
    X,
    pair,
)
from tests.compiler.simulator.tile_kernels import DOUBLING
from tests.support import example


def flagged(*lines):
    text = program(*lines)
    arguments = *np.zeros((2, 128, 64), np.float32), 0, 0, 0, 0
    return text, pto_ls.debug(pto_ls.parse(text, "a5"), "kernel", *arguments)


def test_stepping_over_into_and_out():
    with pto_ls.debug(CALLS, "sum", 3) as session:
        assert [session.step_over().line for _ in range(7)] == [6, 7, 9, 10, 11, 13, 10]
        assert session.step_into().line == 2
        assert [(frame.name, frame.line) for frame in session.stack()] == [
            ("@square", 2),
            ("@sum (%i = 1)", 10),
        ]
        assert session.step_out().line == 11
        assert session.evaluate("%7").number == 1
        assert session.step_out().reason == "end"
        assert session.result().results == [5]


def test_a_breakpoint_moves_to_a_statement_of_its_function():
    with pto_ls.debug(CALLS, "sum", 3) as session:
        assert [session.break_at(line).line for line in (5, 8, 12, 14)] == [6, 9, 11, 15]
        with pytest.raises(InspectionError, match="no statement"):
            session.break_at(4)
        assert [session.resume().line for _ in range(7)] == [6, 9, 11, 11, 11, 15, None]


def test_a_breakpoint_inside_a_call_ends_a_step_over_it():
    with pto_ls.debug(CALLS, "sum", 3) as session:
        session.break_at(10)
        session.resume()
        session.break_at(3)
        assert (session.step_over().reason, session.stop.line) == ("breakpoint", 3)


def test_a_condition_chooses_the_trip_and_one_without_a_value_stops():
    with pto_ls.debug(CALLS, "sum", 9) as session:
        session.break_at(11, "%7 > 10 && %i % 2 == 1")
        session.resume()
        assert session.evaluate("%i").number == 5
        session.break_at(11, "%next == 0")
        assert "%next has no value on line 11" in session.resume().message


def test_only_values_in_scope_show():
    with pto_ls.debug(CALLS, "sum", 2) as session:
        session.break_at(10, "%i == 1")
        session.break_at(15)
        session.resume()
        assert list(scope(session, "Values")) == ["%so_far", "%i"]
        session.resume()
        assert list(scope(session, "Values")) == ["%total"]
        assert list(scope(session, "Arguments")) == ["%n"]


def test_a_statement_that_becomes_several_ops_is_one_step():
    text = """func.func @f(%a: i32) -> i32 {
      %0 = pto.negi %a : i32
      %1 = pto.floordiv %0, %a signed : i32
      return %1 : i32
    }"""
    with pto_ls.debug(text, "f", 3) as session:
        assert [session.step_into().line for _ in range(3)] == [2, 3, 4]
        assert [session.evaluate(name).number for name in ("%0", "%1")] == [-3, -1]


@pytest.mark.parametrize("sync", ["manual", "insert"])
def test_stepping_and_looking_change_nothing(sync):
    a, b = np.random.default_rng(0).random((2, 32, 256), np.float32)
    total = np.zeros_like(a)
    with pto_ls.debug(example("add"), "add", a, b, total, 32, sync=sync) as session:
        while session.step_into().reason == "step":
            assert session.stack()[0].scopes()
        assert session.result() == []
    assert (total == a + b).all()


def test_a_bad_access_stops_where_it_can_still_be_looked_at():
    with pto_ls.debug(DOUBLING, "kernel", np.ones(20, np.float32), 3) as session:
        stop = session.resume()
        assert (stop.reason, stop.finding.code) == ("fault", "out-of-bounds")
        assert stop.line == line_of(DOUBLING, "pto.tload")
        assert session.evaluate("%view").text == "[1x8] 1, 4 out of bounds"
        assert session.resume().reason == "end"
        with pytest.raises(pto_ls.CompileError, match="out-of-bounds"):
            session.result()


def test_a_bad_launch_raises_at_once():
    with pytest.raises(pto_ls.CompileError, match="needs an array"):
        pto_ls.debug(DOUBLING, "kernel", 1, 3)


RACING = (
    load("%t0"),
    flag("set", "MTE2", "V"),
    flag("wait", "MTE2", "V"),
    negate("%t0", "%t1"),
    store("%t1"),
)


def test_a_race_between_pipes_stops_when_it_happens():
    text, session = flagged(*RACING, negate("%t0", "%t2"))
    with session:
        stop = session.resume()
        assert (stop.reason, stop.finding.code) == ("warning", "sync-race")
        assert stop.line == line_of(text, "pto.tstore")
        assert session.evaluate("%t2").array().count() == 0
        assert session.resume().reason == "end"
        assert [found.code for found in session.result()] == ["sync-race"]


def test_a_kind_of_warning_can_be_passed_over():
    with flagged(*RACING)[1] as session:
        session.stops_at.remove(Hazard.RACE)
        assert session.resume().reason == "end"


def test_a_race_between_blocks_stops_in_the_later_block():
    with pto_ls.debug(DOUBLING, "kernel", np.ones(8, np.float32), 1, blocks=3) as session:
        assert len(session.threads) == 3
        stop = session.resume()
        assert (stop.finding.code, stop.thread.name) == ("block-race", "block 1, vector core 0")
        assert stop.line == line_of(DOUBLING, "pto.tload")


def test_a_flag_shows_while_it_is_set():
    text, session = flagged(*RACING)
    with session:
        session.break_at(line_of(text, "wait_flag"))
        session.resume()
        ((name, shown),) = scope(session, "Flags").items()
        assert (name, shown.text) == (
            "flag 0 from PIPE_MTE2 to PIPE_V",
            f"since line {line_of(text, 'set_flag')}",
        )
        session.step_over()
        assert "Flags" not in dict(session.stack()[0].scopes())


def test_a_flag_that_is_never_set_stops_at_its_wait():
    text, session = flagged(flag("wait", "MTE2", "V"), load("%t0"))
    with session:
        stop = session.resume()
        assert (stop.reason, stop.finding.code) == ("fault", "sync-deadlock")
        assert stop.line == session.stack()[0].line == line_of(text, "wait_flag")
        assert session.resume().reason == "end"


def test_a_deadlock_shows_where_every_core_waits():
    with pto_ls.debug(KERNELS / "deadlock.pto", "deadlock") as session:
        assert session.resume().finding.code == "sync-deadlock"
        assert [(t.name, t.waits_for, session.stack(t)[0].line) for t in session.threads] == [
            ("cube core", "flag 1 from the vector core", 5),
            ("vector core 0", "flag 0 from the cube core", 9),
            ("vector core 1", "flag 0 from the cube core", 9),
        ]


def test_a_flag_from_another_core_shows_until_it_is_waited_for():
    text = (KERNELS / "deadlock.pto").read_text().replace("pto.sync.wait <PIPE_MTE2>, 1", "")
    with pto_ls.debug(text, "deadlock") as session:
        session.break_at(9)
        session.resume()
        assert scope(session, "Flags")["flag 0 from the cube core of block 0"].number == 1


def test_the_slots_of_a_queue_show_and_a_step_follows_its_core():
    both = pair(SENDS_MULTIPLES, STORES_HALVES, 1, "vec")
    text = both.document.text
    with pto_ls.debug(both, "on_cube", X, np.zeros((160, 32), np.float32), 160) as session:
        session.break_at(line_of(text, "tpop"), "subblock == 1 && %i == 32")
        vector = session.resume().thread
        (queue,) = scope(session, "Queues").values()
        assert (queue.name, queue.text) == (
            "queue 0 from cube to vector",
            "1 of 2 slots wait to be popped",
        )
        assert queue.members[0].name == "slot 1"
        assert (queue.members[0].array() == 2 * SQUARED).all()
        cube = session.threads[0]
        assert [slot.name for slot in [*scope(session, "Queues", cube).values()][1].members] == [
            "slot 1"
        ]
        stop = session.step_over(cube)
        assert stop.thread is cube is not vector
        assert stop.line == line_of(text, "tmatmul.acc")


def test_a_step_keeps_to_one_simt_thread():
    text = """module attributes {pto.target_arch = "a5", pto.backend = "vpto"} {
      func.func @f() attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
        pto.section.simt<<<4, 1, 1>>> {
          %id = pto.get_tid_x : i32
          pto.syncthreads
          %twice = arith.addi %id, %id : i32
        }
        return
      }
    }"""
    with pto_ls.debug(text, "f") as session:
        session.break_at(5, "%id == 2")
        session.resume()
        assert session.step_over().line == 6
        assert session.stack()[0].name == "@f (thread 2)"
        assert session.step_over().line == 8


def test_a_kernel_that_never_ends_is_paused_and_closed():
    before = threading.active_count()
    with pto_ls.debug(KERNELS / "endless.pto", "endless") as session:
        session.start(Motion.CONTINUE)
        with pytest.raises(InspectionError, match="pause it first"):
            session.evaluate("1")
        session.pause()
        assert session.wait().reason == "pause"
        session.start(Motion.CONTINUE)
    assert threading.active_count() == before


def test_the_example_in_the_manual(monkeypatch):
    monkeypatch.chdir(KERNELS.parents[3])
    (block,) = re.findall(
        r"```python\n(.*?)```", Path("docs/debugging.md").read_text("utf-8"), re.S
    )
    exec(block, {})


def test_a_nan_stops_where_it_is_stored_and_names_the_op_that_made_it():
    text = DOUBLING.replace("pto.tadd", "pto.tdiv")
    x = np.ones((3, 8), np.float32)
    x[1, 5] = 0
    with pto_ls.debug(text, "kernel", x, 3) as session:
        stop = session.resume()
        assert (stop.finding.code, stop.line) == ("non-finite", line_of(text, "pto.tstore"))
        assert stop.message.startswith(f"line {line_of(text, 'pto.tdiv')}: this makes a NaN")
        assert session.evaluate("%row == 1 && isnan(%tile[0, 5])").number
        assert session.resume().reason == "end"
        assert [found.code for found in session.result()] == ["non-finite"]


def test_a_function_of_another_file_is_one_step(tmp_path):
    square, rest = CALLS.split("func.func @sum")
    (tmp_path / "square.pto").write_text(square.replace("private ", ""))
    (path := tmp_path / "sum.pto").write_text(
        f"func.func private @square(index) -> index\n\n\n\nfunc.func @sum{rest}"
    )
    with pto_ls.debug(path, "sum", 3) as session:
        session.break_at(10, "%i == 2")
        session.resume()
        assert session.step_into().line == 11
        assert session.evaluate("%7").number == 4
