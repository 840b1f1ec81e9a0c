"""What happens to an accumulator on its way out: scaling, ReLU and conversion."""

import numpy as np

from compiler.dialect.ir import Op
from compiler.dialect.types import Scalar
from compiler.simulator.arithmetic import relu
from compiler.simulator.conversions import from_numbers
from compiler.simulator.data import Array, Data, lanewise
from compiler.simulator.elements import as_element, dtype_of
from compiler.simulator.machine import Core
from compiler.simulator.tiles import Tile

_WORD = np.dtype(np.uint64)


def _unpack(words: Array) -> tuple[Array, Array]:
    """A quantisation word holds an f32 scale, and a signed 9-bit offset from bit 37."""
    offset = (words >> np.uint64(37)).astype(np.int64)
    return words.astype(np.uint32).view(np.float32), (offset + 256) % 512 - 256


def quantised(data: Data, target: Scalar, factors: Data | None, applies_relu: bool) -> Data:
    """`factors` holds floats or quantisation words: one, or one for each column."""

    def compute(values: Array, given: Array | None) -> Array:
        values = relu(values) if applies_relu else values
        if given is None:
            return from_numbers(values, target)
        scale, offset = _unpack(given.view(_WORD)) if given.itemsize == 8 else (given, 0)
        scaled = values.astype(np.float32) * scale.astype(np.float32)
        if dtype_of(target).kind in "iu":
            scaled = np.rint(scaled) + offset
        return from_numbers(scaled, target, saturate=target.bits < 32)

    return lanewise(compute, data, factors)


def column_factors(core: Core, fp: Tile, count: int) -> Data:
    return core.load(fp.start, fp.dtype, (1, count))


def drained(
    core: Core, op: Op, data: Data, target: Scalar, fp: Tile | None, word: int | None
) -> Data:
    mode = op.attr("reluPreMode")
    if mode not in ("no_relu", "normal_relu"):
        raise op.unsupported(f"with {mode} in the simulator")
    factors = None if word is None else Data(as_element(word, _WORD).reshape(1, 1))
    if fp:
        factors = column_factors(core, fp, data.values.shape[1])
    return quantised(data, target, factors, mode == "normal_relu")
