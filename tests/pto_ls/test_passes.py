"""Someone's own xDSL pass, through `pto-ls opt` and the Python API."""

import sys
from importlib import import_module

import pytest

import pto_ls as api
from tests.support import kernel

PLUGIN = """
from dataclasses import dataclass

from xdsl.dialects import arith, builtin
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.universe import Universe


@dataclass(frozen=True)
class Scale(ModulePass):
    name = "scale"
    by: int = 2

    def apply(self, ctx, module):
        for op in list(module.walk()):
            if isinstance(op, arith.ConstantOp):
                value = builtin.IntegerAttr(op.value.value.data * self.by, op.result.type)
                Rewriter.replace_op(op, arith.ConstantOp(value))


class Swap(ModulePass):
    name = "swap"

    def apply(self, ctx, module):
        for op in module.walk():
            if op.name == "pto.store_scalar":
                op.operands = op.operands[::-1]


class Crash(ModulePass):
    name = "crash"

    def apply(self, ctx, module):
        raise KeyError("oops")


UNIVERSE = Universe(all_passes={"scale": lambda: Scale})
"""
TEXT = kernel(
    "%c = arith.constant 7 : i32\npto.store_scalar %c, %p[%n_1] : !pto.ptr<i32>, i32",
    "%p: !pto.ptr<i32>, %n_1: index",
)


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    (tmp_path / "my_passes.py").write_text(PLUGIN)
    metadata = tmp_path / "my_passes-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: my-passes\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text("[xdsl.universe]\nmine = my_passes:UNIVERSE\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("my_passes")
    del sys.modules["my_passes"]


@pytest.mark.parametrize(
    ("pipeline", "number"),
    [
        ("scale", 14),
        ("my_passes:Scale", 14),
        ("builtin.module(cse, scale{by=3}, dce, my_passes:Scale{by=5})", 105),
    ],
)
def test_opt_runs_a_pass_by_entry_point_or_by_class(pto_ls, pipeline, number):
    done = pto_ls("opt", f"--pass-pipeline={pipeline}", stdin=TEXT)
    assert done == pto_ls("opt", stdin=TEXT.replace("constant 7", f"constant {number}"))


def test_the_api_takes_passes_and_names_and_keeps_the_names_of_values(plugin):
    program = api.transform(TEXT, plugin.Scale(3), "scale, cse")
    assert "%c = arith.constant 42 : i32" in str(program)
    assert "%p[%n_1]" in str(program)
    assert "42" in api.compile(program)
    with pytest.raises(ValueError, match="did you mean `scale`"):
        api.transform(TEXT, "scal")


def test_invalid_ir_is_reported_on_the_statement_that_it_came_from(plugin):
    with pytest.raises(api.CompileError, match="`swap` left invalid IR") as refused:
        api.transform(TEXT, plugin.Scale(), plugin.Swap())
    assert [(found.code, found.line) for found in refused.value.diagnostics] == [("pass-failed", 3)]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("my_passes:Crash", "`crash` raised KeyError: 'oops'"),
        ("my_passes:Missing", "cannot load `my_passes:Missing`"),
        ("no_such_module:Pass", "No module named"),
        ("my_passes:UNIVERSE", "is not a subclass"),
        ("scale{factor=2}", "wrong options"),
        ("scale{by=x}", "wrong options"),
        ("scale{by=2", "wrong options"),
        ("cse{by=2}", "takes no options"),
    ],
)
def test_a_bad_pass_gets_a_clear_error(pto_ls, pipeline, message):
    done = pto_ls("opt", f"--pass-pipeline={pipeline}", stdin=TEXT)
    assert done.status and not done.out
    assert message in done.err
