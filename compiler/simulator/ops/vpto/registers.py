"""Ops from vector registers to vector registers. Inactive lanes of a result are zero."""

from typing import Any

import numpy as np

from compiler.chip import REGISTER_BLOCKS
from compiler.dialect.ir import Op
from compiler.dialect.types import BF16, F16, F32, RegisterType, Scalar, lane_count
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, Step, action, controls, executes
from compiler.simulator.machine.interpreter import Function
from compiler.simulator.numerics import lanes
from compiler.simulator.numerics.arithmetic import COMPARISONS, OPERATIONS, multiply_add, precisely
from compiler.simulator.numerics.conversions import TO_WHOLE, convert_data, rounding_of
from compiler.simulator.numerics.data import Data, lanewise
from compiler.simulator.numerics.elements import bits_dtype, dtype_of, is_pair
from compiler.simulator.numerics.lanes import apply, padded, spread, zeroed
from compiler.simulator.ops.standard.control_flow import region_step
from compiler.simulator.ops.vpto import control
from compiler.simulator.ops.vpto.masks import active, lanes_of, mask_from

_LANEWISE = {f"pto.{name}": compute for name, compute in lanes.LANEWISE.items()}
_LANEWISE["pto.vmadd"] = multiply_add
_PARTS = {None: 0, "EVEN": 0, "ODD": 1, "P0": 0, "P1": 1, "P2": 2, "P3": 3}


@controls("pto.vecscope", "pto.strict_vecscope")
def _scope(op: Op, function: Function) -> Step:
    return region_step(op, function, op.regions[0])


@executes(*_LANEWISE)
def _lanewise(op: Op) -> Action:
    function, dtype = _LANEWISE[op.name], dtype_of(op.result.type)

    def compute(*operands: Any) -> Data:
        *inputs, mask = operands
        result = apply(function, dtype, *inputs)
        return zeroed(result, active(mask, result))

    return compute


@executes("pto.vcmp", "pto.vcmps")
def _compare(op: Op) -> Action:
    relation, dtype = COMPARISONS[op.attr("cmp_mode")], dtype_of(op.operands[0].type)

    def compare(*operands: Any) -> Data:
        left, right, mask = operands
        return mask_from(zeroed(apply(relation, dtype, left, right), active(mask, left)))

    return compare


@action("pto.vsel")
def _select(src0: Data, src1: Data, mask: Data) -> Data:
    return lanes.choose(lanes_of(mask, src0.values.itemsize), src0, src1)


action("pto.vmull")(lambda lhs, rhs, mask: lanes.multiply_long(lhs, rhs, active(mask, lhs)))


@executes("pto.vaddc", "pto.vaddcs", "pto.vsubc", "pto.vsubcs")
def _carrying(op: Op) -> Action:
    subtracts = "sub" in op.name  # by adding the complement, and a carry that means "no borrow"

    def add(lhs: Data, rhs: Data, mask: Data, carry_in: Data | None = None) -> tuple[Data, Data]:
        addend = lanewise(np.invert, rhs) if subtracts else rhs
        carry = subtracts if carry_in is None else lanes_of(carry_in, 4)
        total, carries = lanes.add_with_carry(lhs, addend, carry, active(mask, lhs))
        return total, mask_from(carries)

    return add


def _part(op: Op) -> int:
    return _PARTS[op.attr("part")]


@executes("pto.vexpdif")
def _exp_difference(op: Op) -> Action:
    taken = np.s_[_part(op) :: 2] if op.element("input") == F16 else np.s_[:]
    return lambda input, max, mask: zeroed(
        lanewise(lanes.exp_difference, input, max), active(mask, input)
    ).at(taken)


def _saturates_by_ctrl(source: Scalar, target: Scalar) -> bool:
    if source.is_integer:
        return source.bits >= target.bits and target != F32
    return target.is_integer or (source == F32 and target in (F16, BF16))


