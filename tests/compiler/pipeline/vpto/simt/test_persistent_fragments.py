import numpy as np
import pytest

from tests.compiler.pipeline.vpto.lowering import lowered, names
from tests.compiler.simulator.tile_kernels import fault_of
from tests.support import run_instructions

FRAGMENT = "%fragment = llvm.alloca #2:i32 x i32 {pto.persistent} : (i32) -> !llvm.ptr"
FILL = """
    %thread = pto.get_tid_x : i32
    scf.for %k = #0:i32 to #2:i32 step #1:i32 : i32 {
      %place = llvm.getelementptr %fragment[%k] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      %value = arith.addi %thread, %k : i32
      llvm.store %value, %place : i32, !llvm.ptr
    } {pto.unroll = "full"}
"""
USE = """
    %pair = llvm.load %fragment : !llvm.ptr -> vector<2xi32>
    %first = llvm.extractelement %pair[#0:i32 : i32] : vector<2xi32>
    %second = llvm.extractelement %pair[#1:i32 : i32] : vector<2xi32>
    %i = arith.index_cast %first : i32 to index
    pto.store %second, %0[%i] : gm<i32>, i32
"""


def sections(*bodies, threads=(32, 32, 32)):
    launched = (
        f"pto.section.simt<<<{n}, 1, 1>>> {{{b}}}" for n, b in zip(threads, bodies, strict=False)
    )
    return "\n".join([FRAGMENT, *launched])


def test_a_fragment_is_carried_through_a_section_that_does_not_use_it():
    body, result = sections(FILL, " pto.syncthreads ", USE), np.zeros(32, np.int32)
    text = lowered(body, "%0: gm<i32>")
    assert "llvm.alloca" not in text
    assert "resume resume syncthreads keep keep" in names(text)
    run_instructions(body, result, lowered=True)
    assert np.array_equal(result, np.arange(1, 33))


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (sections(USE), "has not stored element 0"),
        (sections(FILL.replace('{pto.unroll = "full"}', "")), "must be constants"),
        (sections(FILL.replace("to #2", "to #3")), "within its 8 bytes"),
        (sections(FILL, USE, threads=(32, 64)), "the same threads"),
        (sections(FILL).replace("#2:i32", "#124:i32"), "need 124 slots"),
        (sections(FILL, threads=(4096,)), "4096 threads"),
        (sections(FILL.replace("to #2", "to #999999")), "unrolling makes more"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_what_registers_cannot_hold_is_refused(body, complaint):
    assert complaint in fault_of(lowered, body, "%0: gm<i32>")[1]
