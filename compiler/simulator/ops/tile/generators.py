"""Tile ops that make their elements from nothing but scalars."""

import numpy as np

from compiler.chip import REGISTER_BYTES
from compiler.dialect.ir import Op
from compiler.rounding import ceil_div
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.numerics.data import Array, Data

# The constants of Philox 4x32 (Salmon et al., 2011).
_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_WORD, _WORDS_PER_COUNTER, _LANES = 0xFFFFFFFF, 4, REGISTER_BYTES // 4


@executes("pto.tci")
def _count(op: Op) -> Action:
    step = -1 if op.attr("descending") else 1

    def count(core: Core, s: int, dst: Tile) -> None:
        numbers = s + step * np.arange(dst.valid[1])
        core.store(dst.start, Data(numbers.astype(dst.dtype)))

    return count


@executes("pto.ttri")
def _triangle(op: Op) -> Action:
    keeps = np.greater_equal if op.attr("upperOrLower") else np.less_equal

    def draw(core: Core, diagonal: int, dst: Tile) -> None:
        rows, cols = np.indices(dst.valid)
        dst.write(core, Data(keeps(cols - rows, diagonal).astype(dst.dtype)))

    return draw


def _philox(key: list[int], counter: list[int], steps: Array, rounds: int) -> Array:
    """Four words for the counter after each number of steps, on a new last axis."""
    words = []
    carry: Array = steps.astype(np.uint64)
    for word in counter:
        words.append((carry + word) & _WORD)
        carry = (carry + word) >> 32
    for _ in range(rounds):
        first, second = words[0] * _MULTIPLIERS[0], words[2] * _MULTIPLIERS[1]
        high_first = (first >> 32) ^ words[3] ^ key[1]
        high_second = (second >> 32) ^ words[1] ^ key[0]
        words = [high_second, second & _WORD, high_first, first & _WORD]
        key = [(word + step) & _WORD for word, step in zip(key, _KEY_STEPS, strict=True)]
    return np.stack(words, axis=-1).astype(np.uint32)


@executes("pto.trandom")
def _random(op: Op) -> Action:
    def draw(core: Core, dst: Tile, *operands: int) -> None:
        rows, cols = dst.valid
        if not rows * cols:
            return
        seed = [word & _WORD for word in operands[:-1]]
        # Each pass takes a register of counters; a row's last pass advances them by fewer.
        passes = ceil_div(cols, _WORDS_PER_COUNTER * _LANES)
        per_row = (passes - 1) * _LANES + (cols - 1) % _LANES + 1
        steps = np.add.outer(np.arange(rows) * per_row, np.arange(passes * _LANES))
        words = _philox(seed[:2], seed[2:], steps, op.attr("rounds"))
        dst.write(core, Data(words.reshape(rows, -1)[:, :cols]))

    return draw
