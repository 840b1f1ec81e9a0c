"""Ops on logical vectors and masks. Lanes are in logical order, whatever the layout."""

from functools import cache
from typing import Any

import numpy as np

from compiler.dialect.ir import Op
from compiler.dialect.types import BF16, Scalar, Type, VmiMaskType, element_of, lane_count, scalar
from compiler.dialect.vmi.rules import BF16X2
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics import lanes
from compiler.simulator.numerics.arithmetic import COMPARISONS, OPERATIONS, Operation
from compiler.simulator.numerics.conversions import convert_data, rounding_of
from compiler.simulator.numerics.data import Array, Data, DType, lanewise
from compiler.simulator.numerics.elements import as_element, dtype_of
from compiler.simulator.numerics.lanes import apply, zeroed


def vmi(names: str) -> list[str]:
    return [f"pto.vmi.{name}" for name in names.split()]


@cache
def _element(type: Type) -> Scalar:
    """VMI reads a signless integer as unsigned."""
    element = element_of(type)
    return scalar(f"u{element}") if element.is_signless else element


def lane_type(type: Type) -> DType:
    return np.dtype(bool) if isinstance(type, VmiMaskType) else dtype_of(_element(type))


_TYPED = {
    "add": "addf addi",
    "sub": "subf subi",
    "mul": "mulf muli",
    "div": "divf",
    "min": "minf mini",
    "max": "maxf maxi",
    "neg": "negf negi",
    "abs": "absf absi",
    "and": "andi mask_and",
    "or": "ori mask_or",
    "xor": "xori mask_xor",
    "not": "not",
    "shl": "shli",
    "shr": "shrui shrsi",
    "log": "ln",
    **{name: name for name in ("sqrt", "exp", "relu", "fma")},
}
_LANEWISE: dict[str, Operation] = {
    **{f"pto.vmi.{name}": compute for name, compute in lanes.LANEWISE.items()},
    **{op: OPERATIONS[name] for name, ops in _TYPED.items() for op in vmi(ops)},
    "pto.vmi.vexpdif": lanes.exp_difference,
    "pto.vmi.mask_not": np.logical_not,
}


def masked(op: Op, result: Data, mask: Data, accumulator: Data | None = None) -> Data:
    """Inactive lanes are zero. In merging they keep the accumulator, or else are undefined."""
    if op.attr("pmode") != "merge":
        return zeroed(result, mask.values)
    if accumulator:
        return lanes.choose(mask, result, accumulator)
    return Data(zeroed(result, mask.values).values, result.marks | ~mask.values)


@executes(*_LANEWISE)
def _lanewise(op: Op) -> Action:
    function, dtype = _LANEWISE[op.name], lane_type(op.operands[0].type)
    if op.name == "pto.vmi.vnot" and isinstance(op.result.type, VmiMaskType):
        function = np.logical_not
    if not op.has("mask"):
        return lambda *operands: apply(function, dtype, *operands)

    def compute(given: dict[str, Any]) -> Data:
        mask = given.pop("mask")
        return masked(op, apply(function, dtype, *given.values()), mask, given.get("acc"))

    return compute


def _ordered_unequal(left: Any, right: Any) -> Any:
    return (left < right) | (left > right)


@executes(*vmi("vcmp vcmps cmpf cmpi"))
def _compare(op: Op) -> Action:
    name, dtype = op.attr("cmp") or op.attr("predicate"), lane_type(op.operands[0].type)
    prefix, relation = name[:-2], _ordered_unequal if name == "one" else COMPARISONS.get(name[-2:])
    if relation is None or prefix not in (("", "s", "u") if dtype.kind in "iu" else ("", "o")):
        raise op.unsupported(f'with the predicate "{name}"')
    if prefix in ("s", "u"):
        dtype = np.dtype(f"{prefix.replace('s', 'i')}{dtype.itemsize}")

    def compare(*operands: Any) -> Data:
        sides = [side.bitcast(dtype) if type(side) is Data else side for side in operands[:2]]
        holds = apply(relation, dtype, *sides)
        return zeroed(holds, operands[2].values) if len(operands) > 2 else holds

    return compare


@action(*vmi("vsel select"))
def _select(mask: Data, true_value: Data, false_value: Data) -> Data:
    return lanes.choose(mask, true_value, false_value)


@action(*vmi("vaddc vaddcs"))
def _add_with_carry(lhs: Data, rhs: Data, mask: Data, carry_in: Data | None = None) -> list[Data]:
    return lanes.add_with_carry(lhs, rhs, carry_in or 0, mask.values)


@action(*vmi("vsubc vsubcs"))
def _subtract_with_carry(
    lhs: Data, rhs: Data, mask: Data, carry_in: Data | None = None
) -> list[Data]:
    """It adds the complement, and a carry that means "no borrow"."""
    return lanes.add_with_carry(lhs, lanewise(np.invert, rhs), carry_in or 1, mask.values)


@executes("pto.vmi.vmull")
def _multiply_long(op: Op) -> Action:
    """Here alone, a signless integer is signed."""
    factor, half = dtype_of(op["a"].type), lane_type(op["a"].type)

    def multiply(a: Data, b: Data, mask: Data) -> list[Data]:
        halves = lanes.multiply_long(a.bitcast(factor), b.bitcast(factor), mask.values)
        return [masked(op, part.bitcast(half), mask) for part in halves]

    return multiply


