from pathlib import Path

from tests.support import example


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
