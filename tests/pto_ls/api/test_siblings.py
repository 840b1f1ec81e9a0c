import pytest

import pto_ls

KERNEL = """func.func private @mark(!pto.ptr<i32>, index)
func.func private @value() -> i32 {
  %v = arith.constant 1 : i32
  return %v : i32
}
func.func @kernel(%out: !pto.ptr<i32>) {
  %c5 = arith.constant 5 : index
  %v = func.call @value() : () -> i32
  func.call @mark(%out, %c5) : (!pto.ptr<i32>, index) -> ()
  return
}
"""
HELPER = """func.func @mark(%out: !pto.ptr<i32>, %at: index) {
  %v = func.call @value() : () -> i32
  pto.store_scalar %v, %out[%at] : !pto.ptr<i32>, i32
  return
}
func.func private @value() -> i32 {
  %v = arith.constant 7 : i32
  return %v : i32
}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "kernel.pto").write_text(KERNEL)
    (tmp_path / "helper.pto").write_text(HELPER)
    (tmp_path / "binary.pto").write_bytes(b"\xff@mark")
    return tmp_path / "kernel.pto"


def test_a_helper_runs_with_the_functions_of_its_own_file(path):
    assert list(pto_ls.run(path).arguments["out"]) == [0, 0, 0, 0, 0, 7]


def test_a_fault_in_a_helper_names_its_file(path):
    with pytest.raises(pto_ls.CompileError, match=r"line 1, .*\(helper.pto, line 3\)"):
        pto_ls.run(path, None, "zeros:2")


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("again.pto", HELPER, "is in both again.pto and helper.pto"),
        ("helper.pto", HELPER.replace("%at: index", "%at: index, %n: i8"), "is declared as"),
        ("helper.pto", HELPER.replace("[%at]", "[%gone]"), "whose line 3 is wrong"),
    ],
)
def test_a_helper_that_does_not_fit_is_refused(path, name, text, problem):
    path.with_name(name).write_text(text)
    with pytest.raises(pto_ls.CompileError, match=problem):
        pto_ls.run(path)
