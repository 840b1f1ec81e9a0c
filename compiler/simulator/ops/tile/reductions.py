"""Tile ops that reduce each row, or each column, to one value."""

import numpy as np

from compiler.dialect.ir import Op
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.numerics.arithmetic import REDUCTIONS, Operation
from compiler.simulator.numerics.data import Array, Data

_FUNCTIONS: dict[str, Operation] = {
    "sum": REDUCTIONS["add"],
    "prod": REDUCTIONS["mul"],
    "max": REDUCTIONS["max"],
    "min": REDUCTIONS["min"],
    "argmax": np.argmax,
    "argmin": np.argmin,
}


def _sum_in_order(values: Array, axis: int) -> Array:
    """Down a column, the chip rounds after each addition."""
    return np.asarray(np.add.accumulate(values, axis, values.dtype).take(-1, axis))


def _sum_in_pairs(values: Array, axis: int) -> Array:
    rows = np.moveaxis(values, axis, 0)
    while len(rows) > 1:
        sums = rows[:-1:2] + rows[1::2]
        if len(rows) % 2:
            sums[-1] += rows[-1]
        rows = sums
    return np.asarray(rows[0])


@executes(*(f"pto.t{line}{name}" for line in ("row", "col") for name in _FUNCTIONS))
def _reduce(op: Op) -> Action:
    name = op.name.removeprefix("pto.t")
    axis, function = int(name.startswith("row")), _FUNCTIONS[name[3:]]
    if name == "colsum":
        function = _sum_in_pairs if op.attr("isBinary") else _sum_in_order

    def compute(core: Core, src: Tile, dst: Tile) -> None:
        if 0 not in src.valid:
            values, junk = src.read(core).reduced(function, axis)
            result = Data(values.astype(dst.dtype), junk)
            dst.write(core, result.moved(lambda line: np.expand_dims(line, axis)))

    return compute
