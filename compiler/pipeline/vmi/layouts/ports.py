"""The layouts in which each op can take and give its values, and what each costs it.

A port is the operands and results of one op that must share a layout.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, REGISTER_BLOCKS, REGISTER_BYTES
from compiler.dialect.fields import vmi_type
from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import VmiLayout, lane_count
from compiler.dialect.vmi.layouts import VmiType, register_count
from compiler.dialect.vpto.instructions import lanes_of
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    bits_of,
    block_groups,
    deinterleaved,
    distinct,
    groups_in,
    layout_of,
    strided,
)
from compiler.pipeline.vmi.logical_values import is_generator, logical

Cost = Callable[[VmiType], int | None]  # in instructions; None where the op cannot use the layout


class Port(NamedTuple):
    values: Sequence[Value]
    cost: Cost
    has_slots: bool = False  # its values have one lane for each group


def _per_register(instructions: int) -> Cost:
    return lambda type: instructions * register_count(type)


def _contiguous(type: VmiType) -> int | None:
    return register_count(type) if type.layout == CONTIGUOUS else None


def _in_order(type: VmiType) -> int | None:
    """Loads can leave gaps between lanes, and stores can close them."""
    return register_count(type) if layout_of(type).kind == "contiguous" else None


def memory_layout(type: VmiType) -> VmiLayout:
    """The layout nearest to that of `type` that loads give and stores take."""
    layout, bits = layout_of(type), bits_of(type)
    if layout.kind == "deinterleaved" and type.lanes % (2 * lanes_of(bits)) == 0:
        return deinterleaved(2)  # one instruction moves the even and the odd lanes of two registers
    fits = layout.lane_stride in (2, 4) and layout.lane_stride * bits <= 32
    return strided(layout.lane_stride) if fits else CONTIGUOUS


def _in_order_or_paired(type: VmiType) -> int | None:
    return register_count(type) if type.layout == memory_layout(type) else None


def _slots(*accepted: int, cost: Cost = register_count) -> Cost:
    return lambda type: cost(type) if layout_of(type).slots in accepted else None


def _is_dense(type: VmiType) -> bool:
    return layout_of(type).kind != "num_groups"


def _values(op: Op, roles: str) -> list[Value]:
    return logical(value for role in roles.split() for value in op.all(role))


def _together(cost: Cost) -> Callable[[Op], list[Port]]:
    return lambda op: [Port(logical((*op.operands, *op.results)), cost)]


def _apart(*roles: str) -> Callable[[Op], list[Port]]:
    return lambda op: [Port(_values(op, names), _contiguous) for names in roles]


def _conversion(op: Op) -> list[Port]:
    """One instruction for each wide register; narrowing also merges those that share a result."""
    inputs, result = logical(op.operands), op.result
    narrows = bits_of(vmi_type(result)) < bits_of(vmi_type(inputs[0]))
    per_input, per_result = (2, -1) if narrows else (0, 1)
    return [Port(inputs, _per_register(per_input)), Port([result], _per_register(per_result))]


def _same_width(op: Op) -> list[Port]:
    widths = {bits_of(vmi_type(value)) for value in logical((*op.operands, *op.results))}
    return _together(_per_register(0) if len(widths) == 1 else _contiguous)(op)


def _reduction(op: Op) -> list[Port]:
    groups, source = op.attr("group") or 1, vmi_type(op["source"])

    def cost(type: VmiType) -> int | None:
        if not _is_dense(type):
            return None if op.has("group") else register_count(type)
        held = groups_in(type, groups)
        return sum(1 if block_groups(lanes) else 3 * len(distinct(lanes)) - 2 for lanes in held)

    by_blocks = groups > 1 and source.lanes // groups * bits_of(source) < 8 * REGISTER_BYTES
    result = _slots(REGISTER_BLOCKS if by_blocks else 1, cost=_without_gaps)
    return [Port(_values(op, "source mask"), cost), Port([op.result], result, has_slots=True)]


def _without_gaps(type: VmiType) -> int | None:
    return 0 if layout_of(type).lane_stride == 1 else None


def _repeated(groups: int) -> Cost:
    """Registers that repeat the same groups in the same lanes are made once."""
    return lambda type: len(set(groups_in(type, groups))) if _is_dense(type) else None


def _broadcast(op: Op) -> list[Port]:
    if not op.has("group"):
        return []  # one lane lies the same way in every layout
    source = Port([op["value"]], _slots(1, REGISTER_BLOCKS), has_slots=True)
    return [source, Port([op.result], _repeated(op.attr("group")))]


def _slot_load(op: Op) -> list[Port]:
    adjacent = constant_of(op["source_group_stride"]) == 1
    return [
        Port([op.result], _slots(1, REGISTER_BLOCKS) if adjacent else _slots(1), has_slots=True)
    ]


def loads_by_blocks(op: Op, type: VmiType) -> bool:
    """Whether each register takes one block of each of eight rows that lie whole blocks apart."""
    layout, block = layout_of(type), 8 * BLOCK_BYTES // bits_of(type)
    stride = constant_of(op["row_stride"])
    return (
        (layout == CONTIGUOUS or layout.kind == "block_deinterleaved")
        and type.lanes == op.number("num_groups") * layout.factor * block
        and stride is not None
        and stride % block == 0
        and 0 <= stride // block < 2**15
    )


def _rows(op: Op) -> list[Port]:
    (value,) = logical((*op.operands, *op.results))
    rows, is_packed = op.attr("num_groups"), are_adjacent(op)

    def cost(type: VmiType) -> int | None:
        if op.results and loads_by_blocks(op, type):
            return register_count(type)
        if type.lanes == rows and not _is_dense(type):
            return register_count(type) if is_packed or layout_of(type).slots == 1 else 3 * rows
        count = _in_order(type)
        return count if count is None or is_packed or count % rows == 0 else 4 * rows

    return [Port([value], cost, has_slots=lane_count(value.type) == rows)]


def are_adjacent(op: Op) -> bool:
    """Whether each row of a load or store by groups starts where the one before it ends."""
    (value,) = logical((*op.operands, *op.results))
    rows, stride = op.attr("num_groups"), op.get("row_stride") or op["source_group_stride"]
    size = lane_count(value.type) // rows if op.has("row_stride") else 1
    return bool(rows == 1 or constant_of(stride) == size)


def _channels(op: Op) -> list[Port]:
    (whole,), channels = _values(op, "source result"), _values(op, "inputs results")

    def cost(type: VmiType) -> int | None:
        return 0 if type.layout == deinterleaved(len(channels)) else _contiguous(type)

    return [Port([whole], cost), Port(channels, _contiguous)]


_PORTS: dict[str, Callable[[Op], list[Port]]] = {
    f"pto.vmi.{name}": ports
    for names, ports in {
        "load store": _together(_in_order_or_paired),
        "masked_store": _together(_in_order),
        "deinterleave_load interleave_store vstore stride_load stride_store expand_load compress "
        "compress_store active_prefix_index vscatter": _together(_contiguous),
        "vcvt vexpdif ensure_mask_granularity": _conversion,
        "vinterpret_cast vgather": _same_width,
        "vcadd vcmax vcmin": _reduction,
        "vbrc": _broadcast,
        "group_broadcast_load": lambda op: [Port([op.result], _repeated(op.attr("num_groups")))],
        "group_slot_load": _slot_load,
        "group_load group_store": _rows,
        "channel_split channel_merge": _channels,
        "vintlv vdintlv": _apart("lhs rhs mask", "low high"),
        "shuffle": _apart("source", "result"),
        "vselr": _apart("source", "index result"),
        "vgatherb": _apart("offsets", "mask result"),
        "vdhist vchist": _apart("acc result", "source mask"),
    }.items()
    for name in names.split()
}


def ports_of(op: Op) -> list[Port]:
    if op.spec.level != "vmi" or is_generator(op):
        return []
    return _PORTS.get(op.name, _together(register_count))(op)


def keeps_lanes_in_place(op: Op) -> bool:
    """Whether it is cheapest when each lane of its result lies where that of its source does."""
    return _PORTS.get(op.name) is _conversion
