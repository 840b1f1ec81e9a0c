"""The cube unit's multiply: the `mad` wrappers, and the instructions with their packed modes."""

from typing import Any

import numpy as np

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, MX_GROUP, Space
from compiler.dialect.ir import Op
from compiler.dialect.types import F32, Scalar
from compiler.dialect.vpto.cube.geometry import OPERAND_BOX_BYTES, SCALES_PER_ROW
from compiler.dialect.vpto.cube.matmul import FLAG_FIELDS
from compiler.rounding import ceil_div
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.cube import as_tf32, factor, multiply
from compiler.simulator.numerics.data import BYTE, Array, Data, lanewise
from compiler.simulator.numerics.elements import HIF8, dtype_of, is_pair, limits
from compiler.simulator.ops.vpto import control
from compiler.simulator.ops.vpto.control import Registers, field, with_fields
from compiler.simulator.ops.vpto.dma import in_space
from compiler.simulator.ops.vpto.fractals import read_columns, write_columns

_NO_GEMV, _FROM_BIAS, _FROM_ZERO = 61, 62, 63  # bits of `xt`


def _exponents(core: Core, operand: Pointer, lines: int, depth: int, is_vector: bool) -> Data:
    start, groups = core.block.scales_of(operand), ceil_div(depth, MX_GROUP)
    if is_vector:
        return core.load(start, BYTE, (1, groups))
    down, across = ceil_div(lines, FRACTAL_ROWS), ceil_div(groups, SCALES_PER_ROW)
    shape = down, FRACTAL_ROWS, across, SCALES_PER_ROW
    box = core.load(start, BYTE, shape, (across * BLOCK_BYTES, SCALES_PER_ROW, BLOCK_BYTES, 1))
    return box.reshaped(down * FRACTAL_ROWS, across * SCALES_PER_ROW).at(np.s_[:lines])


def _finite(values: Array) -> Array:
    """Under saturation NaN counts as zero, and an infinity as the largest number."""
    largest = float(limits(values.dtype).max)
    finite = np.nan_to_num(values.astype(np.float32), posinf=largest, neginf=-largest)
    return finite.astype(values.dtype)


class _Multiply:
    def __init__(self, op: Op) -> None:
        self.elements = op.element("lhs"), op.element("rhs")
        self.dtype = dtype_of(op["dst"].type)
        self.is_scaled = "_mx" in op.name

    def _factor(
        self,
        core: Core,
        start: Pointer,
        element: Scalar,
        shape: tuple[int, int],
        ctrl: int,
        is_vector: bool,
    ) -> Data:
        lines, depth = shape
        if element.is_low_precision and field(ctrl, *control.HIF8):
            element = HIF8
        dtype, stored = (
            dtype_of(element),
            (lines, ceil_div(depth, 2) if is_pair(element) else depth),
        )
        if is_vector:
            data = core.load(start, dtype, stored)
        else:
            pitch = ceil_div(lines, FRACTAL_ROWS) * OPERAND_BOX_BYTES
            data = read_columns(core, start, dtype, stored, BLOCK_BYTES // element.bytes, pitch)
        if element.is_float and not field(ctrl, *control.NO_SATURATION):
            data = lanewise(_finite, data)
        if element == F32 and field(ctrl, *control.TF32):
            data = as_tf32(data, rounds_away=bool(field(ctrl, *control.TF32_AWAY)))
        exponents = _exponents(core, start, lines, depth, is_vector) if self.is_scaled else None
        return factor(data, element, exponents).at(np.s_[:, :depth])

    def run(
        self, core: Core, given: dict[str, Any], sizes: tuple[int, int, int], xt: int, ctrl: int
    ) -> None:
        (m, n, k), bias = sizes, given.get("bias")
        if 0 in sizes:
            return
        is_vector = m == 1 and not field(xt, _NO_GEMV, 1)
        left, right = (
            in_space(core, given["lhs"], Space.LEFT),
            in_space(core, given["rhs"], Space.RIGHT),
        )
        rows = self._factor(core, left, self.elements[0], (m, k), ctrl, is_vector)
        columns = self._factor(core, right, self.elements[1], (n, k), ctrl, False)
        start, addend = in_space(core, given["dst"], Space.ACC), None
        pitch = ceil_div(m, FRACTAL_ROWS) * FRACTAL_ROWS * FRACTAL_ROWS * self.dtype.itemsize
        if not field(xt, _FROM_ZERO, 1):
            if bias is not None and field(xt, _FROM_BIAS, 1):
                addend = core.load(in_space(core, bias, Space.BIAS), self.dtype, (1, n))
            else:
                addend = read_columns(core, start, self.dtype, (m, n), FRACTAL_ROWS, pitch)
        product = multiply(rows, columns, self.dtype, addend)
        if self.dtype.kind == "f" and not field(ctrl, *control.NO_SATURATION):
            product = lanewise(_finite, product)
        write_columns(core, start, product, FRACTAL_ROWS, pitch)


@executes(*(f"pto.mad{mx}{start}" for mx in ("", "_mx") for start in ("", "_acc", "_bias")))
def _wrapper(op: Op) -> Action:
    unit, tf32 = _Multiply(op), op.attr("tf32_mode")
    xt = op.has("disable_gemv") << _NO_GEMV
    if op.has("bias"):
        xt |= 1 << _FROM_BIAS
    elif not op.name.endswith("_acc"):
        xt |= 1 << _FROM_ZERO
    modes = {control.HIF8: False, control.TF32: bool(tf32), control.TF32_AWAY: tf32 == "round_away"}
    if op.has("sat_mode"):
        modes[control.NO_SATURATION] = op.attr("sat_mode") == "nosat"

    def run(core: Core, m: int, n: int, k: int, given: dict[str, Any]) -> None:
        flags = {
            at: field(given[name], 0, at[1]) for name, at in FLAG_FIELDS.items() if name in given
        }
        word = with_fields(xt, flags)
        unit.run(core, given, (m, n, k), word, with_fields(core.state(Registers)["ctrl"], modes))

    return run


@executes(*(f"pto.mad{mx}{start}_raw" for mx in ("", "_mx") for start in ("", "_bias")))
def _instruction(op: Op) -> Action:
    unit = _Multiply(op)

    def run(core: Core, xt: int, given: dict[str, Any]) -> None:
        m, k, n = (field(xt, low, 12) for low in (0, 12, 24))
        unit.run(core, given, (m, n, k), xt, core.state(Registers)["ctrl"])

    return run
