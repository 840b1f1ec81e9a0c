import numpy as np

import pto_ls
from tests.compiler.simulator.tile_kernels import DOUBLING, fault_of, zeros

PROGRAM = pto_ls.parse(DOUBLING, "a5")


def test_a_misspelt_kernel_or_value():
    assert fault_of(pto_ls.run, PROGRAM, "kernal")[1].endswith("did you mean `kernel`?")
    found = fault_of(pto_ls.run, PROGRAM, "kernel", zeros(1, 8), 1, trace=["%tyle"])
    assert found[1].endswith("did you mean `%tile`?")


def test_tracing_prints_each_write(capsys):
    pto_ls.run(PROGRAM, "kernel", np.ones(8, np.float32), 1, trace=["%tile"])
    assert capsys.readouterr().out.splitlines() == [
        "%tile after pto.tload (%row = 0): [[1. 1. 1. 1. 1. 1. 1. 1.]]",
        "%tile after pto.tadd (%row = 0): [[2. 2. 2. 2. 2. 2. 2. 2.]]",
    ]


def test_a_loop_s_index_is_traced(capsys):
    pto_ls.run(PROGRAM, "kernel", zeros(2, 8), 2, trace=["row"])
    assert capsys.readouterr().out.splitlines()[1] == "%row in scf.for (%row = 1): 1"


def test_tracing_a_view_that_is_larger_than_its_buffer_is_no_fault(capsys):
    program = pto_ls.parse(DOUBLING.replace("shape = [%n, %c8]", "shape = [%c8, %c8]"), "a5")
    assert pto_ls.run(program, "kernel", zeros(1, 8), 1, trace=["all"]) == []
    assert "cannot be shown, as this reads bytes 0 to 255 of %x" in capsys.readouterr().out


def test_a_numbered_value_is_traced(capsys):
    pto_ls.run(DOUBLING.replace("%tile", "%7"), "kernel", np.ones(8, np.float32), 1, trace=["%7"])
    assert capsys.readouterr().out.startswith("%7 after pto.tload (%row = 0): [[1. 1.")


def test_a_tile_is_traced_when_another_at_its_address_is_written(capsys):
    tile = "!pto.tile_buf<vec, 1x8xf32>"
    text = f"""func.func @kernel(%v: f32) {{
      %c0 = arith.constant 0 : i64
      %c32 = arith.constant 32 : i64
      %read = pto.alloc_tile addr = %c0 : {tile}
      %filled = pto.alloc_tile addr = %c0 : {tile}
      %other = pto.alloc_tile addr = %c32 : {tile}
      pto.texpands ins(%v : f32) outs(%filled : {tile})
      pto.tneg ins(%read : {tile}) outs(%other : {tile})
      pto.tneg ins(%other : {tile}) outs(%filled : {tile})
      return
    }}"""
    pto_ls.run(text, "kernel", 2.0, trace=["read"])
    assert capsys.readouterr().out.splitlines()[1:] == [
        "%read after pto.texpands to %filled: [[2. 2. 2. 2. 2. 2. 2. 2.]]"
    ]
