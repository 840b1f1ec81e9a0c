"""Chooses a layout for each logical value that the source gives none.

Values that meet lane by lane form a class, across changes of element width too. A class tries
each arrangement of its widest elements, which settles those of the narrower ones, and takes the
one that costs its ops least. An op that cannot use that layout gets a conversion.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from compiler.chip import REGISTER_BLOCKS
from compiler.diagnostics import Severity
from compiler.dialect.fields import vmi_type
from compiler.dialect.ir import Op, Value, owner, producer, retype
from compiler.dialect.types import VmiLayout, VmiMaskType, lane_count
from compiler.dialect.vmi.layouts import VmiType, register_count
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vmi.assign_granularity import assign_granularity
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    bits_of,
    deinterleaved,
    laid_out,
    layout_of,
    strided,
)
from compiler.pipeline.vmi.layouts.ports import Port, keeps_lanes_in_place, ports_of
from compiler.pipeline.vmi.layouts.shuffles import conversion_cost
from compiler.pipeline.vmi.logical_values import (
    Partition,
    by_control_flow,
    convert,
    holds_logical_values,
    is_generator,
    logical_values,
    update_signatures,
)
from compiler.wording import counted

_DENSE = (
    CONTIGUOUS,
    deinterleaved(2),
    deinterleaved(4),
    VmiLayout("block_deinterleaved", 2),
    VmiLayout("block_deinterleaved", 4),
)
_MOST_LANES = 2**16  # far more than the registers hold; the work grows with the lanes
_CHEAP = 2  # instructions for each register: no conversion can pay for itself
Layouts = dict[int, VmiLayout]  # of a class, by element width


class _Option(NamedTuple):
    cost: int
    layout: VmiLayout


class _Need(NamedTuple):
    """An op wants one of its operands or results in another layout than the chosen one."""

    op: Op
    value: Value
    layout: VmiLayout


def run(module: Op, compilation: Compilation) -> None:
    if holds_logical_values(module):
        assign_layouts(module, compilation)


def assign_layouts(module: Op, compilation: Compilation) -> None:
    assign_granularity(module)
    values = list(logical_values(module))
    for value in values:
        if lane_count(value.type) > _MOST_LANES:
            message = (
                f"a vector has {lane_count(value.type)} lanes, but can have {_MOST_LANES} at most"
            )
            raise owner(value).error("limit-exceeded", message)
    if all(vmi_type(value).layout for value in values):
        return
    partition = by_control_flow(module)
    ports = _join_by_ports(module, partition)
    chosen = _choose(partition, [port for _, port in ports])
    needs: list[_Need] = []
    for op, port in ports:
        wanted = _best_for(port, chosen).layout
        differing = (v for v in dict.fromkeys(port.values) if chosen.get(v, wanted) != wanted)
        needs += [_Need(op, value, wanted) for value in differing]
    for value, layout in chosen.items():
        retype(value, laid_out(vmi_type(value), layout))
    for change in _insert_conversions(needs):
        _hint(change, compilation)
    update_signatures(module)


def _join_by_ports(module: Op, partition: Partition) -> list[tuple[Op, Port]]:
    """Joins the values that meet lane by lane. Gives the ports that have a value to decide on."""
    ports = []
    for op in module.nested():
        found = ports_of(op)
        for port in found:
            if not all(vmi_type(value).layout for value in port.values):
                ports.append((op, port))
                if len({lane_count(value.type) for value in port.values}) == 1:
                    partition.join(port.values)
        if keeps_lanes_in_place(op):
            partition.join([port.values[0] for port in found])
    return ports


def _choose(partition: Partition, ports: Sequence[Port]) -> dict[Value, VmiLayout]:
    ports_by_class = defaultdict(list)
    for port in ports:
        for leader in {partition.leader(value) for value in port.values}:
            ports_by_class[leader].append(port)
    chosen: dict[Value, VmiLayout] = {}
    for leader, members in partition.classes().items():
        if open_values := [value for value in members if not vmi_type(value).layout]:
            layouts = _cheapest(members, ports_by_class[leader])
            chosen |= {value: layouts[bits_of(vmi_type(value))] for value in open_values}
    return chosen


def _arrangements(lanes: int, has_slots: bool) -> Sequence[VmiLayout]:
    slots = [VmiLayout("num_groups", lanes, count) for count in (REGISTER_BLOCKS, 1) if has_slots]
    return (*slots, *_DENSE)


def _narrowed(layout: VmiLayout, ratio: int) -> VmiLayout | None:
    """The layout in which narrower elements lie inside the lanes that they convert to and from."""
    if ratio == 1 or layout.slots == 1:
        return layout
    if layout.kind == "num_groups":
        return VmiLayout("num_groups", layout.factor, layout.slots, ratio)
    if layout.kind == "block_deinterleaved":
        return None
    if layout.factor < ratio:
        return strided(ratio // layout.factor)
    return deinterleaved(layout.factor // ratio)


def _stated_layouts(values: Iterable[Value]) -> list[VmiLayout]:
    return [layout for value in values if (layout := vmi_type(value).layout)]


def _cheapest(members: Sequence[Value], ports: Sequence[Port]) -> Layouts:
    widths = {bits_of(vmi_type(value)) for value in members}
    has_slots = any(port.has_slots for port in ports) or any(
        layout.slots for layout in _stated_layouts(members)
    )
    options = [
        {bits: found for bits in widths if (found := _narrowed(arrangement, max(widths) // bits))}
        for arrangement in _arrangements(lane_count(members[0].type), has_slots)
    ]
    complete = (layouts for layouts in options if len(layouts) == len(widths))
    return min(complete, key=lambda layouts: sum(_costs(members, ports, layouts)))


def _costs(members: Sequence[Value], ports: Sequence[Port], layouts: Layouts) -> Iterator[int]:
    trial = {value: layouts[bits_of(vmi_type(value))] for value in members}
    for value, layout in trial.items():
        if vmi_type(value).layout:
            yield conversion_cost(value.type, laid_out(vmi_type(value), layout))
    for port in ports:
        yield _best_for(port, trial).cost


def _best_for(port: Port, layouts: dict[Value, VmiLayout]) -> _Option:
    """The layout for an op's port, and its cost with the conversions to and from it."""

    def type_of(value: Value) -> VmiType:
        type = vmi_type(value)
        return type if type.layout else laid_out(type, layouts.get(value, CONTIGUOUS))

    first = type_of(port.values[0])
    # What a generator makes can be made in any layout for nothing.
    values = dict.fromkeys(port.values)
    fixed = [type_of(value) for value in values if not is_generator(producer(value))]
    present = laid_out(first, layout_of(fixed[0] if fixed else first))
    if given := _stated_layouts(values):
        return _Option(port.cost(present) or 0, given[0])
    if all(type.layout == present.layout for type in fixed):
        cost = port.cost(present)
        if cost is not None and cost <= _CHEAP * register_count(present):
            return _Option(cost, layout_of(present))
    options = []
    for layout in _port_layouts(first, port):
        if (own := port.cost(laid_out(first, layout))) is not None:
            conversions = (conversion_cost(type, laid_out(type, layout)) for type in fixed)
            options.append(_Option(own + sum(conversions), layout))
    return min(options, key=lambda option: option.cost)


