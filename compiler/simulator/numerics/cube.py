"""What the cube unit computes, for tile ops and VPTO ops alike."""

import ml_dtypes
import numpy as np

from compiler.chip import MX_GROUP, Space
from compiler.dialect.types import Scalar
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.arithmetic import matrix_product, relu
from compiler.simulator.numerics.conversions import from_numbers
from compiler.simulator.numerics.data import Array, Data, DType, lanewise
from compiler.simulator.numerics.elements import dtype_of, is_pair, numbers

BYTES_PER_SCALE_BYTE = 16
WORD = np.dtype(np.uint64)  # of quantisation parameters


def scales_of(core: Core, operand: Pointer) -> Pointer:
    """L0A and L0B each have a buffer of MX scales beside them, a sixteenth of their size."""
    memory = operand.memory
    name, size = f"the scales of {memory.name}", memory.size // BYTES_PER_SCALE_BYTE
    scales = core.block.storage(("scales", memory), name, Space.SCALING, size)
    return Pointer(scales, operand.offset // BYTES_PER_SCALE_BYTE)


def factor(lines: Data, element: Scalar, exponents: Data | None = None) -> Data:
    """A matrix operand as numbers. Its last axis is K; so is that of its MX exponents."""
    junk = lines.junk.repeat(2, -1) if lines.junk is not None and is_pair(element) else lines.junk
    found = Data(numbers(lines.values, element), junk)
    if exponents is None:
        return found
    scales = exponents.moved(lambda array: array.repeat(MX_GROUP, -1)[:, : found.values.shape[1]])
    return lanewise(
        lambda values, bits: values * bits.view(ml_dtypes.float8_e8m0fnu).astype(np.float64),
        found,
        scales,
    )


def multiply(rows: Data, columns: Data, dtype: DType, addend: Data | None = None) -> Data:
    """The product of an MxK and an NxK factor, plus a matrix or a row of biases."""

    def rounded(exact: Array, added: Array | int) -> Array:
        total = exact + np.asarray(added, np.float64)
        return total.astype(np.int64).astype(dtype) if dtype.kind in "iu" else total.astype(dtype)

    junk = None
    if rows.junk is not None or columns.junk is not None:
        junk = np.logical_or.outer(rows.marks.any(axis=1), columns.marks.any(axis=1))
    return lanewise(rounded, Data(matrix_product(rows.values, columns.values.T), junk), addend or 0)


def _unpack(words: Array) -> tuple[Array, Array]:
    """A quantisation word holds an f32 scale, and a signed 9-bit offset from bit 37."""
    offset = (words >> np.uint64(37)).astype(np.int64)
    return words.astype(np.uint32).view(np.float32), (offset + 256) % 512 - 256


def quantised(
    data: Data,
    target: Scalar,
    factors: Data | None,
    applies_relu: bool,
    saturate: bool | None = None,
) -> Data:
    """`factors` holds floats or quantisation words: one, or one for each column.

    Unless `saturate` says otherwise, only what is scaled and narrowed saturates.
    """

    def compute(values: Array, given: Array | None) -> Array:
        values = relu(values) if applies_relu else values
        if given is None:
            return from_numbers(values, target, saturate=bool(saturate))
        scale, offset = _unpack(given.view(WORD)) if given.itemsize == 8 else (given, 0)
        scaled = values.astype(np.float32) * scale.astype(np.float32)
        if dtype_of(target).kind in "iu":
            scaled = np.rint(scaled) + offset
        return from_numbers(
            scaled, target, saturate=target.bits < 32 if saturate is None else saturate
        )

    return lanewise(compute, data, factors)
