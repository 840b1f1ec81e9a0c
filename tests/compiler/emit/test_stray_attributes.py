import pytest

from tests.compiler.emit.cpp.harness import copy_kernel
from tests.compiler.emit.llvm.harness import kernel_ir
from tests.support import compiled


@pytest.mark.parametrize("stray", ['layout = "ND>(0); evil"', "source", "addr = 1"])
def test_they_do_not_reach_the_cpp(stray):
    sizes = "sizes = [%c8, %c64]"
    source = copy_kernel().replace(sizes, f"{sizes} {{{stray}}}")
    assert compiled(source) == compiled(copy_kernel())


@pytest.mark.parametrize("stray", ['alignment = "1 evil"', "volatile_", "ordering = 1"])
def test_they_do_not_reach_the_llvm_ir(stray):
    def ir_with(attributes):
        store = f"pto.store_scalar %v, %p[%i] {attributes} : gm<f32>, f32"
        return kernel_ir(store, "%p: gm<f32>, %i: index, %v: f32")

    assert ir_with(f"{{{stray}}}") == ir_with("")
