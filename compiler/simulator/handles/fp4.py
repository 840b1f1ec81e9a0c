"""Access to tiles that count FP4 values. Of two values in a byte, the first is in the low half."""

import numpy as np

from compiler.dialect.types import Fp4ValueTileType
from compiler.simulator.faults import Fault
from compiler.simulator.handles.tiles import Pair, Tile
from compiler.simulator.machine.cores import Core
from compiler.simulator.numerics.data import Data, lanewise, rearranged


def in_pairs(tile: Tile) -> Tile:
    """The same memory, counted in bytes. Any other tile is given back as it is."""
    if not isinstance(tile.type, Fp4ValueTileType):
        return tile
    return Tile(tile.type.in_pairs, tile.place, tile.type.pairs_in(tile.valid))


def copy_values(core: Core, src: Tile, origin: Pair, dst: Tile) -> None:
    """Fill the valid part of `dst`, whose values may pair up along the other axis."""
    assert isinstance(src.type, Fp4ValueTileType)
    if origin[src.type.packed_axis] % 2:
        raise Fault("invalid-value", "this starts at the second FP4 value of a byte")
    pairs = in_pairs(src).read(core, src.type.pairs_in(dst.valid), src.type.pairs_in(origin))
    codes = _unpacked(pairs, src.type.packed_axis).at(np.s_[: dst.valid[0], : dst.valid[1]])
    in_pairs(dst).write(core, _packed(codes, dst.type.packed_axis))


def _unpacked(pairs: Data, axis: int) -> Data:
    low, high = lanewise(np.bitwise_and, pairs, 0xF), lanewise(np.right_shift, pairs, 4)
    shape = list(pairs.values.shape)
    shape[axis] *= 2
    return rearranged(lambda *halves: np.stack(halves, axis + 1), low, high).reshaped(*shape)


def _packed(codes: Data, axis: int) -> Data:
    """An odd code at the end is paired with a zero."""
    padding = [(0, size % 2 * (n == axis)) for n, size in enumerate(codes.values.shape)]
    even = codes.moved(lambda array: np.pad(array, padding))
    low, high = (even.at((slice(None),) * axis + (slice(first, None, 2),)) for first in (0, 1))
    return lanewise(lambda first, second: first | second << 4, low, high)
