"""What the cube unit and its fixpipe compute, for tile ops and VPTO ops alike."""

from collections.abc import Callable

import numpy as np

from compiler.chip import MX_GROUP
from compiler.dialect.floats import FORMATS
from compiler.dialect.types import Scalar
from compiler.simulator.numerics.arithmetic import matrix_product, relu
from compiler.simulator.numerics.conversions import (
    Rounding,
    as_numbers,
    from_numbers,
    round_fraction,
)
from compiler.simulator.numerics.data import Array, Data, DType, lanewise
from compiler.simulator.numerics.elements import HIF8, powers_of_two

# A quantisation word holds an f32 scale in its low half, and a signed offset.
WORD = np.dtype(np.uint64)
_OFFSET_LOW, _OFFSET_RANGE = 37, 1 << 9


def factor(lines: Data, element: Scalar, exponents: Data | None = None) -> Data:
    """A matrix operand as numbers. Its last axis is K; so is that of its MX exponents."""
    found = as_numbers(lines, element)
    if exponents is None:
        return found
    depth = found.values.shape[1]
    scales = lanewise(powers_of_two, exponents).moved(lambda row: row.repeat(MX_GROUP, -1))
    return lanewise(np.multiply, found, scales.at(np.s_[:, :depth]))


def as_tf32(numbers: Data, rounds_away: bool) -> Data:
    tf32, rounding = FORMATS["tf32"], Rounding.AWAY if rounds_away else Rounding.EVEN
    return lanewise(round_fraction, numbers, tf32.fraction_bits, 1 - tf32.bias, rounding)


def multiply(rows: Data, columns: Data, dtype: DType, addend: Data | None = None) -> Data:
    """The product of an MxK and an NxK factor, plus a matrix or a row of biases."""

    def rounded(exact: Array, added: Array | int) -> Array:
        total = exact + np.asarray(added, np.float64)
        return total.astype(np.int64).astype(dtype) if dtype.kind in "iu" else total.astype(dtype)

    junk = None
    if rows.junk is not None or columns.junk is not None:
        junk = np.logical_or.outer(rows.marks.any(axis=1), columns.marks.any(axis=1))
    return lanewise(rounded, Data(matrix_product(rows.values, columns.values.T), junk), addend or 0)


def column_words(words: Data) -> Data:
    """A word from a table has only the first 19 bits of its scale."""
    return lanewise(np.bitwise_and, words.bitcast(WORD), ~np.uint64((1 << 13) - 1))


def _scaled(values: Array, factors: Array, target: Scalar) -> Array:
    scale, offset = factors, np.zeros((), np.int64)
    if factors.itemsize == WORD.itemsize:
        words, half = factors.view(WORD), _OFFSET_RANGE // 2
        scale = words.astype(np.uint32).view(np.float32)
        offset = ((words >> np.uint64(_OFFSET_LOW)).astype(np.int64) + half) % _OFFSET_RANGE - half
    scaled = values.astype(np.float32) * scale.astype(np.float32)
    return np.rint(scaled) + offset if target.is_integer else scaled


def quantised(
    data: Data,
    target: Scalar,
    factors: Data | None,
    activate: Callable[[Data], Data] | None = None,
    saturate: bool | None = None,
) -> Data:
    """An accumulator on its way out: scaled, then activated, then converted.

    `factors` holds floats or quantisation words: one, or one for each column. Unless `saturate`
    says otherwise, only what is scaled and narrowed saturates.
    """
    if factors is not None:
        data = lanewise(_scaled, data, factors, target)
    if activate:
        data = activate(data)
    if saturate is None:
        saturate = factors is not None and target.bits < 32
    rounding = Rounding.AWAY if target == HIF8 else Rounding.EVEN
    return lanewise(from_numbers, data, target, rounding, saturate)


def rectified(data: Data) -> Data:
    return lanewise(relu, data)
