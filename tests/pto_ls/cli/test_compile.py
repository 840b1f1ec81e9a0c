from pathlib import Path

import pytest

from tests.support import example


def test_a_tuning_flag_is_noted_in_one_line(pto_ls):
    done = pto_ls(
        "compile",
        "--enable-insert-sync",
        "--enable-shape-inference",
        "--plan-memory-impl=legacy",
        "-",
        stdin=example("add"),
    )
    assert (done.status, done.err) == (
        0,
        "pto-ls: note: --enable-shape-inference is not implemented; compiling without it\n",
    )
    assert "AICORE void add(" in done.out


def test_a_failed_compile_leaves_the_output_alone(pto_ls):
    Path("out.cpp").write_text("earlier")
    done = pto_ls("compile", "-", "-o", "out.cpp", stdin=example("mistakes/widening"))
    assert (done.status, Path("out.cpp").read_text()) == (1, "earlier")
    assert done.err.startswith("<stdin>:13:5: error: this cast widens")


@pytest.mark.parametrize("words", ["a.pto b.pto", "-o", "--no-such-flag", "--pto-arch=a4"])
def test_bad_usage_exits_with_1_as_ptoas_does(pto_ls, words):
    done = pto_ls("compile", *words.split())
    assert done.status == 1
    assert done.err.startswith("pto-ls: error: ")


def test_a_dump_of_a_pass_that_never_runs_is_noted(pto_ls):
    done = pto_ls(
        "compile", "--enable-insert-sync", "--mlir-print-ir-after=nothing", stdin=example("add")
    )
    assert (done.status, done.err) == (0, "pto-ls: note: no pass `nothing` has run\n")


def test_the_warnings_of_check_are_printed_and_can_be_silenced(pto_ls):
    done = pto_ls("compile", stdin=example("add"))
    assert (done.status, done.err.count("[sync-missing]")) == (0, 1)
    line = int(done.err.split(":")[1])
    lines = example("add").split("\n")
    lines[line - 1] += " // pto-ls: ignore[sync-missing]"
    assert pto_ls("compile", stdin="\n".join(lines)).err == ""
