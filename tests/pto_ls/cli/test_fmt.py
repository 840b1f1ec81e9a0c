from pathlib import Path


def test_fmt(pto_ls):
    Path("a.pto").write_text("module {\nfunc.func private @f()}")
    Path("b.pto").write_text("module {\nfunc.func @f() {")
    assert pto_ls("fmt", "--check", "a.pto")[:2] == (1, "a.pto\n")
    assert pto_ls("fmt").status == 1
    assert Path("a.pto").read_text() == "module {\n  func.func private @f()\n}\n"
    assert Path("b.pto").read_text() == "module {\nfunc.func @f() {"
