"""Tile ops that compute each element of `dst` from those at the same place, row or column."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from compiler.dialect.ir import Op
from compiler.dialect.tile.vector.remainders import remainder_is_corrected, remainder_is_exact
from compiler.dialect.tile.vector.spreading import (
    Sized,
    block_elements,
    library_misreading,
    spreads_src0,
)
from compiler.rounding import ceil_div
from compiler.simulator.handles.tiles import Tile, overlap, pad_value
from compiler.simulator.machine.backends import follows_vpto
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.arithmetic import COMPARISONS, OPERATIONS
from compiler.simulator.numerics.data import BYTE, Array, Data, lanewise, select
from compiler.simulator.numerics.elements import as_element, bits_dtype
from compiler.simulator.numerics.lanes import choose, packed_bits, unpacked_bits
from compiler.simulator.numerics.remainders import stepwise_remainder

_UNARY = "neg not relu abs exp log sqrt recip rsqrt".split()
_BINARY = "add sub mul div max min pow and or xor shl shr".split()
_BROADCAST = "add sub mul div max min expdif".split()
# Each takes the op's operands but `tmp` and `dst`, in the order of their declaration.
_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{f"pto.t{name}": OPERATIONS[name] for name in (*_UNARY, *_BINARY, "addrelu", "prelu")},
    **{f"pto.t{name}s": OPERATIONS[name] for name in _BINARY},
    "pto.tlrelu": OPERATIONS["prelu"],
    "pto.texpands": lambda scalar: scalar,
    **{name: lambda a, b, c: a + b + c for name in ("pto.taddc", "pto.taddsc")},
    **{name: lambda a, b, c: a - b + c for name in ("pto.tsubc", "pto.tsubsc")},
}


def _input(core: Core, operand: Any, dst: Tile) -> Data:
    if isinstance(operand, Tile):
        return operand.read(core, dst.valid).bitcast(dst.dtype)
    return Data(as_element(operand, dst.dtype).reshape(1, 1))


@executes(*_FUNCTIONS)
def _elementwise(op: Op) -> Action:
    function = _FUNCTIONS[op.name]
    inputs = [name for name in op.spec.operands if name not in ("tmp", "dst")]

    def compute(core: Core, dst: Tile, given: dict[str, Any]) -> None:
        dst.fill(core, lanewise(function, *(_input(core, given[name], dst) for name in inputs)))

    return compute


@executes("pto.tfmod", "pto.tfmods", "pto.trem", "pto.trems")
def _remainder(op: Op) -> Action:
    is_floored = op.name.startswith("pto.trem")
    inputs = [name for name in op.spec.operands if name not in ("tmp", "dst")]

    def compute(core: Core, dst: Tile, given: dict[str, Any]) -> None:
        if remainder_is_exact(op):
            function = OPERATIONS["rem" if is_floored else "fmod"]
        else:
            corrects = remainder_is_corrected(op, core.arch)
            function = partial(stepwise_remainder, is_floored=is_floored, corrects=corrects)
        dst.fill(core, lanewise(function, *(_input(core, given[name], dst) for name in inputs)))

    return compute


@action("pto.taxpy")
def _axpy(core: Core, src: Tile, scalar: Any, dst: Tile) -> None:
    factor = as_element(scalar, src.dtype)
    dst.write(core, lanewise(OPERATIONS["fma"], src.read(core, dst.valid), factor, dst.read(core)))


def _per_row(core: Core, tile: Tile, dst: Tile) -> Data:
    """The value of each row. A row of 32 bytes is meant to hold copies of it."""
    (rows, cols), block = dst.valid, block_elements(tile.type)
    is_block = tile.type.layout == "ND" and tile.valid[1] == block
    data = tile.read(core, (rows, block if is_block else 1))
    bits = data.values.view(bits_dtype(tile.dtype.itemsize))
    difference = "the C++ library repeats a whole narrow row, and VPTO only its first element"
    if (bits == bits[:, :1]).all() or follows_vpto(core, difference):
        return data.at(np.s_[:, :1])
    return data.at(np.s_[:, np.arange(cols) % block])


@executes(*(f"pto.trowexpand{name}" for name in _BROADCAST))
def _row_broadcast(op: Op) -> Action:
    function = OPERATIONS[op.name.removeprefix("pto.trowexpand")]

    def compute(core: Core, src0: Tile, src1: Tile, dst: Tile) -> None:
        first, second, result = (Sized(tile.type, tile.valid) for tile in (src0, src1, dst))
        if fault := library_misreading(first, second, result, core.arch):
            difference = f"the C++ library would compute this wrongly: {fault}"
            if not follows_vpto(core, difference):
                core.warn("backend-dependent", difference)
        if spreads_src0(first, second, result):
            operands = _per_row(core, src0, dst), src1.read(core, dst.valid)
        else:
            operands = src0.read(core, dst.valid), _per_row(core, src1, dst)
        dst.write(core, lanewise(function, *operands))

    return compute


@executes(*(f"pto.tcolexpand{name}" for name in _BROADCAST))
def _column_broadcast(op: Op) -> Action:
    function = OPERATIONS[op.name.removeprefix("pto.tcolexpand")]
    return lambda core, src0, src1, dst: dst.write(
        core, lanewise(function, src0.read(core, dst.valid), src1.read(core, (1, dst.valid[1])))
    )


action("pto.trowexpand")(lambda core, src, dst: dst.fill(core, src.read(core, (dst.valid[0], 1))))
action("pto.tcolexpand")(lambda core, src, dst: dst.fill(core, src.read(core, (1, dst.valid[1]))))


def _inside(tile: Tile, dst: Tile) -> Array:
    """Which valid elements of `dst` are valid in `tile` too."""
    inside = np.zeros(dst.valid, bool)
    inside[: tile.valid[0], : tile.valid[1]] = True
    return inside


def _padded(core: Core, tile: Tile, dst: Tile) -> Data:
    """The valid part of `tile`, with zeros up to the valid shape of `dst`."""
    shape = overlap(tile.valid, dst.valid)
    margins = [(0, whole - part) for whole, part in zip(dst.valid, shape, strict=True)]
    return tile.read(core, shape).moved(lambda array: np.pad(array, margins))


def _write_where(core: Core, dst: Tile, data: Data, where: Array) -> None:
    dst.write(core, data if where.all() else select(where, data, dst.read(core)))


@executes("pto.tpartadd", "pto.tpartmul", "pto.tpartmax", "pto.tpartmin")
def _partial(op: Op) -> Action:
    name = op.name.removeprefix("pto.tpart")
    function, padding = OPERATIONS[name], {"max": "min", "min": "max"}.get(name)

    def compute(core: Core, src0: Tile, src1: Tile, dst: Tile) -> None:
        first, second = _padded(core, src0, dst), _padded(core, src1, dst)
        in_first, in_second = _inside(src0, dst), _inside(src1, dst)
        alone = select(in_first, first, second)
        result = select(in_first & in_second, lanewise(function, first, second), alone)
        is_covered = in_first | in_second
        difference = "the C++ library skips what is valid in neither source, and VPTO pads it"
        if padding and not is_covered.all() and follows_vpto(core, difference):
            neither = Data(np.array(pad_value(core, padding, dst.dtype)))
            dst.write(core, select(is_covered, result, neither))
        else:
            _write_where(core, dst, result, is_covered)

    return compute


@executes("pto.tpartargmax", "pto.tpartargmin")
def _partial_with_indices(op: Op) -> Action:
    beats = COMPARISONS["gt" if op.name.endswith("max") else "lt"]

    def compute(
        core: Core, src0: Tile, src1: Tile, src0_idx: Tile, src1_idx: Tile, dst: Tile, dst_idx: Tile
    ) -> None:
        values = _padded(core, src0, dst), _padded(core, src1, dst)
        indices = _padded(core, src0_idx, dst), _padded(core, src1_idx, dst)
        in_first, in_second = _inside(src0, dst), _inside(src1, dst)
        first_wins = in_first & ~(in_second & beats(values[1].values, values[0].values))
        _write_where(core, dst, select(first_wins, *values), in_first | in_second)
        _write_where(core, dst_idx, select(first_wins, *indices), in_first | in_second)

    return compute


@executes("pto.tcmp", "pto.tcmps")
def _compare(op: Op) -> Action:
    compare = COMPARISONS[op.attr("cmpMode") or "eq"]

    def compute(core: Core, *operands: Any) -> None:
        src, other, dst = operands
        bits = lanewise(compare, src.read(core), _input(core, other, src))
        core.store(dst.start, packed_bits(bits), (dst.row_pitch, 1))

    return compute


def _choose(core: Core, mask: Tile, first: Any, second: Any, dst: Tile) -> None:
    rows, cols = dst.valid
    packed = core.load(mask.start, BYTE, (rows, ceil_div(cols, 8)), (mask.row_pitch, 1))
    bits = unpacked_bits(packed).at(np.s_[:, :cols])
    dst.write(core, choose(bits, _input(core, first, dst), _input(core, second, dst)))


action("pto.tsel")(lambda core, mask, src0, src1, dst: _choose(core, mask, src0, src1, dst))
action("pto.tsels")(lambda core, mask, src, scalar, dst: _choose(core, mask, src, scalar, dst))
