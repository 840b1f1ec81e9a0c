import numpy as np

from compiler.simulator.numerics.arithmetic import OPERATIONS


def test_negative_powers_of_integers_round_towards_zero():
    found = OPERATIONS["pow"](np.int32([2, 2, 1, -1, -1]), np.int32([5, -1, -3, -3, -2]))
    assert found.tolist() == [32, 0, 1, -1, 1]


def test_a_fused_multiply_add_rounds_once():
    near_one = np.float16([1 + 2**-10])
    assert OPERATIONS["fma"](near_one, near_one, -near_one * near_one) == 2.0**-20


def test_bit_operations_take_floats():
    assert OPERATIONS["xor"](np.float32([1.5]), np.float32([-0.0])) == -1.5
