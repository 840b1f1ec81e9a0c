"""The debugger, through the protocol."""

import subprocess

import numpy as np
import pytest

from tests.compiler.simulator.debugging.kernels import CALLS, KERNELS
from tests.pto_ls.cli.dap.client import COMMAND, Client
from tests.support import example


@pytest.fixture
def client():
    made = Client()
    try:
        yield made
        made.close()
    finally:
        made.process.kill()


@pytest.fixture
def add(tmp_path):
    (path := tmp_path / "加 {法}.pto").write_text(example("add"))
    return path


def test_a_session_with_no_arguments_from_a_breakpoint_to_the_end(client, add):
    client.launch(add)
    wanted = [
        {"line": 24, "condition": "%row == 16"},
        {"line": 2},
        {"line": 9, "condition": "%row =="},
    ]
    placed, outside, unread = client.ask(
        "setBreakpoints", source={"path": str(add)}, breakpoints=wanted
    )["breakpoints"]
    assert placed == {"verified": True, "line": 24}
    assert not outside["verified"] and "no statement" in outside["message"]
    assert not unread["verified"] and "ends too early" in unread["message"]
    elsewhere = client.ask(
        "setBreakpoints", source={"path": "other.pto"}, breakpoints=[{"line": 9}]
    )
    assert not elsewhere["breakpoints"][0]["verified"]

    assert client.stop_after("configurationDone") == {
        "reason": "breakpoint",
        "threadId": 1,
        "allThreadsStopped": True,
    }
    assert client.ask("threads") == {"threads": [{"id": 1, "name": "vector core 0"}]}
    frame = client.top()
    assert (frame["name"], frame["line"], frame["column"]) == ("@add (%row = 16)", 24, 7)
    assert frame["source"]["path"] == str(add)
    scopes = client.ask("scopes", frameId=frame["id"])["scopes"]
    assert [scope["name"] for scope in scopes] == ["Values", "Arguments", "Constants"]
    left = client.children(scopes[0])["%left"]
    assert (left["indexedVariables"], left["type"]) == (16, "!pto.tile_buf<vec, 16x256xf32>")
    assert list(client.children(left, filter="named")) == ["start", "valid"]
    row = client.children(left, filter="indexed", start=3, count=1)["[3]"]
    element = client.children(row, start=255, count=9)["[255]"]
    assert element["evaluateName"] == "%left[3][255]"
    hover = client.ask(
        "evaluate", expression="%a_all[19, 255]", frameId=frame["id"], context="hover"
    )
    assert hover["result"] == element["value"]

    assert client.stop_after("next", threadId=1)["reason"] == "step"
    assert "before the kernel went on" in client.refusal("scopes", frameId=frame["id"])
    client.ask("setBreakpoints", source={"path": str(add)}, breakpoints=[])
    assert client.ask("continue", threadId=1) == {"allThreadsContinued": True}
    assert client.event("exited") == {"exitCode": 0}
    client.event("terminated")
    assert client.output.startswith("pto-ls run ") and client.output.endswith("which wrote %sum\n")
    assert client.refusal("next", threadId=1) == "the run has ended"


def test_calls_for_a_client_that_counts_from_zero_and_uses_uris(client, tmp_path):
    (path := tmp_path / "two words.pto").write_text(CALLS)
    counting = {"linesStartAt1": False, "columnsStartAt1": False, "pathFormat": "uri"}
    client.launch(path.name, counting, cwd=str(tmp_path), args=[3], stopOnEntry=True)
    placed = client.ask("setBreakpoints", source={"path": path.as_uri()}, breakpoints=[{"line": 9}])
    assert placed["breakpoints"] == [{"verified": True, "line": 9}]
    assert client.stop_after("configurationDone")["reason"] == "entry"
    client.stop_after("continue", threadId=1)
    client.stop_after("stepIn", threadId=1)
    assert [client.top()[key] for key in ("name", "line", "column")] == ["@square", 1, 2]
    outer = client.ask("stackTrace", threadId=1, startFrame=1, levels=5)
    assert (outer["totalFrames"], outer["stackFrames"][0]["source"]["path"]) == (2, path.as_uri())
    assert (
        client.ask("evaluate", expression="%n", frameId=outer["stackFrames"][0]["id"])["result"]
        == "3"
    )
    client.stop_after("stepOut", threadId=1)
    assert client.top()["line"] == 10


