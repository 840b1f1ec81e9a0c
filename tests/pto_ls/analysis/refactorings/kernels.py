"""Kernels to refactor, and the judge of each result."""

import re
from pathlib import Path

import pytest

import pto_ls
from pto_ls.api.comparing import diff
from tests.support import kernel

RMS_NORM = (Path(__file__).parents[4] / "editors/vscode/test/kernels/rms_norm.pto").read_text()
TILE = "!pto.tile_buf<vec, 16x64xf32>"
VIEW = "!pto.tensor_view<?x?xf32>"


def tensor(name, pointer, rows=64, cols=512):
    return (
        f"%{name} = pto.make_tensor_view %{pointer}, shape = [%c{rows}, %c{cols}], "
        f"strides = [%c{cols}, %c1] : {VIEW}\n"
    )


def written(body, arguments=""):
    """A kernel from %x to %y, of 64x512 each. It defines the constants `%c7` and `%at7` in use."""
    body = tensor("xs", "x") + tensor("ys", "y") + body
    constants = "".join(
        f"%{kind}{n} = arith.constant {n} : {'index' if kind == 'c' else 'i64'}\n"
        for kind, n in sorted(set(re.findall(r"%(c|at)(\d+)\b", body)))
    )
    return kernel(constants + body, f"%x: !pto.ptr<f32>, %y: !pto.ptr<f32>{arguments}")


def tile(name, at=None, type=TILE):
    return f"%{name} = pto.alloc_tile {'' if at is None else f'addr = %at{at} '}: {type}\n"


def _window(name, view, row, column, type):
    shape = re.search(r"(\d+)x(\d+)", type)
    window = f"!pto.partition_tensor_view<{shape[0]}xf32>"
    return window, (
        f"%{name} = pto.partition_view %{view}, offsets = [{row}, {column}], "
        f"sizes = [%c{shape[1]}, %c{shape[2]}] : {VIEW} -> {window}\n"
    )


def load(name, column, row="%c0", type=TILE, view="xs"):
    window, cut = _window(f"{name}_in", view, row, column, type)
    return f"{cut}pto.tload ins(%{name}_in : {window}) outs(%{name} : {type})\n"


def store(name, column, row="%c0", type=TILE):
    window, cut = _window(f"{name}_out", "ys", row, column, type)
    return f"{cut}pto.tstore ins(%{name} : {type}) outs(%{name}_out : {window})\n"


def apply(op, *names, type=TILE):
    *sources, result = (f"%{name}" for name in names)
    types = ", ".join([type] * len(sources))
    return f"pto.{op} ins({', '.join(sources)} : {types}) outs({result} : {type})\n"


def loop(body, lower="%c0", upper="%c512", step="%c64", counter="%j"):
    return f"scf.for {counter} = {lower} to {upper} step {step} {{\n{body}}}\n"


def copy(name, column, op="tabs", at=None, row="%c0"):
    return (
        tile(name, at) + load(name, column, row) + apply(op, name, name) + store(name, column, row)
    )


def found(text):
    return [each.code for each in pto_ls.check(text) if each.severity != "hint"]


def assert_same(old, new, **options):
    assert new != old
    assert found(new) == []
    comparison = diff(old, new, **options)
    assert comparison.same, comparison.message


def retiled(text, name, to, **options):
    new = pto_ls.change_tile(text, name, to)
    assert_same(text, new, **options)
    return new


def refusal(text, name, to):
    with pytest.raises(pto_ls.RefactoringError) as raised:
        pto_ls.change_tile(text, name, to)
    return str(raised.value)
