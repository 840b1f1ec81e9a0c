"""Kernels around one product of `%in` with itself, for tests that both check and run them."""

import numpy as np

import pto_ls
from tests.compiler.simulator.tile_kernels import numbers
from tests.pto_ls.analysis.lints.marks import lint
from tests.support import expanded, kernel

NZ = "blayout=col_major, slayout=row_major"
X = numbers(32, 32, np.float16)
SQUARE = X.astype(np.float32) @ X.astype(np.float32)
PARAMETERS = "%x: !pto.ptr<f16>, %y: !pto.ptr<f32>, %ring: !pto.ptr<f32>, %n: index"


def types(arch, left="", right="", acc=""):
    operand = NZ if arch == "a5" else "slayout=row_major"
    return f"""
!mat = !pto.tile_buf<mat, 32x32xf16, {NZ}>
!left = !pto.tile_buf<left, 32x32xf16, valid=?x?, {operand}{left}>
!right = !pto.tile_buf<right, 32x32xf16, valid=?x?, slayout=col_major{right}>
!acc = !pto.tile_buf<acc, 32x32xf32, valid=?x?, {NZ}, fractal=1024{acc}>
"""


def window(name, base, element, rows, cols, row="#0:index", col="#0:index"):
    tensor = f"!pto.tensor_view<?x?x{element}>"
    return f"""
%{name}_all = pto.make_tensor_view %{base}, shape = [#32:index, #32:index], strides = [#32:index, #1:index] : {tensor}
%{name} = pto.partition_view %{name}_all, offsets = [{row}, {col}], sizes = [{rows}, {cols}] : {tensor} -> !pto.partition_tensor_view<?x?x{element}>
"""


def store(tile, type, rows, cols, **corner):
    target = window("out", "y", "f32", rows, cols, **corner)
    return f"{target}pto.tstore ins({tile} : {type}) outs(%out : !pto.partition_tensor_view<?x?xf32>)\n"


def product(m="#32:index", k="#32:index", n="#32:index"):
    return f"""{window("in", "x", "f16", "#32:index", "#32:index")}
%mat = pto.alloc_tile : !mat
%a = pto.alloc_tile valid_row = {m} valid_col = {k} : !left
%b = pto.alloc_tile valid_row = {k} valid_col = {n} : !right
%sum = pto.alloc_tile valid_row = {m} valid_col = {n} : !acc
pto.tload ins(%in : !pto.partition_tensor_view<?x?xf16>) outs(%mat : !mat)
pto.tmov ins(%mat : !mat) outs(%a : !left)
pto.tmov ins(%mat : !mat) outs(%b : !right)
pto.tmatmul ins(%a, %b : !left, !right) outs(%sum : !acc)
"""


def function(kind, body):
    text = kernel(expanded(body), PARAMETERS, f"pto.kernel_kind = #pto.kernel_kind<{kind}>")
    return text.replace("@kernel", f"@{kind}")


def blamed(text, arch):
    """Each finding's code, with the op that it is on."""
    found = lint(text, arch)
    return [(f.code, text[f.span.start :].split("pto.")[1].split()[0].split("(")[0]) for f in found]


def result(text, arch):
    y, ring = np.zeros((32, 32), np.float32), np.zeros(4096, np.float32)
    pto_ls.run(pto_ls.parse(text, arch), "cube", X, y, ring, 16)
    return y
