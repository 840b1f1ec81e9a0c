import numpy as np

from tests.compiler.simulator.tile_kernels import numbers, zeros
from tests.compiler.templates.ops.cube.kernels import (
    MULTIPLY,
    ON_FIRST_CORE,
    B,
    Kernel,
    exact,
    in_fractals,
)


def test_rows_in_ub_become_an_operand():
    k, wide = Kernel(), numbers(40, 64, np.float16)
    k.view("wide_gm", wide)
    k.tile("wide", "vec", wide.shape, "f16", "ND")
    k.tile("a", "mat", (32, 32), "f16")
    k.add(ON_FIRST_CORE, "pto.tload ins(<wide_gm>) outs(<wide>)")
    k.extract("wide", 3, 16, "a")
    k.add("pto.set_intra_block <PIPE_MTE3>, 0 } }", "pto.section.cube {")
    k.staged("b", B)
    k.operands(32, 32, 48, np.float16)
    k.add("pto.wait_intra_block <PIPE_MTE1>, 0")
    k.add("pto.tmov ins(<a>) outs(<left>)", "pto.tmov ins(<b>) outs(<right>)", MULTIPLY)
    out = k.store("acc", zeros(32, 48))
    k.add("}")
    k.run()
    assert np.array_equal(out, exact(wide[3:35, 16:48], B))


def test_rows_become_fractals_inside_ub():
    k, matrix = Kernel(), numbers(32, 48, np.float16)
    k.view("rows_gm", matrix)
    k.fractals("out", out := np.zeros_like(in_fractals(matrix)))
    k.tile("rows", "vec", (32, 48), "f16", "ND")
    k.tile("boxed", "vec", (32, 48), "f16")
    k.add("pto.tload ins(<rows_gm>) outs(<rows>)", "pto.tmov ins(<rows>) outs(<boxed>)")
    k.add("pto.tstore ins(<boxed>) outs(<out>)")
    k.run()
    assert np.array_equal(out, in_fractals(matrix))


def test_fractals_are_inserted_among_others():
    k, whole, part = Kernel(), numbers(32, 64, np.float16), numbers(16, 32, np.float16, seed=1)
    for name, matrix in (("whole", whole), ("part", part)):
        k.fractals(f"{name}_gm", in_fractals(matrix))
        k.tile(name, "vec", matrix.shape, "f16")
        k.add(f"pto.tload ins(<{name}_gm>) outs(<{name}>)")
    k.insert("part", 5, 16, "whole")
    k.add("pto.tstore ins(<whole>) outs(<whole_gm>)")
    k.run()
    whole[5:21, 16:48] = part
    assert np.array_equal(k.arguments[0], in_fractals(whole))
