"""What physical registers and logical vectors have in common: masked work on rows of lanes."""

from typing import Any

import numpy as np

from compiler.chip import BLOCK_BYTES
from compiler.simulator.numerics.arithmetic import OPERATIONS, REDUCTIONS, Operation, multiply_add
from compiler.simulator.numerics.data import Array, Data, DType, lanewise, rearranged, select
from compiler.simulator.numerics.elements import as_element, extremes

# By the name that both levels give the op. Each takes the op's operands in order.
LANEWISE: dict[str, Operation] = {
    **{f"v{name}": OPERATIONS[name] for name in "abs neg not relu exp sqrt".split()},
    **{f"v{name}": OPERATIONS[name] for name in "add sub mul div max min and or xor".split()},
    **{f"v{name}s": OPERATIONS[name] for name in "add mul max min shl shr".split()},
    "vshl": OPERATIONS["shl"],
    "vshr": OPERATIONS["shr"],
    "vln": OPERATIONS["log"],
    "vlrelu": OPERATIONS["prelu"],
    "vprelu": OPERATIONS["prelu"],
    "vaxpy": lambda scaled, addend, factor: multiply_add(scaled, factor, addend),
    "vmula": lambda addend, left, right: multiply_add(left, right, addend),
}


def zeroed(data: Data, active: Array) -> Data:
    """With zeros in the lanes that are not active."""
    if np.count_nonzero(active) == active.size:  # faster than `all`
        return data
    return data.moved(lambda values: np.where(active, values, np.zeros((), values.dtype)))


def apply(function: Operation, dtype: DType, *operands: Any) -> Data:
    """`lanewise`, with each scalar operand as an element of this type."""
    return lanewise(function, *[x if type(x) is Data else as_element(x, dtype) for x in operands])


def choose(mask: Data, chosen: Data, other: Data) -> Data:
    return select(mask.values, chosen, other).depending_on(mask)


def splat(value: Any, dtype: DType, lanes: int) -> Data:
    return Data(np.full(lanes, as_element(value, dtype)))


def ramp(base: Any, dtype: DType, steps: Array, order: str | None) -> Data:
    count = np.subtract if order == "DESC" else np.add
    return Data(count(as_element(base, dtype), steps.astype(dtype)))


def permute(source: Data, indices: Data) -> Data:
    """Indices wrap around."""
    picked = source.at(indices.values.astype(np.int64) % source.values.size)
    return picked.depending_on(indices)


def padded(data: Data, lanes: int, before: int = 0) -> Data:
    """Placed in a row of zeros."""

    def place(values: Array) -> Array:
        row = np.zeros(lanes, values.dtype)
        row[before : before + values.size] = values
        return row

    return data.moved(place)


def spread(data: Data, step: int, first: int = 0) -> Data:
    """In every `step`th lane of a row of zeros."""

    def place(values: Array) -> Array:
        row = np.zeros(values.size * step, values.dtype)
        row[first::step] = values
        return row

    return data if step == 1 else data.moved(place)


def joined(*parts: Data) -> Data:
    return rearranged(lambda *rows: np.concatenate(rows), *parts)


def zipped(*sources: Data, run: int = 1) -> Data:
    """`run` lanes from each source in turn."""
    return rearranged(
        lambda *rows: np.stack([row.reshape(-1, run) for row in rows], axis=1).ravel(), *sources
    )


def dealt(source: Data, hands: int, run: int = 1) -> list[Data]:
    """The opposite of `zipped`."""
    rounds = source.reshaped(-1, hands, run)
    return [rounds.at(np.s_[:, hand]).reshaped(-1) for hand in range(hands)]


def interleave(left: Data, right: Data, run: int = 1) -> list[Data]:
    halves = zipped(left, right, run=run).reshaped(2, -1)
    return [halves.at(0), halves.at(1)]


def deinterleave(left: Data, right: Data, run: int = 1) -> list[Data]:
    return dealt(joined(left, right), 2, run)


def compress(source: Data, active: Array) -> Data:
    return padded(source.at(active), active.size)


def packed_bits(bits: Data) -> Data:
    """Eight bools of the last axis to a byte, the first in its lowest bit."""
    values, junk = bits.moved(lambda array: np.packbits(array, axis=-1, bitorder="little"))
    return Data(values, None if junk is None else junk != 0)


def unpacked_bits(packed: Data) -> Data:
    values = np.unpackbits(packed.values, axis=-1, bitorder="little").view(bool)
    return Data(values, None if packed.junk is None else packed.junk.repeat(8, -1))


def block_offsets(starts: Array, size: int) -> Array:
    """The byte offset of each element of the 32-byte blocks that start at these."""
    return (starts[:, None] + np.arange(0, BLOCK_BYTES, size)).ravel()


def strided_blocks(count: int, block_stride: int, size: int) -> Array:
    """`block_offsets` for evenly spaced blocks. The stride is an unsigned 16-bit field."""
    return block_offsets(np.arange(count) * (block_stride % 2**16 * BLOCK_BYTES), size)


def active_before(active: Array, dtype: DType) -> Data:
    return Data((np.cumsum(active) - active).astype(dtype))


def neutralised(source: Data, active: Array, operation: str) -> Data:
    """With a value that does not change a sum, maximum or minimum in the inactive lanes."""
    if operation == "add" or active.all():
        return zeroed(source, active)
    neutral = extremes(source.values.dtype)[operation == "min"]
    return select(active, source, Data(np.asarray(neutral)))


def reduce_groups(source: Data, active: Array, operation: str, groups: int = 1) -> Data:
    rows = neutralised(source, active, operation).reshaped(groups, -1)
    return rows.reduced(REDUCTIONS[operation])


def histogram(counts: Data, samples: Data, active: Array, first: int, cumulative: bool) -> Data:
    """Add the active bytes to the bins from number `first` on."""
    taken = samples.at(active)
    found = np.bincount(taken.values.view(np.uint8), minlength=256)
    bins = (np.cumsum(found) if cumulative else found)[first : first + counts.values.size]
    junk = np.ones(bins.size, bool) if taken.marks.any() else None
    return lanewise(np.add, counts, Data(bins.astype(counts.values.dtype), junk))


def _halves(wide: Data, dtype: DType, active: Array) -> list[Data]:
    return dealt(zeroed(wide, active).bitcast(dtype), 2)


def multiply_long(left: Data, right: Data, active: Array) -> list[Data]:
    """The low and high halves of the products of 32-bit integers."""
    dtype = left.values.dtype
    wide = np.dtype(f"{dtype.kind}8")
    return _halves(lanewise(lambda a, b: a.astype(wide) * b, left, right), dtype, active)


def add_with_carry(left: Data, right: Data, carry: Data | int, active: Array) -> list[Data]:
    """The sums of 32-bit integers, and which of them carry."""
    wide = lanewise(
        lambda a, b, c: a.view("u4").astype(np.int64) + b.view("u4") + c, left, right, carry
    )
    low, high = _halves(wide, left.values.dtype, active)
    return [low, lanewise(lambda values: values != 0, high)]


def exp_difference(values: Array, maximum: Array) -> Any:
    return OPERATIONS["expdif"](values.astype(np.float32), maximum.astype(np.float32))