def _port_layouts(type: VmiType, port: Port) -> list[VmiLayout]:
    ratios = [ratio for ratio in (1, 2, 4) if ratio * bits_of(type) <= 32]
    arrangements = _arrangements(type.lanes, port.has_slots)
    narrowed = (_narrowed(layout, ratio) for ratio in ratios for layout in arrangements)
    return [layout for layout in dict.fromkeys(narrowed) if layout]


def _convert(op: Op, value: Value, layout: VmiLayout) -> Op | None:
    is_mask = isinstance(value.type, VmiMaskType)
    name = "pto.vmi.ensure_mask_layout" if is_mask else "pto.vmi.ensure_layout"
    return convert(op, value, name, laid_out(vmi_type(value), layout))


def _insert_conversions(needs: Sequence[_Need]) -> list[Op]:
    # Operands first: converting a result gives its users another value.
    ordered = sorted(needs, key=lambda need: producer(need.value) is need.op)
    changes = [change for need in ordered if (change := _convert(*need))]
    for change in changes:  # a user that wants what the producer gave needs no round trip
        earlier = producer(change["source"], change.name)
        if earlier and earlier["source"].type == change.result.type:
            change.result.replace_all_uses_with(earlier["source"])
    for change in changes:
        if change.result.first_use is None:
            change.remove()
    return [change for change in changes if change.parent]


def _hint(change: Op, compilation: Compilation) -> None:
    source, result = change["source"], vmi_type(change.result)
    if cost := conversion_cost(vmi_type(source), result):
        subject = f"`%{source.name_hint}`" if source.name_hint else "a value"
        message = (
            f"{subject} is converted here from {vmi_type(source).layout} to {result.layout}, "
            f"which takes about {counted(cost, 'instruction')}"
        )
        compilation.report(change.finding("layout-conversion", message, severity=Severity.HINT))
