"""Chooses a layout for each logical value that the source gives none.

Values that meet lane by lane form a class, across changes of element width too. A class tries
each arrangement of its widest elements, which settles those of the narrower ones, and takes the
one that costs its ops least. An op that cannot use that layout gets a conversion.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from compiler.diagnostics import Severity
from compiler.dialect.ir import Op, Value, owner, producer, retype
from compiler.dialect.types import VmiLayout, VmiMaskType
from compiler.dialect.vmi.layouts import VmiType, register_count
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vmi import flow
from compiler.pipeline.vmi.assign_granularity import assign_granularity
from compiler.pipeline.vmi.placement import (
    CONTIGUOUS,
    bits_of,
    deinterleaved,
    laid_out,
    layout_of,
    strided,
)
from compiler.pipeline.vmi.ports import BLOCKS, Port, keeps_lanes_in_place, ports_of
from compiler.pipeline.vmi.shuffles import conversion_cost
from compiler.wording import counted

_DENSE = (
    CONTIGUOUS,
    deinterleaved(2),
    deinterleaved(4),
    VmiLayout("block_deinterleaved", 2),
    VmiLayout("block_deinterleaved", 4),
)
_MOST_LANES = 2**16  # far more than the registers hold; the work grows with the lanes
Layouts = dict[int, VmiLayout]  # of a class, by element width


def run(module: Op, compilation: Compilation) -> None:
    if flow.holds_logical_values(module):
        assign_layouts(module, compilation)


def assign_layouts(module: Op, compilation: Compilation) -> None:
    assign_granularity(module)
    values = list(flow.logical_values(module))
    for value in values:
        if value.type.lanes > _MOST_LANES:
            message = f"a vector has {value.type.lanes} lanes, but can have {_MOST_LANES} at most"
            raise owner(value).error("limit-exceeded", message)
    if all(value.type.layout for value in values):
        return
    partition = flow.by_control_flow(module)
    ports: list[tuple[Op, Port]] = []
    for op in module.nested():
        found = ports_of(op)
        for port in found:
            if not all(value.type.layout for value in port.values):
                ports.append((op, port))
                if len({value.type.lanes for value in port.values}) == 1:
                    partition.join(port.values)
        if keeps_lanes_in_place(op):
            partition.join([port.values[0] for port in found])

    ports_by_class = defaultdict(list)
    for _, port in ports:
        for leader in {partition.leader(value) for value in port.values}:
            ports_by_class[leader].append(port)
    chosen: dict[Value, VmiLayout] = {}
    for leader, members in partition.classes().items():
        if open_values := [value for value in members if not value.type.layout]:
            layouts = _cheapest(members, ports_by_class[leader])
            chosen |= {value: layouts[bits_of(value.type)] for value in open_values}

    needs = [
        (op, value, layout)
        for op, port in ports
        for layout in [_best_for(port, chosen)[1]]
        for value in dict.fromkeys(port.values)
        if chosen.get(value, layout) != layout
    ]
    for value, layout in chosen.items():
        retype(value, laid_out(value.type, layout))
    for change in _insert_conversions(needs):
        _hint(change, compilation)
    flow.update_signatures(module)


def _arrangements(lanes: int, has_slots: bool) -> Sequence[VmiLayout]:
    slots = [VmiLayout("num_groups", lanes, count) for count in (BLOCKS, 1) if has_slots]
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


def _cheapest(members: Sequence[Value], ports: Sequence[Port]) -> Layouts:
    widths = {bits_of(value.type) for value in members}
    has_slots = any(port.has_slots for port in ports) or any(
        value.type.layout and value.type.layout.slots for value in members
    )
    options = [
        {bits: found for bits in widths if (found := _narrowed(arrangement, max(widths) // bits))}
        for arrangement in _arrangements(members[0].type.lanes, has_slots)
    ]
    complete = (layouts for layouts in options if len(layouts) == len(widths))
    return min(complete, key=lambda layouts: sum(_costs(members, ports, layouts)))


def _costs(members: Sequence[Value], ports: Sequence[Port], layouts: Layouts) -> Iterator[int]:
    trial = {value: layouts[bits_of(value.type)] for value in members}
    for value, layout in trial.items():
        if value.type.layout:
            yield conversion_cost(value.type, laid_out(value.type, layout))
    for port in ports:
        yield _best_for(port, trial)[0]


def _best_for(port: Port, layouts: dict[Value, VmiLayout]) -> tuple[int, VmiLayout]:
    """The layout for an op's port, and its cost with the conversions to and from it."""
    types = {
        value: value.type
        if value.type.layout
        else laid_out(value.type, layouts.get(value, CONTIGUOUS))
        for value in port.values
    }
    fixed = [type for value, type in types.items() if not flow.is_generator(producer(value))]
    first, given = types[port.values[0]], [v.type.layout for v in port.values if v.type.layout]
    have = layout_of((fixed or [first])[0])
    if given or all(type.layout == have for type in fixed):
        cost = port.cost(as_it_is := laid_out(first, have))
        if given or (cost is not None and cost <= 2 * register_count(as_it_is)):
            return cost or 0, (given or [have])[0]
    options = [
        (own + sum(conversion_cost(type, laid_out(type, layout)) for type in fixed), layout)
        for layout in _port_layouts(first, port)
        if (own := port.cost(laid_out(first, layout))) is not None
    ]
    return min(options, key=lambda option: option[0])


def _port_layouts(type: VmiType, port: Port) -> list[VmiLayout]:
    ratios = [ratio for ratio in (1, 2, 4) if ratio * bits_of(type) <= 32]
    arrangements = _arrangements(type.lanes, port.has_slots)
    narrowed = (_narrowed(layout, ratio) for ratio in ratios for layout in arrangements)
    return [layout for layout in dict.fromkeys(narrowed) if layout]


def _convert(op: Op, value: Value, layout: VmiLayout) -> Op | None:
    is_mask = isinstance(value.type, VmiMaskType)
    name = "pto.vmi.ensure_mask_layout" if is_mask else "pto.vmi.ensure_layout"
    return flow.convert(op, value, name, laid_out(value.type, layout))


def _insert_conversions(needs: Sequence[tuple[Op, Value, VmiLayout]]) -> list[Op]:
    # Operands first: converting a result gives its users another value.
    ordered = sorted(needs, key=lambda need: producer(need[1]) is need[0])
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
    source, result = change["source"], change.result.type
    if cost := conversion_cost(source.type, result):
        subject = f"`%{source.name_hint}`" if source.name_hint else "a value"
        message = (
            f"{subject} is converted here from {source.type.layout} to {result.layout}, "
            f"which takes about {counted(cost, 'instruction')}"
        )
        compilation.report(change.finding("layout-conversion", message, severity=Severity.HINT))
