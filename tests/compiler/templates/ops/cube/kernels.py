"""Builds cube kernels out of tile ops, lowers them to VPTO, and runs the result."""

import re
from math import prod

import numpy as np
import pytest

import pto_ls
from compiler.diagnostics import CompileError
from tests.compiler.simulator.tile_kernels import NZ, ZN, element, expand, numbers
from tests.support import compiled, kernel

ORDERS = {"NZ": NZ, "ZN": ZN, "ND": "blayout=row_major", "DN": "blayout=col_major"}
ORDERS |= {"ZZ": "slayout=row_major", "NN": "blayout=col_major, slayout=col_major"}


class Kernel:
    """Statements are written as for `expand`."""

    def __init__(self):
        self.types, self.parameters, self.arguments = {}, [], []
        self.definitions, self.body = [], []

    def tile(self, name, space, shape, dtype, order="NZ", options="", valid=None):
        """`valid` names the two indices that give a dynamic valid shape."""
        scalar = dtype if isinstance(dtype, str) else element(dtype)
        parts = [space, f"{shape[0]}x{shape[1]}x{scalar}", ORDERS[order], options]
        parts += ["valid=?x?"] * bool(valid) + ["fractal=1024"] * (space == "acc")
        self.types[name] = f"!pto.tile_buf<{', '.join(filter(None, parts))}>"
        extents = "valid_row = %{} valid_col = %{}".format(*valid) if valid else ""
        self.definitions.append(f"%{name} = pto.alloc_tile {extents} : {{{name}}}")

    def view(self, name, array):
        """A Fortran-ordered array gives a dn view."""
        (rows, cols), scalar = array.shape, element(array.dtype)
        is_dn = not array.flags.c_contiguous
        strides, layout = (f"%c1, %c{rows}", "dn") if is_dn else (f"%c{cols}, %c1", "nd")
        whole, sizes = f"!pto.tensor_view<{rows}x{cols}x{scalar}>", f"[%c{rows}, %c{cols}]"
        self.types[name] = whole.replace("tensor_view", "partition_tensor_view")
        self.parameters.append(f"%{name}_ptr: !pto.ptr<{scalar}>")
        self.arguments.append(array.T if is_dn else array)
        self.definitions += [
            f"%{name}_all = pto.make_tensor_view %{name}_ptr, shape = {sizes}, strides = [{strides}]"
            f" {{layout = #pto.layout<{layout}>}} : {whole}",
            f"%{name} = pto.partition_view %{name}_all, offsets = [%c0, %c0], sizes = {sizes}"
            f" : {whole} -> {{{name}}}",
        ]

    def fractals(self, name, array, layout="nz"):
        """A view of an array of boxes: for nz, columns x rows of fractals x 16 x their width."""
        shape = (1, *array.shape)
        sizes = ", ".join(f"%c{size}" for size in shape)
        strides = ", ".join(f"%c{prod(shape[axis + 1 :])}" for axis in range(5))
        whole = f"!pto.tensor_view<{'x'.join(map(str, shape))}x{element(array.dtype)}>"
        self.types[name] = whole.replace("tensor_view", "partition_tensor_view")
        self.parameters.append(f"%{name}_ptr: !pto.ptr<{element(array.dtype)}>")
        self.arguments.append(array)
        self.definitions += [
            f"%{name}_all = pto.make_tensor_view %{name}_ptr, shape = [{sizes}], "
            f"strides = [{strides}] {{layout = #pto.layout<{layout}>}} : {whole}",
            f"%{name} = pto.partition_view %{name}_all, offsets = [%c0, %c0, %c0, %c0, %c0], "
            f"sizes = [{sizes}] : {whole} -> {{{name}}}",
        ]

    def index(self, name, number):
        """An index that the compiler does not know."""
        self.parameters.append(f"%{name}: index")
        self.arguments.append(number)

    def add(self, *statements):
        self.body += statements

    def staged(self, name, array, order="NZ", shape=None):
        """`array` in the L1 tile `name`."""
        valid = f"valid={array.shape[0]}x{array.shape[1]}"
        self.view(f"{name}_gm", array)
        self.tile(name, "mat", shape or array.shape, array.dtype, order, valid)
        self.add(f"pto.tload ins(<{name}_gm>) outs(<{name}>)")

    def extract(self, source, row, col, target):
        row, col = (f"%c{at}" if isinstance(at, int) else f"%{at}" for at in (row, col))
        self.add(
            f"pto.textract ins(%{source}, {row}, {col} : {{{source}}}, index, index) outs(<{target}>)"
        )

    def insert(self, source, row, col, target):
        self.extract(source, row, col, target)
        self.body[-1] = self.body[-1].replace("textract", "tinsert")

    def operands(self, m, k, n, dtype):
        self.tile("left", "left", (m, k), dtype)
        self.tile("right", "right", (k, n), dtype, "ZN")
        self.tile("acc", "acc", (m, n), "i32" if dtype == np.int8 else "f32")

    def product(self, a, b):
        """`a @ b` in the tile `acc`."""
        self.staged("a", a)
        self.staged("b", b)
        self.operands(*a.shape, b.shape[1], a.dtype)
        self.add("pto.tmov ins(<a>) outs(<left>)", "pto.tmov ins(<b>) outs(<right>)", MULTIPLY)

    def store(self, tile, result, attributes=""):
        self.view("out", result)
        self.add(f"pto.tstore ins(<{tile}>) outs(<out>) {attributes}")
        return result

    def lowered(self):
        body = expand("\n".join([*self.definitions, *self.body]), self.types)
        text = kernel(body, ", ".join(self.parameters), "pto.kernel")
        return compiled(text, "a5", backend="vpto", output="vpto")

    def refusal(self):
        """The code and message of the one error that lowering ends with."""
        with pytest.raises(CompileError) as caught:
            self.lowered()
        (found,) = caught.value.diagnostics
        return found.code, found.message

    def run(self):
        pto_ls.run(pto_ls.parse(self.lowered(), "a5"), "kernel", *self.arguments)

    def controls(self):
        """The six fields of each load of an operand."""
        text = self.lowered()
        constants = dict(re.findall(r"(%\w+) = arith.constant (\d+)", text))
        loads = re.findall(r"pto\.load_cbuf_to_c\w+ (.*?) [{:]", text)
        return [[int(constants[name]) for name in load.split(", ")[2:8]] for load in loads]


MULTIPLY = "pto.tmatmul ins(<left right>) outs(<acc>)"


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def in_fractals(matrix):
    width = 32 // matrix.itemsize
    return matrix.reshape(len(matrix) // 16, 16, -1, width).transpose(2, 0, 1, 3).copy()


A, B = numbers(32, 32, np.float16, low=-3, high=4), numbers(32, 48, np.float16, -3, 4, seed=1)
PRODUCT = exact(A, B)
ON_FIRST_CORE = """pto.section.vector {
%core = pto.get_subblock_idx
%zero = arith.constant 0 : i64
%is_first = arith.cmpi eq, %core, %zero : i64
scf.if %is_first {"""


def multiplied():
    k = Kernel()
    k.product(A, B)
    return k
