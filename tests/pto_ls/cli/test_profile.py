import json
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pto_ls
from pto_ls.cli.profile import main
from pto_ls.flags import UsageError
from tests.compiler.profiler.kernels import ADD, CHAIN, LOAD_A, STORE_B, flag, kernel, loop

LAUNCH = ["zeros:1024", "3", "zeros:4"]
SERIAL = kernel(loop("%n", *CHAIN, flag("MTE3", "MTE2")))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.pto").write_text(SERIAL)


def line_of(statement):
    return next(n for n, line in enumerate(SERIAL.split("\n"), 1) if line.startswith(statement))


def test_a_loop_counts_all_inside_it(capsys):
    assert main(["a.pto", *LAUNCH, "--format=json"]) == 0
    found = json.loads(capsys.readouterr().out)
    cycles = {each["line"]: each["cycles"] for each in found["lines"]}
    assert cycles[line_of(ADD)] == 3 * 56
    assert (
        cycles[line_of("scf.for")] == found["cycles"] == pto_ls.profile(SERIAL, "k", *LAUNCH).cycles
    )


def test_the_text_names_the_bound_the_roofline_and_the_stall(capsys):
    assert main(["a.pto", "n=3"]) == 0
    out, err = capsys.readouterr()
    assert err.startswith("pto-ls profile a.pto x=")
    assert "bound by MTE2" in out and "with MTE2 at its peak rate" in out and "estimates" in out
    assert f"waits for pto.tstore on line {line_of(STORE_B)} (MTE3), through flag 0" in out


def test_two_files_show_the_change(capsys):
    Path("b.pto").write_text(kernel(loop("%n", *CHAIN[:3], ADD, *CHAIN[3:], flag("MTE3", "MTE2"))))
    assert main(["a.pto", "b.pto", *LAUNCH]) == 0
    assert "change: +96 cycles" in capsys.readouterr().out
    main(["a.pto", "b.pto", *LAUNCH, "--format=json"])
    found = json.loads(capsys.readouterr().out)
    assert found["cycles"] - found["before"]["cycles"] == 96


def test_totals_by_source_line_are_inert_on_a_terminal(capsys):
    place = ' loc("k\\1B[2J.py":7:1)'
    Path("a.pto").write_text(kernel(ADD + place, ADD + place))
    main(["a.pto", *LAUNCH, "--format=json"])
    (total,) = json.loads(capsys.readouterr().out)["source_lines"]
    assert (total["line"], total["cycles"]) == (7, 112)
    main(["a.pto", *LAUNCH])
    out = capsys.readouterr().out
    assert ".py:7" in out and "\x1b" not in out


def test_the_trace_has_a_thread_of_disjoint_slices_for_each_pipe():
    main(["a.pto", *LAUNCH, "--perfetto=t.json"])
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    threads = {e["args"]["name"]: e["tid"] for e in events if e["name"] == "thread_name"}
    assert threads.keys() == {"V", "MTE2", "MTE3"}
    slices = [e for e in events if e["ph"] == "X" and e["tid"] == threads["V"]]
    assert [e["name"] for e in slices] == ["stall", "pto.tadd"] * 3
    assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in pairwise(slices))


def test_each_bar_of_the_picture_names_its_line():
    main(["a.pto", *LAUNCH, "--picture=t.svg"])
    bars = ElementTree.parse("t.svg").findall(".//*[@class='bar']")
    lines = sorted(int(bar.get("data-line")) for bar in bars)
    assert lines == sorted([*map(line_of, (LOAD_A, ADD, STORE_B))] * 3)


def test_a_kernel_with_no_work_still_has_a_report(capsys):
    Path("a.pto").write_text(kernel())
    assert main(["a.pto", *LAUNCH, "--picture=t.svg", "--perfetto=t.json"]) == 0
    assert capsys.readouterr().out.startswith("no pipe has work to do")


@pytest.mark.parametrize("outputs", [["--picture=a.pto"], ["--picture=t", "--perfetto=t"]])
def test_no_output_overwrites_the_input_or_the_other(outputs):
    with pytest.raises(UsageError):
        main(["a.pto", *LAUNCH, *outputs])
    assert Path("a.pto").read_text() == SERIAL


def test_a_second_file_with_other_parameters_is_refused(capsys):
    Path("b.pto").write_text("func.func @k(%n: index) {\n  return\n}\n")
    assert main(["a.pto", "b.pto", *LAUNCH]) == 2
    assert "b.pto" in capsys.readouterr().err


def test_the_api_refuses_a_bad_launch_with_its_own_error():
    with pytest.raises(pto_ls.CompileError, match="no parameter %m"):
        pto_ls.profile(SERIAL, named={"m": 3})
