import json
import shlex

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import pto_ls
from pto_ls.cli.run import main
from pto_ls.flags import UsageError
from tests.support import example

SCALE = """func.func @scale(%x: !pto.ptr<bf16>, %y: !pto.ptr<bf16>, %k: bf16, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %v = pto.load_scalar %x[%i] : !pto.ptr<bf16> -> bf16
    %w = arith.mulf %v, %k : bf16
    pto.store_scalar %w, %y[%i] : !pto.ptr<bf16>, bf16
  }
  return
}
"""
X = np.arange(4).astype(ml_dtypes.bfloat16)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scale.pto").write_text(SCALE)
    np.save("x.npy", X)
    X.tofile("x.bin")
    np.save("want.npy", np.float32([0, -2, -4, -6]))


def run(line):
    return main(["scale.pto", *line.split()])


def test_written_buffers_are_saved_as_they_came(tmp_path):
    assert run("x.bin zeros:2x2 -2 4 --out first") == 0
    assert run("first/y.npy x.bin 0.5 4 --out second") == 0
    assert [path.name for path in (tmp_path / "first").iterdir()] == ["y.npy"]
    assert np.load("first/y.npy").shape == (2, 2)
    assert list(np.fromfile("second/y.bin", X.dtype)) == [0, -1, -2, -3]
    assert (tmp_path / "x.bin").read_bytes() == X.tobytes()


def test_expectations_decide_the_status(capsys):
    assert run("x.npy zeros:4 -2 4 --expect y=want.npy") == 0
    assert run("x.npy zeros:4 -2 3 --expect 1=want.npy") == 1
    assert capsys.readouterr().out.splitlines() == [
        "%y is as expected",
        "%y is wrong: 1 of 4 elements differ; the first, [3], is 0.0 but should be -6.0",
        "nothing stored %y[3]: it is as it was before the launch",
    ]


def test_traces_counts_and_results_are_printed(capsys):
    assert run("x.npy zeros:2 3 2 --trace %w --counts") == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[1] == "%w after arith.mulf (%i = 1): 3"
    assert "2 arith.mulf" in lines
    assert lines[-2:] == ["%y =", "[0. 3.]"]


def test_a_fault_is_shown_on_its_line(capsys):
    assert run("x.npy zeros:2 1 4") == 1
    assert capsys.readouterr().err.startswith(
        "scale.pto:7:5: error: this writes bytes 4 to 5 of %y"
    )


def test_too_many_arguments_show_the_signature(capsys):
    assert run("x.npy zeros 1 2 3") == 2
    assert "@scale(%x: !pto.ptr<bf16, gm>" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("gone.npy zeros:4 1 4", "cannot use `gone.npy` for %x: No such file"),
        ("x.npy zeros:four 1 4", "write the shape as in"),
        ("x.npy zeros:4 1 4.5", "cannot use `4.5` for %n: it is no number of type index"),
        ("x.npy zeros:4 1 4 --expect k=want.npy", "%k, which is no buffer"),
        ("x.npy zeros:4 1 4 --expect want.npy", "NAME=FILE"),
        ("x.txt zeros:4 1 4", "a buffer is zeros, ones, full, random or arange, or a .npy"),
        ("x.npy zeros:99999999999x99999999999 1 4", "do not fit in memory"),
        ("x.npy zeros:2 1 2 --expect y=want.npy", "it has 4 elements, but the buffer has 2"),
        ("x=random:4:3..1", "a range goes from"),
        ("x=full", "write the value as in"),
        ("x=objects.npy", "cannot be read as a .npy file"),
        ("--why y", "NAME.INDEX."),
        ("--why y[1,1]", "does not take 2 indices"),
        ("objects.npy zeros:4 1 4", "cannot be read as a .npy file"),
        ("x.npy zeros:4 1 4 --out x.bin", "cannot use `x.bin` for --out"),
    ],
)
def test_bad_usage_names_its_cause(line, problem):
    np.save("objects.npy", np.array([{}]))
    with pytest.raises(UsageError, match=problem):
        run(line)


def test_a_kernel_with_flags_is_checked_for_a_wait_with_no_set(tmp_path, capsys):
    wait = "pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]\n  return"
    (tmp_path / "scale.pto").write_text(SCALE.replace("return", wait))
    assert run("x.bin zeros:4 2 4 --no-races") == 0
    assert run("x.bin zeros:4 2 4") == 1
    assert "[sync-deadlock]" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--enable-insert-sync", "--enable-inject-barrier-all-sync"])
def test_the_compiler_may_order_the_pipes_first(flag, tmp_path, capsys):
    (tmp_path / "add.pto").write_text(example("add"))
    np.save("a.npy", np.ones((32, 256), np.float32))
    np.save("sum.npy", np.full((32, 256), 2, np.float32))
    words = ["add.pto", "a.npy", "a.npy", "zeros:32x256", "32", "--expect", "2=sum.npy", "--strict"]
    assert main([*words, flag]) == 0
    assert main([*words, "--races"]) == 1
    assert "[sync-race]" in capsys.readouterr().err


