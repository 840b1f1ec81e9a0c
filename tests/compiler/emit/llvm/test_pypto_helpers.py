"""The two kinds of helper module that PyPTO compiles apart from its kernels."""

import numpy as np
import pytest

import pto_ls
from tests.compiler.emit.llvm.harness import assert_assembles, calls
from tests.support import compiled, expanded

HEAD = 'module attributes {pto.target_arch = "a5", pto.backend = "vpto"} {\n'
SIMT = """
func.func @helper(%g: !pto.ptr<f32, gm>, %n: !pto.ptr<i32, gm>) attributes {pto.aiv} {
  %threads = arith.constant 32 : i32
  %one = arith.constant 1 : i32
  pto.simt_launch @body<<<%threads, %one, %one>>>(%g, %n) : (!pto.ptr<f32, gm>, !pto.ptr<i32, gm>) -> ()
  return
}
func.func @body(%g: !pto.ptr<f32, gm>, %n: !pto.ptr<i32, gm>)
    attributes {pto.simt_entry, pto.simt_max_threads = 32 : i32, pto.simt_max_regs = 32 : i32} {
  %c1 = arith.constant 1 : index
  %t = pto.get_tid_x : i32
  %i = arith.index_cast %t : i32 to index
  %x = pto.ldg %g[%i] l1cache(uncache) : !pto.ptr<f32, gm>, index -> f32
  %size = pto.absf %x : f32
  %most = pto.redux_maxf %size : f32 -> f32
  %q = pto.divf %x, %most {precisionType = #pto<div_precision precision_0ulp_ftz_false>} : f32
  %y = pto.minf %q, %size : f32
  pto.stg %y, %g[%i] : !pto.ptr<f32, gm>, index, f32
  %whole = pto.ftoi %size signed round(z) sat : f32 -> i32
  %at = pto.addptr %n, %c1 : <i32, gm>, index -> <i32, gm>
  %old = pto.atomic_add %at, %whole : !pto.ptr<i32, gm>, i32 -> i32
  %bits = pto.bitcast %size : f32 -> i32
  %top = pto.atomic_max %n, %bits unsigned : !pto.ptr<i32, gm>, i32 -> i32
  return
}}"""


def register_helper(body):
    scope = expanded(f"%q = pto.addptr %p, #64:index : <f32, ub>, index -> <f32, ub>\n{body}")
    return (
        f"{HEAD}func.func @helper(%p: !pto.ptr<f32, ub>, %n: index) attributes {{pto.aiv}} {{\n"
        f"pto.vecscope {{\n{scope}\n}}\nreturn\n}}}}"
    )


def test_a_simt_helper():
    ir = compiled(HEAD + SIMT, "a5", output="llvm", version="0.77")
    assert "\ndefine void @helper(" in ir
    assert "redux.max.f32(_)" in calls(ir)
    assert_assembles(ir)


@pytest.mark.parametrize("lowered", [False, True])
def test_the_numbers_of_a_simt_helper(lowered):
    text = compiled(HEAD + SIMT, "a5", output="vpto") if lowered else HEAD + SIMT
    source = np.linspace(-7, 5, 32, dtype=np.float32)
    values, counts, sizes = source.copy(), np.zeros(2, np.int32), abs(source)
    pto_ls.run(pto_ls.parse(text), "helper", values, counts)
    assert np.array_equal(values, np.minimum(source / np.float32(7), sizes))
    assert counts.tolist() == [np.float32(7).view(np.int32), sizes.astype(int).sum()]


V, M = "vmi.vreg<64xf32>", "vmi.mask<64xpred>"


@pytest.mark.parametrize(
    "body",
    [
        f"""%m = pto.vmi.create_mask %n : index -> {M}
        %x = pto.vmi.vload %p[%n] : ub<f32>, index -> {V}
        %a, %b = pto.vmi.vintlv %x, %x, %m {{pmode = "zero"}} : {V}, {V}, {M} -> {V}, {V}
        pto.vmi.vstore %a, %q[%n], %m {{pmode = "merge"}} : {V}, ub<f32>, index, {M}
        pto.vmi.vstore %b, %q[#512:index], #2:i16, %m : {V}, ub<f32>, index, {M}""",
        """%m = pto.pset_b32 "PAT_ALL" : mask<b32>
        %x = pto.vlds %p[#0:index] : ub<f32>, index -> vreg<64xf32>
        pto.vsts %x, %q[#0:index], %m {dist = "1PT_B32"} : vreg<64xf32>, ub<f32>, index, mask<b32>""",
    ],
)
def test_a_register_helper(body):
    ir = compiled(register_helper(body), "a5", output="llvm", version="0.77")
    assert "\ndefine void @helper(" in ir
    assert any(call.startswith(("vsts", "vsstb")) for call in calls(ir))
    assert_assembles(ir)