def test_a_heat_map_of_data_from_a_file(client, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(42, dtype=np.float32))
    client.launch(KERNELS / "padded.pto", cwd=str(tmp_path), args=["x=x.npy"])
    client.ask(
        "setBreakpoints", source={"path": str(KERNELS / "padded.pto")}, breakpoints=[{"line": 21}]
    )
    client.stop_after("configurationDone")
    drawn = client.ask("pto/heatMap", expression="%tile", frameId=client.top()["id"])
    assert (drawn["extents"], drawn["corner"]) == ([12, 8], [0, 0])
    assert drawn["rows"][0]["texts"][:2] == ["nan", "0.5"]
    assert drawn["rows"][6]["standings"][-2:] == ["unwritten", "padding"]
    assert "no elements" in client.refusal("pto/heatMap", expression="%c1")


def test_a_deadlock_shows_where_every_core_waits(client):
    client.launch(KERNELS / "deadlock.pto")
    stop = client.stop_after("configurationDone")
    assert (stop["reason"], stop["description"]) == ("exception", "Paused on sync-deadlock")
    threads = client.ask("threads")["threads"]
    assert threads[2]["name"] == "vector core 1 waits for flag 0 from the cube core"
    assert [client.top(thread["id"])["line"] for thread in threads] == [5, 9, 9]
    assert "line 9: this waits for flag 0" in client.ask("exceptionInfo", threadId=1)["description"]
    client.ask("continue", threadId=1)
    assert client.event("exited") == {"exitCode": 1}


@pytest.mark.parametrize(("filters", "event"), [(["race"], "stopped"), (["nan"], "exited")])
def test_a_race_stops_unless_its_filter_is_off(client, add, filters, event):
    client.launch(add, args=["--races"])
    client.ask("setExceptionBreakpoints", filters=filters)
    client.ask("configurationDone")
    client.event(event)


def test_a_run_without_debugging_never_stops(client, add):
    client.launch(add, noDebug=True, stopOnEntry=True, args=["a=ones:16", "rows=16"])
    client.ask("setBreakpoints", source={"path": str(add)}, breakpoints=[{"line": 9}])
    client.ask("configurationDone")
    assert client.event("exited") == {"exitCode": 1}
    assert ":22:7: error: this reads bytes 0 to 16383 of %a" in client.output


def test_a_kernel_that_never_ends_is_paused_and_then_stopped(client):
    client.launch(KERNELS / "endless.pto")
    client.ask("configurationDone")
    assert "pause it first" in client.refusal("stackTrace", threadId=1)
    assert client.stop_after("pause", threadId=1)["reason"] == "pause"
    assert client.top()["name"] == "@endless"
    client.ask("continue", threadId=1)
    client.ask("disconnect")
    assert client.process.wait(timeout=60) == 0


def test_bad_requests_and_launches_are_refused_with_the_cause(client, add, tmp_path):
    (broken := tmp_path / "broken.pto").write_text("func.func @f() {\n  pto.tadd_typo\n  return\n}")
    assert client.refusal("configurationDone") == "no kernel is launched"
    assert "does not support" in client.refusal("stepBack", threadId=1)
    for arguments, cause in [
        ({"program": None}, "`program` must be given, as a string"),
        ({"program": "missing.pto"}, "missing.pto, which is no file"),
        ({"program": str(broken)}, "broken.pto:2:3: error: "),
        ({"cwd": str(add)}, "which is no folder"),
        ({"kernel": "ad"}, "did you mean `add`"),
        ({"args": "rows=16"}, "`args` must be a list"),
        ({"args": [{}]}, "strings and numbers"),
        ({"args": ["--blocks=0"]}, "not a whole number above 0"),
        ({"args": ["--help"]}, "unrecognized arguments"),
        ({"args": ["rws=3"]}, "did you mean %rows"),
        ({"args": ["a=missing.npy"]}, "cannot use `missing.npy` for %a"),
        ({"stopOnEntry": 1}, "true or false"),
    ]:
        assert cause in client.refusal("launch", **{"program": str(add)} | arguments)
    client.launch(add, stopOnEntry=True)
    client.stop_after("configurationDone")
    assert "thread 7" in client.refusal("next", threadId=7)
    assert "negative" in client.refusal("stackTrace", threadId=1, startFrame=-1)
    assert "launched already" in client.refusal("launch", program=str(add))


@pytest.mark.parametrize(
    "text", [b"hello\n\n", b"Content-Length: 1\r\n\r\n{", b"Content-Length: 2\r\n\r\n[]"]
)
def test_input_that_is_not_the_protocol_is_refused(text):
    ended = subprocess.run(COMMAND, input=text, capture_output=True)
    assert (ended.returncode, ended.stdout) == (2, b"")
    assert ended.stderr.startswith(b"pto-ls: error: the input is not the Debug Adapter Protocol")
