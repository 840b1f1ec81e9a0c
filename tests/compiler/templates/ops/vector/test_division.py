import numpy as np
import pytest

from tests.compiler.templates.lowering import PRECISE, binary, check


@pytest.mark.parametrize("element", ["ui16", "ui32"])
@pytest.mark.parametrize("op", ["tdiv", "tfmod"])
def test_unsigned_division_uses_every_bit(op, element):
    top = 2 ** (int(element[2:]) - 1)
    values = np.array([1, 2, 3, 7, 1000, top - 1, top, top + 1, 2 * top - 2, 2 * top - 1])
    given = {"a": np.repeat(values - 1, values.size), "b": values}
    binary(op, f"1x112x{element}", given=given)
    binary(op, f"1x112x{element}", given={**given, "a": np.repeat(values, values.size)})


@pytest.mark.parametrize("element", ["i8", "ui8"])
def test_division_of_bytes(element):
    tile, given = f"2x256x{element}, valid=2x255", {"a": range(256), "b": [1, 3, 255, 128, 77]}
    op = "pto.tcolexpanddiv ins(a, b) outs(dst)"
    check(op, a=tile, b=f"1x256x{element}, valid=1x255", dst=tile, given=given)


@pytest.mark.parametrize("name", ["fmod", "rem"])
def test_a_precise_remainder_is_exact_at_any_distance(name):
    values = np.float32([3e38, -1e10, 1e8, 7, -3, 0.1, 1e-38, 3e-42, 1e-45])
    given = {"a": np.repeat(values, values.size), "b": values}
    binary(f"t{name}", "1x88xf32", PRECISE % name, given=given, rtol=1e-30)
