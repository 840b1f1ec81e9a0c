"""Matrix products of tiles."""

from dataclasses import replace

import numpy as np

from compiler.chip import MX_GROUP
from compiler.dialect.types import scalar
from compiler.rounding import ceil_div
from compiler.simulator.handles.fp4 import in_pairs
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.machine.backends import is_for_vpto
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import action
from compiler.simulator.numerics.cube import as_tf32, factor, multiply
from compiler.simulator.numerics.data import Data
from compiler.simulator.numerics.elements import is_pair

_PRODUCTS = [
    f"pto.{shape}{scaling}{addend}"
    for shape in ("tmatmul", "tgemv")
    for scaling in ("", ".mx")
    for addend in ("", ".acc", ".bias")
]


def _lines(core: Core, tile: Tile, count: int, depth: int, is_right: bool) -> Data:
    """So many rows of a left tile, or columns of a right one, with K as the last axis."""
    if is_right:
        return tile.read(core, (depth, count)).moved(np.transpose)
    return tile.read(core, (count, depth))


def _factor(core: Core, tile: Tile, scale: Tile | None, count: int, k: int, is_right: bool) -> Data:
    exponents = None
    if scale:
        as_bytes = replace(scale, type=replace(scale.type, element=scalar("ui8")))
        exponents = _lines(core, as_bytes, count, ceil_div(k, MX_GROUP), is_right)
    stored = ceil_div(k, 2) if is_pair(tile.element) else k
    return factor(_lines(core, in_pairs(tile), count, stored, is_right), tile.element, exponents)


@action(*_PRODUCTS)
def _product(core: Core, dst: Tile, given: dict[str, Tile]) -> None:
    first, second = ("lhs", "rhs") if "lhs" in given else ("a", "b")
    (m, k), n = given[first].valid, given[second].valid[1]
    left, right = given[first].as_taken(core, first), given[second].as_taken(core, second, (k, n))
    dst = dst.as_taken(core, "dst", (m, n))
    addend = None
    if bias := given.get("bias"):
        addend = core.load(bias.start, dst.dtype, (1, n))
    elif earlier := given.get("acc_in") or given.get("c_in"):
        # The library adds to what `dst` holds. Tiles with no address may yet be planned as one.
        is_ignored = earlier.start.memory is dst.start.memory and not is_for_vpto(core)
        addend = (dst if is_ignored else earlier.as_taken(core, "dst", (m, n))).read(core, (m, n))
    rows = _factor(core, left, given.get("a_scale"), m, k, is_right=False)
    columns = _factor(core, right, given.get("b_scale"), n, k, is_right=True)
    if "tf32_mode" in core.op.spec.attributes and (mode := core.op.attr("tf32_mode")):
        rows, columns = (as_tf32(lines, mode == "round_away") for lines in (rows, columns))
    dst.write(core, multiply(rows, columns, dst.dtype, addend))


@action("pto.tget_scale_addr")
def _place_scales(core: Core, src: Tile, dst: Tile) -> None:
    # A tile without an address that was filled already is taken to have been planned there.
    if not (dst.place and dst.place.memory.is_touched and src.start.memory.base):
        dst.place = core.block.scales_of(src.start)
