import subprocess
from pathlib import Path

import pytest

from pto_ls.flags import UsageError, parse_flags
from tests.support import example, kernel


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        ("-pto-arch a5 --pto-level=level3", {"arch": "a5", "level": "level3"}),
        ("--enable-insert-sync=1 --emit-vpto=false", {"sync": "insert"}),
        ("-enable-insert-sync=False", {"sync": "manual"}),
        ("--mlir-print-ir-after=a,b --mlir-print-ir-after c", {"print_after": ("a", "b", "c")}),
    ],
)
def test_flags_are_read_in_all_their_spellings(words, settings):
    assert parse_flags(words.split()).settings == settings


def test_two_sync_modes_exclude_each_other():
    with pytest.raises(UsageError, match="exclude each other"):
        parse_flags(["--enable-insert-sync", "--enable-inject-barrier-all-sync"])


def test_a_tuning_flag_is_noted_in_one_line(pto_ls):
    done = pto_ls(
        "compile", "--enable-op-fusion", "--plan-memory-impl=legacy", "-", stdin=example("add")
    )
    assert (done.status, done.err) == (
        0,
        "pto-ls: note: --enable-op-fusion is not implemented; compiling without it\n",
    )
    assert "AICORE void add(" in done.out


def test_a_failed_compile_leaves_the_output_alone(pto_ls):
    Path("out.cpp").write_text("earlier")
    done = pto_ls("compile", "-", "-o", "out.cpp", stdin=example("mistakes/widening"))
    assert (done.status, Path("out.cpp").read_text()) == (1, "earlier")
    assert done.err.startswith("<stdin>:13:5: error: this cast widens")


def test_opt_runs_passes_and_dumps_between_them(pto_ls):
    done = pto_ls(
        "opt",
        "-canonicalize",
        "--mlir-print-ir-before=canonicalize",
        "--mlir-print-op-generic",
        stdin=kernel("%a = arith.constant 1 : i8"),
    )
    assert (
        '"arith.constant"' in done.err,
        "constant" in done.out,
        '"func.return"' in done.out,
    ) == (True, False, True)


def test_the_shim_is_a_ptoas(pto_ls):
    assert pto_ls("shim", "my $tools").status == 0
    Path("a.pto").write_text(example("softmax"))
    command = [
        "my $tools/ptoas",
        "a.pto",
        "-o",
        "a.cpp",
        "--enable-insert-sync",
        "--pto-level=level3",
        "--pto-arch",
        "a3",
    ]
    subprocess.run(command, check=True)
    assert '#include "pto/pto-inst.hpp"' in Path("a.cpp").read_text()
    assert subprocess.check_output([command[0], "--version"], text=True).startswith(
        "ptoas 0.60 (pto-ls "
    )
    Path("ptoas").write_text("the real one")
    assert (pto_ls("shim", ".").status, Path("ptoas").read_text()) == (2, "the real one")


def test_fmt(pto_ls):
    Path("a.pto").write_text("module {\nfunc.func private @f()}")
    Path("b.pto").write_text("module {\nfunc.func @f() {")
    assert pto_ls("fmt", "--check", "a.pto")[:2] == (1, "a.pto\n")
    assert pto_ls("fmt").status == 1
    assert Path("a.pto").read_text() == "module {\n  func.func private @f()\n}\n"
    assert Path("b.pto").read_text() == "module {\nfunc.func @f() {"


def test_explain_and_unknown_commands(pto_ls):
    assert "```pto" in pto_ls("explain", "view-widening").out
    assert "did you mean `view-widening`" in pto_ls("explain", "view-widning").err
    assert "did you mean `compile`" in pto_ls("compil").err
