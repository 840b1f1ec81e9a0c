"""Small kernels whose cycles can be worked out by hand."""

from compiler.chip import Space
from compiler.targets.a3 import A3

LOAD, STORE = A3.timing.links[Space.GM, Space.VEC], A3.timing.links[Space.VEC, Space.GM]
TILE = "!pto.tile_buf<vec, 16x64xf32>"
WINDOW = "!pto.partition_tensor_view<16x64xf32>"
TILE_BYTES = 4096
LOAD_A = f"pto.tload ins(%w : {WINDOW}) outs(%a : {TILE})"
ADD = f"pto.tadd ins(%a, %a : {TILE}, {TILE}) outs(%b : {TILE})"
STORE_B = f"pto.tstore ins(%b : {TILE}) outs(%w : {WINDOW})"
ADD_CYCLES, ADD_LATENCY = 32, 24


def flag(source, target):
    pipes = f"[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]"
    return f"pto.set_flag{pipes}\npto.wait_flag{pipes}"


def loop(bound, *body, counter="%i"):
    return "\n".join([f"scf.for {counter} = %c0 to {bound} step %c1 {{", *body, "}"])


def kernel(*body, arch="a3", pitch=64):
    statements = "\n".join(body)
    return f"""module attributes {{pto.target_arch = "{arch}"}} {{
func.func @k(%x: !pto.ptr<f32>, %n: index, %table: !pto.ptr<i32>) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c16 = arith.constant 16 : index
%c64 = arith.constant 64 : index
%pitch = arith.constant {pitch} : index
%a = pto.alloc_tile : {TILE}
%b = pto.alloc_tile : {TILE}
%v = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%pitch, %c1] : !pto.tensor_view<?x?xf32>
%w = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> {WINDOW}
{statements}
return
}}
}}
"""


CHAIN = (LOAD_A, flag("MTE2", "V"), ADD, flag("V", "MTE3"), STORE_B)
