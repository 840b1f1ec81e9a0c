import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from compiler.dialect.types import F16, F32, I32, I64, scalar
from compiler.simulator.numerics.conversions import Rounding, convert
from compiler.simulator.numerics.elements import dtype_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
RANDOM = np.random.default_rng(0)
VALUES = np.ldexp(RANDOM.uniform(-1, 1, 4000), RANDOM.integers(-28, 20, 4000)).astype(np.float32)


@pytest.mark.parametrize("name", ["f16", "bf16", "f8E4M3FN", "f8E5M2"])
def test_rounding_to_even_agrees_with_numpy(name):
    found = convert(VALUES.astype(np.float64), scalar("f64"), scalar(name))
    assert_array_equal(found.astype("f4"), VALUES.astype(dtype_of(scalar(name))).astype("f4"))


def test_directed_roundings_give_the_two_neighbours():
    low, high, inner, odd = (convert(VALUES, F32, F16, Rounding(letter)) for letter in "FCZO")
    is_exact = low == VALUES
    assert (low <= VALUES).all()
    assert_array_equal(high, np.where(is_exact, low, np.nextafter(low, np.float16("inf"))))
    assert_array_equal(inner, np.where(VALUES > 0, low, high))
    assert ((odd == low) | (odd == high)).all()
    assert (is_exact | (odd.view(np.uint16) % 2 == 1)).all()


def test_saturation():
    values = np.float32([1e30, -1e30, np.nan])
    assert list(convert(values, F32, I32, saturate=True)) == [2**31 - 1, -(2**31), 0]
    assert list(convert(values, F32, I64, saturate=True)) == [2**63 - 1, -(2**63), 0]
    assert list(convert(values, F32, scalar("f8E4M3FN"), saturate=True)) == [448, -448, 0]
    assert list(convert(np.int32([300, -1]), I32, scalar("ui8"), saturate=True)) == [255, 0]
    assert list(convert(np.int32([300, -1]), I32, scalar("ui8"))) == [44, 255]


@pytest.mark.parametrize("name", ["!pto.hif8", "!pto.f4E2M1x2", "!pto.f4E1M2x2"])
def test_every_code_survives_a_round_trip(name):
    codes = np.arange(256, dtype=np.uint8)
    assert_array_equal(convert(convert(codes, scalar(name), F32), F32, scalar(name)), codes)


def test_known_hif8_codes():
    found = convert(np.uint8([0x01, 0x08, 0x10, 0x18, 0x6E, 0x6F, 0x88]), scalar("!pto.hif8"), F32)
    assert list(found) == [2.0**-22, 1, 2, 0.5, 32768, np.inf, -1]


def test_pairs_round_as_e2m1_does():
    values, pairs = np.linspace(-6, 6, 98, dtype=np.float32), scalar("!pto.f4E2M1x2")
    found = convert(convert(values, F32, pairs), pairs, F32)
    assert_array_equal(found, values.astype(ml_dtypes.float4_e2m1fn).astype(np.float32))