def test_a_named_release_has_its_rules(capsys):
    assert run("x.bin zeros:4 2 4 --ptoas-version=0.60") == 0
    assert run("x.bin zeros:4 2 4 --ptoas-version=0.64") == 1
    assert "[wrong-version]" in capsys.readouterr().err


def test_an_input_is_never_overwritten(tmp_path):
    X.tofile("y.bin")
    with pytest.raises(UsageError, match=r"would overwrite the input y\.bin"):
        run("x.bin y.bin 2 4 --out .")
    assert (tmp_path / "y.bin").read_bytes() == X.tobytes()


def test_every_expectation_of_one_buffer_counts():
    assert run("x.npy zeros:4 -2 4 --expect y=x.npy --expect y=want.npy") == 1


def test_an_array_is_read_by_its_indices_however_the_file_stores_it():
    np.save("odd.npy", np.asfortranarray(X.view(np.uint16).reshape(2, 2).astype(">u2")))
    assert run("odd.npy zeros:4 -2 4 --expect y=want.npy") == 0


@pytest.mark.parametrize("option", ["--rtol=-1", "--atol=nan", "--blocks=0"])
def test_numbers_out_of_range_are_bad_usage(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(f"x.npy zeros:4 1 4 {option}")
    assert "is not a" in capsys.readouterr().err


def test_the_choice_is_printed_as_a_command_that_repeats_it(capsys):
    assert run("k=-1e-2 --seed 3") == 0
    first = capsys.readouterr()
    command = first.err.splitlines()[0]
    assert command == "pto-ls run scale.pto x=random:2 y=zeros:2 k=-1e-2 n=2 --blocks=1 --seed=3"
    assert main(shlex.split(command)[2:]) == 0
    assert capsys.readouterr().out == first.out


@pytest.mark.parametrize(
    ("line", "problem"), [("z=ones", "no parameter %z"), ("ones x=ones", "%x is given twice")]
)
def test_a_wrong_name_is_refused(line, problem, capsys):
    assert run(line) == 2
    assert problem in capsys.readouterr().err


@pytest.mark.parametrize(
    "word", ["wide.npy", "w.npz", "w.npz:x", "w.safetensors", "w.safetensors:wide", "arange:4"]
)
def test_entries_are_read_and_f32_is_rounded(word):
    wide = np.float32([0, 1.001, 2, 3])
    np.save("wide.npy", wide)
    np.savez("w.npz", other=wide * 2, x=wide)
    save_file({"x": X, "wide": wide}, "w.safetensors")
    assert run(f"x={word} k=-2 n=4 --expect y=want.npy --rtol=0") == 0


def test_an_fp8_entry_is_read(tmp_path):
    (tmp_path / "scale.pto").write_text("func.func @k(%x: !pto.ptr<f8E4M3FN>) { return }")
    save_file({"w": np.float32([0, -2, -4, -6]).astype(ml_dtypes.float8_e4m3fn)}, "w.safetensors")
    assert run("w.safetensors --expect x=want.npy") == 0


@pytest.mark.parametrize("suffix", ["npz", "safetensors", "pt"])
def test_a_broken_archive_is_bad_usage(suffix, tmp_path):
    (tmp_path / f"w.{suffix}").write_bytes(b"nothing of the kind")
    with pytest.raises(UsageError, match=f"cannot use `w.{suffix}` for %x"):
        run(f"w.{suffix}")


def test_a_missing_entry_lists_the_others():
    np.savez("w.npz", first=X, second=X)
    with pytest.raises(UsageError, match="it has `first` and `second`"):
        run("w.npz")


def test_f32_arrays_from_python_are_rounded_and_get_the_results():
    y = np.float32([9, 9, 1.001])
    pto_ls.run(SCALE, "scale", np.float32([1.001, 2]), y, 2.0, 2)
    assert list(y) == [2, 4, np.float32(1.001)]


def test_a_failed_expectation_explains_its_first_wrong_element(capsys):
    assert run("x.npy zeros:4 2 4 --expect y=want.npy") == 1
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[1:]] == [
        "%y[1] comes from:",
        "(%i = 1)",
        "line 7 pto.store_scalar %y[1] = 2.0 <- %w = 2.0",
        "line 6 arith.mulf %w = 2.0 <- %v = 1.0, %k = 2.0",
        "line 5 pto.load_scalar %v = 1.0 <- %x[1] = 1.0",
    ]


def test_json_has_what_was_written_and_found(capsys):
    assert run("k=inf --format=json --trace w") == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["written"], report["findings"][0]["code"]) == (["%y"], "non-finite")
    assert run("x.npy zeros:2 1 4 --format=json") == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["written"], report["findings"][0]["line"]) == ([], 7)
