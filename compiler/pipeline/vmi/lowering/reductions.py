"""Reductions and histograms.

Each register is reduced under its own mask, and then the partial results are combined. That is
right for any masks; `vpto-combine-reductions` shortens it where they prove to be the same.
"""

from collections import defaultdict

from compiler.dialect.fields import vmi_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import I32, Scalar, lane_count
from compiler.dialect.vpto.instructions import lanes_of
from compiler.dialect.vpto.vector.rules import register_of, resized
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    Lanes,
    block_groups,
    distinct,
    groups_in,
    laid_out,
    looked_up,
    own_contents,
)
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, Results, as_read
from compiler.pipeline.vmi.lowering.moves import from_contiguous, in_layout, picked


def _reduce(emit: PartEmitter, op: Op) -> Results:
    operation, element = op.name.removeprefix("pto.vmi.vc"), op.element("source")
    if not element.is_integer and element.text not in ("f16", "f32"):
        message = f"`{op.name}` is given {element}, but the hardware reduces integers, f16 and f32"
        raise op.error("element-type", f"{message}; convert with `pto.vmi.vcvt`")
    element = element if operation == "add" else as_read(element)
    width = lanes_of(element.bits)
    totals = _partial_results(emit, op, operation, element)
    registers: list[Value] = []
    places: dict[int, int] = {}  # of each group's result in `registers`
    for groups, (total, *others) in totals.items():
        mask = emit.mask([lane < len(groups) for lane in range(width)])
        for other in others:
            total = emit.like(f"pto.v{operation}", total, other, mask)
        for lane, group in enumerate(groups):
            if group is not None:
                places[group] = len(registers) * width + lane
        registers.append(total)
    wanted = (looked_up(groups, places) for groups in own_contents(vmi_type(op.result)))
    return [[picked(emit, registers, lanes) for lanes in wanted]]


def _partial_results(
    emit: PartEmitter, op: Op, operation: str, element: Scalar
) -> dict[Lanes, list[Value]]:
    """Registers of partial results, by the groups that their first lanes belong to."""
    held = groups_in(op["source"].type, lane_count(op.result.type))
    blocks = [block_groups(groups) for groups in held]
    # Partial results combine lane by lane, so a group must have the same block in each register.
    patterns = set(filter(None, blocks))
    by_blocks = all(blocks) and sum(len(distinct(p)) for p in patterns) == lane_count(
        op.result.type
    )
    partials = defaultdict(list)
    inputs = zip(emit.parts(op["source"]), emit.parts(op["mask"]), held, blocks, strict=True)
    for register, mask, groups, in_blocks in inputs:
        source = emit.cast(register, element)
        if by_blocks and in_blocks:
            active = emit.without_padding(mask, groups)
            partials[in_blocks].append(emit.like(f"pto.vcg{operation}", source, active))
            continue
        widens = operation == "add" and element.is_integer
        type = register_of(resized(element, min(2 * element.bits, 32)) if widens else element)
        for group in distinct(groups):
            active = emit.only(mask, [found == group for found in groups])
            total = emit.value(f"pto.vc{operation}", source, active, result=type)
            partials[(group,)].append(emit.cast(total, element))
    return partials


def _histogram(emit: PartEmitter, op: Op) -> Results:
    name = "pto.chistv2" if op.name == "pto.vmi.vchist" else "pto.dhistv2"
    sources, masks = (in_layout(emit, op[role], CONTIGUOUS) for role in ("source", "mask"))
    held = own_contents(laid_out(vmi_type(op["source"]), CONTIGUOUS))
    bins = list(in_layout(emit, op["acc"], CONTIGUOUS))
    for source, mask, lanes in zip(sources, masks, held, strict=True):
        active = emit.without_padding(mask, lanes)
        bins = [
            emit.like(name, counts, source, active, emit.constant(half, I32))
            for half, counts in enumerate(bins)
        ]
    return [from_contiguous(emit, bins, vmi_type(op.result))]


LOWERINGS = {"vcadd vcmax vcmin": _reduce, "vdhist vchist": _histogram}
