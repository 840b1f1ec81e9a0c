from tests.compiler.simulator.tile_kernels import fault_of, result_of, zeros

ARRAY = """%array = pto.declare_local_array -> !pto.local_array<4xi32>
           pto.local_array_set %array[%c1], %v : !pto.local_array<4xi32>, i32
           %r = pto.local_array_get %array[%at] : !pto.local_array<4xi32> -> i32"""


def test_a_local_array_keeps_its_elements_and_its_bounds():
    assert result_of(ARRAY, "i32", "%v: i32, %at: index", 7, 1) == 7
    assert fault_of(result_of, ARRAY, "i32", "%v: i32, %at: index", 7, 4)[0] == "out-of-bounds"


def test_a_view_knows_its_extents():
    body = """%view = pto.make_tensor_view %x, shape = [%c2, %c4], strides = [%c4, %c1] : !pto.tensor_view<?x?xf32>
              %r = pto.get_tensor_view_dim %view, %axis : !pto.tensor_view<?x?xf32> -> index"""
    arguments = "index", "%x: !pto.ptr<f32>, %axis: index", zeros(2, 4)
    assert result_of(body, *arguments, 1) == 4
    assert fault_of(result_of, body, *arguments, 2)[0] == "out-of-bounds"
