import numpy as np
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import Tile, fault_of, numbers, on_tiles, zeros

A = np.arange(128, dtype=np.float32).reshape(8, 16)


def test_transpose():
    dst = zeros(16, 8)
    on_tiles("pto.ttrans ins(<a tmp>) outs(<dst>)", a=A, tmp=zeros(8, 16), dst=dst)
    assert_array_equal(dst, A.T)


def test_extract_and_insert():
    part, dst = zeros(2, 8), zeros(8, 16)
    body = """pto.textract ins(%a, %c3, %c8 : {a}, index, index) outs(<part>)
              pto.tinsert ins(%part, %c1, %c0 : {part}, index, index) outs(<dst>)"""
    on_tiles(body, a=A, part=part, dst=dst)
    assert_array_equal(dst, np.pad(A[3:5, 8:], ((1, 5), (0, 8))))


def test_padding_fills_what_is_not_valid():
    dst = zeros(8, 16)
    on_tiles("pto.tfillpad ins(<a>) outs(<dst>)", a=Tile(A, "valid=5x9"), dst=Tile(dst, "pad=3"))
    assert_array_equal(dst, np.pad(A[:5, :9], ((0, 3), (0, 7)), constant_values=-np.inf))


def test_concatenation():
    b, dst = numbers(8, 8), zeros(8, 24)
    on_tiles("pto.tconcat ins(<a b>) outs(<dst>)", a=A, b=b, dst=dst)
    assert_array_equal(dst, np.hstack([A, b]))


def test_concatenation_by_counts():
    i, j, dst = numbers(8, 8, np.int32), numbers(8, 8, np.int32, seed=1), zeros(8, 16)
    counts = {"i": Tile(4 * i, "valid=8x1"), "j": Tile(4 * j, "valid=8x1")}
    on_tiles("pto.tconcatidx ins(<a b i j>) outs(<dst>)", a=A, b=-A, dst=dst, **counts)
    for row, (first, second) in enumerate(zip(i[:, 0], j[:, 0], strict=True)):
        assert list(dst[row]) == [*A[row, :first], *-A[row, :second], *[0] * (16 - first - second)]


def test_single_elements():
    a = A.copy()
    body = """%v = pto.tgetval ins(%a, %at : {a}, index) outs : f32
              pto.tsetval ins(%c0, %v : index, f32) outs(<a>)"""
    on_tiles(body, a=a, at=("index", 37))
    assert a[0, 0] == 37
    assert fault_of(on_tiles, body, a=a, at=("index", 128))[0] == "out-of-bounds"


def test_interleaving_and_back():
    a, b = numbers(2, 16), numbers(2, 16, seed=1)
    tiles = {name: zeros(2, 16) for name in ("low", "high", "even", "odd")}
    halves = {name: zeros(2, 8) for name in ("first", "second")}
    body = """pto.tinterleave ins(<a b>) outs(<low high>)
    pto.tdeinterleave ins(<low high>) outs(<even odd>)
    pto.tdeinterleave ins(<a>) outs(<first second>)"""
    assert on_tiles(body, a=a, b=b, **tiles, **halves) == []
    assert_array_equal(tiles["low"][:, 0::2], a[:, :8])
    assert_array_equal(tiles["high"][:, 1::2], b[:, 8:])
    assert_array_equal([tiles["even"], tiles["odd"]], [a, b])
    assert_array_equal([halves["first"], halves["second"]], [a[:, 0::2], a[:, 1::2]])