@executes(*vmi("vcvt truncf fptosi fptoui trunci extf extsi extui sitofp"))
def _convert(op: Op) -> Action:
    elements = _element(op["source"].type), _element(op.result.type)
    have, want = (BF16 if element == BF16X2 else element for element in elements)
    rounding, saturate = rounding_of(op.attr("rounding")), op.attr("saturate") == "SAT"
    dtype = lane_type(op.result.type)

    def convert(source: Data) -> Data:
        converted = convert_data(source.bitcast(dtype_of(have)), have, want, rounding, saturate)
        return converted.bitcast(dtype)

    return convert


@executes(*vmi("vinterpret_cast bitcast"))
def _bitcast(op: Op) -> Action:
    dtype = lane_type(op.result.type)
    return lambda source: source.bitcast(dtype)


@executes("pto.vmi.vunzip")
def _unzip(op: Op) -> Action:
    dtype = lane_type(op["low"].type)
    return lambda source: lanes.dealt(source.bitcast(dtype), 2)


@executes("pto.vmi.vzip")
def _zip(op: Op) -> Action:
    dtype = lane_type(op.result.type)
    return lambda low, high: lanes.zipped(low, high).bitcast(dtype)


@executes(*vmi("constant constant_mask"))
def _constant(op: Op) -> Action:
    dtype = lane_type(op.result.type)
    listed = np.stack([as_element(item, dtype) for item in op.attr("value")])
    constant = Data(np.resize(listed, lane_count(op.result.type)))
    return lambda: constant


@executes(*vmi("vbrc broadcast group_broadcast"))
def _broadcast(op: Op) -> Action:
    dtype, count, source = (
        lane_type(op.result.type),
        lane_count(op.result.type),
        op.operands[0].type,
    )
    if isinstance(source, Scalar):
        return lambda value: lanes.splat(value, dtype, count)
    return lambda *operands: operands[0].moved(lambda row: row.repeat(count // lane_count(source)))


def _place_in_group(op: Op) -> Array:
    count = lane_count(op.results[0].type)
    groups: int = op.attr("group") or op.attr("num_groups") or 1
    return np.arange(count) % max(count // groups, 1)


@executes(*vmi("vci iota group_iota"))
def _ramp(op: Op) -> Action:
    dtype, steps, order = lane_type(op.result.type), _place_in_group(op), op.attr("order")
    return lambda base: lanes.ramp(base, dtype, steps, order)


@executes(*vmi("create_mask create_group_mask"))
def _prefix_mask(op: Op) -> Action:
    place = _place_in_group(op)
    return lambda *operands: Data(place < operands[0])


@executes(*vmi("pset pge"))
def _pattern_mask(op: Op) -> Action:
    count, pattern = lane_count(op.result.type), op.attr("pattern")
    length = count if pattern == "PAT_ALL" else int(pattern.removeprefix("PAT_VL"))
    mask = Data(_place_in_group(op) < length)
    return lambda: mask


@executes("pto.vmi.plt")
def _tail_mask(op: Op) -> Action:
    place = _place_in_group(op)
    return lambda scalar: (Data(place < scalar), max(scalar - place.size, 0))


@executes("pto.vmi.shuffle")
def _shuffle(op: Op) -> Action:
    indices = np.array(op.attr("indices"))
    return lambda source: source.at(indices)


@executes("pto.vmi.active_prefix_index")
def _active_before(op: Op) -> Action:
    dtype = lane_type(op.result.type)
    return lambda mask: lanes.active_before(mask.values, dtype)


@executes("pto.vmi.channel_split")
def _split(op: Op) -> Action:
    return lambda source: lanes.dealt(source, len(op.results))


action("pto.vmi.channel_merge")(lambda inputs: lanes.zipped(*inputs))
action("pto.vmi.vselr")(lambda source, index: lanes.permute(source, index))


@executes(*vmi("vintlv vdintlv"))
def _interleave(op: Op) -> Action:
    move = lanes.interleave if op.name == "pto.vmi.vintlv" else lanes.deinterleave
    return lambda lhs, rhs, mask: [masked(op, half, mask) for half in move(lhs, rhs)]


action("pto.vmi.compress")(lambda source, mask: lanes.compress(source, mask.values))

_REDUCTIONS = {
    op: operation
    for operation in ("add", "max", "min")
    for op in vmi(f"vc{operation}")
    + [f"pto.vmi.{scope}reduce_{operation}{kind}" for scope in ("", "group_") for kind in "fi"]
}


@executes(*_REDUCTIONS)
def _reduce(op: Op) -> Action:
    operation, groups = _REDUCTIONS[op.name], lane_count(op.result.type)
    return lambda source, mask: lanes.reduce_groups(source, mask.values, operation, groups)


@executes(*vmi("vdhist vchist"))
def _histogram(op: Op) -> Action:
    cumulative = op.name == "pto.vmi.vchist"
    return lambda acc, source, mask: lanes.histogram(acc, source, mask.values, 0, cumulative)