@executes("pto.vcvt")
def _convert(op: Op) -> Action:
    source, target, part = op.element("input"), op.element("result"), _part(op)
    rounding = rounding_of(op.attr("rnd"))
    # The narrower side uses one lane of every two or four. A byte holds a pair of 4-bit floats.
    have, want = (4 if is_pair(element) else element.bits for element in (source, target))
    taken = np.s_[part :: want // have] if have < want else np.s_[:]
    stated, obeys_ctrl = op.attr("sat") == "SAT", _saturates_by_ctrl(source, target)

    def convert(core: Core, input: Data, mask: Data) -> Data:
        saturate, ctrl = stated, core.state(control.Registers)["ctrl"]
        if obeys_ctrl and control.field(ctrl, *control.SATURATION_BY_CTRL):
            saturate = not control.field(ctrl, *control.CONVERSIONS_WRAP)
        used = zeroed(input, active(mask, input)).at(taken)
        converted = convert_data(used, source, target, rounding, saturate)
        return spread(converted, have // want, part) if have > want else converted

    return convert


@executes("pto.vmulscvt")
def _scale_and_convert(op: Op) -> Action:
    rounding, part = rounding_of(op.attr("rnd")), _part(op)

    def convert(input: Data, scalar: Any, mask: Data) -> Data:
        scaled = zeroed(lanewise(OPERATIONS["mul"], input, scalar), active(mask, input))
        return spread(convert_data(scaled, F32, F16, rounding), 2, part)

    return convert


@executes("pto.vtrc")
def _round(op: Op) -> Action:
    whole = precisely(TO_WHOLE[rounding_of(op.attr("round_mode"))])
    return lambda input, mask: zeroed(lanewise(whole, input), active(mask, input))


@executes("pto.vbitcast")
def _bitcast(op: Op) -> Action:
    dtype = dtype_of(op.result.type)
    return lambda input: input.bitcast(dtype)


@executes("pto.vbr")
def _broadcast(op: Op) -> Action:
    dtype, count = dtype_of(op.result.type), lane_count(op.result.type)
    return lambda value: lanes.splat(value, dtype, count)


@executes("pto.vdup")
def _duplicate(op: Op) -> Action:
    dtype, count = dtype_of(op.result.type), lane_count(op.result.type)
    if isinstance(op["input"].type, RegisterType):
        lane = np.full(count, -1 if op.attr("position") == "HIGHEST" else 0)
        return lambda input, mask: zeroed(input.at(lane), active(mask, input))
    size = dtype.itemsize
    return lambda input, mask: zeroed(lanes.splat(input, dtype, count), mask.values[::size])


@executes("pto.vci")
def _ramp(op: Op) -> Action:
    dtype, order = dtype_of(op.result.type), op.attr("order")
    steps = np.arange(lane_count(op.result.type))
    return lambda index: lanes.ramp(index, dtype, steps, order)


action("pto.vselr")(lambda src0, src1: lanes.permute(src0, src1))
action("pto.vusqz")(lambda src, mask: lanes.active_before(active(mask, src), src.values.dtype))
action("pto.vintlv")(lambda lhs, rhs: lanes.interleave(lhs, rhs))
action("pto.vdintlv")(lambda lhs, rhs: lanes.deinterleave(lhs, rhs))


@executes("pto.vintlvv2", "pto.vdintlvv2")
def _half_shuffle(op: Op) -> Action:
    shuffle = lanes.interleave if op.name == "pto.vintlvv2" else lanes.deinterleave
    half = op.attr("part") == "HIGHER"
    return lambda lhs, rhs: shuffle(lhs, rhs)[half]


@executes("pto.vpack")
def _pack(op: Op) -> Action:
    dtype, count = dtype_of(op.result.type), lane_count(op.result.type)
    start = count // 2 if op.attr("part") == "HIGHER" else 0
    return lambda src: padded(src.bitcast(dtype).at(np.s_[::2]), count, start)


@executes("pto.vsunpack", "pto.vzunpack")
def _unpack(op: Op) -> Action:
    narrow = np.dtype(f"{'i' if op.name == 'pto.vsunpack' else 'u'}{op.element('src').bytes}")
    wide = dtype_of(op.result.type)

    def unpack(src: Data, part: int) -> Data:
        if part not in (0, 1):
            raise Fault("invalid-value", f"the half to unpack is {part}, but must be 0 or 1")
        half = src.reshaped(2, -1).at(part)
        return lanewise(lambda values: values.view(narrow).astype(wide), half)

    return unpack


@executes("pto.vcadd", "pto.vcgadd", "pto.vcgmax", "pto.vcgmin")
def _reduce(op: Op) -> Action:
    dtype, count, operation = dtype_of(op.result.type), lane_count(op.result.type), op.name[-3:]
    groups = 1 if op.name == "pto.vcadd" else REGISTER_BLOCKS

    def reduce(input: Data, mask: Data) -> Data:
        widened = Data(input.values.astype(dtype, copy=False), input.junk)
        return padded(lanes.reduce_groups(widened, active(mask, input), operation, groups), count)

    return reduce


@executes("pto.vcmax", "pto.vcmin")
def _extreme_with_index(op: Op) -> Action:
    operation, dtype = op.name[-3:], dtype_of(op.result.type)
    find = np.argmax if operation == "max" else np.argmin

    def reduce(input: Data, mask: Data) -> Data:
        candidates = lanes.neutralised(input, active(mask, input), operation)
        index = find(candidates.values)
        result = np.zeros(input.values.size, dtype)
        result[0], result.view(bits_dtype(dtype.itemsize))[1] = candidates.values[index], index
        is_junk = candidates.junk is not None and candidates.junk.any()
        return Data(result, np.arange(result.size) < 2 if is_junk else None)

    return reduce


@executes("pto.vcbmax", "pto.vcbmin")
def _extreme_with_marks(op: Op) -> Action:
    operation = op.name[-3:]

    def reduce(input: Data, mask: Data) -> tuple[Data, Data]:
        taken = active(mask, input)
        extreme = lanes.reduce_groups(input, taken, operation)
        marks = zeroed(lanewise(np.equal, input, extreme), taken)
        return padded(extreme, taken.size), mask_from(marks)

    return reduce


@action("pto.vcpadd")
def _running_sums(input: Data, mask: Data) -> Data:
    values, junk = zeroed(input, active(mask, input))
    return Data(precisely(np.cumsum)(values), None if junk is None else junk.cumsum() > 0)


@executes("pto.dhistv2", "pto.chistv2")
def _histogram(op: Op) -> Action:
    cumulative = op.name == "pto.chistv2"
    return lambda acc, source, mask, bin: lanes.histogram(
        acc, source, mask.values, bin % 2 * acc.values.size, cumulative
    )
