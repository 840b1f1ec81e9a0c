import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import fault_of, result_of


def test_a_subview_of_a_memref():
    body = """%part = memref.subview %m[1, 2] [2, 2] [1, 1] : memref<4x4xf32> to memref<2x2xf32, strided<[4, 1], offset: 6>>
              %r = memref.load %part[%c1, %c1] : memref<2x2xf32, strided<[4, 1], offset: 6>>"""
    assert result_of(body, "f32", "%m: memref<4x4xf32>", np.arange(16, dtype=np.float32)) == 11


def test_a_subview_drops_the_axis_that_is_constantly_one():
    row = "memref<?xf32, strided<[4], offset: 2>>"
    body = f"""%part = memref.subview %m[0, 2] [%c1, 1] [1, 1] : memref<4x4xf32> to {row}
               %whole = memref.reinterpret_cast %part to offset: [1], sizes: [4], strides: [2] : {row} to memref<4xf32, strided<[2], offset: 1>>
               %r = memref.load %whole[%c3] : memref<4xf32, strided<[2], offset: 1>>"""
    assert result_of(body, "f32", "%m: memref<4x4xf32>", np.arange(16, dtype=np.float32)) == 7


ALLOCATING = """%m = memref.alloc(%n) : memref<?xindex>
                memref.store %c7, %m[%c2] : memref<?xindex>
                %r = memref.load %m[%c2] : memref<?xindex>"""


def test_allocated_memory_keeps_what_is_stored():
    assert result_of(ALLOCATING, "index", "%n: index", 3) == 7


@pytest.mark.parametrize(
    ("size", "code"), [(2, "out-of-bounds"), (-1, "invalid-value"), (2**58, "invalid-value")]
)
def test_sizes_that_do_not_do(size, code):
    assert fault_of(result_of, ALLOCATING, "index", "%n: index", size)[0] == code


def test_a_vector_goes_through_the_stack():
    body = """%one = arith.constant 1 : i32
        %empty = llvm.mlir.undef : vector<2xi32>
        %pair = llvm.insertelement %v, %empty[%one : i32] : vector<2xi32>
        %stack = llvm.alloca %one x vector<2xi32> : (i32) -> !llvm.ptr
        llvm.store %pair, %stack : vector<2xi32>, !llvm.ptr
        %second = llvm.getelementptr %stack[%one] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        %loaded = llvm.load %second : !llvm.ptr -> i32
        %picked = llvm.extractelement %pair[%one : i32] : vector<2xi32>
        %r = arith.addi %loaded, %picked : i32"""
    assert result_of(body, "i32", "%v: i32", 21) == 42
