"""Gives each `pred` mask the granularity of the vectors that it is used with.

Masks that are combined, or that meet through control flow, share one. A use that needs another
gets a conversion.
"""

from dataclasses import replace

from compiler.dialect.ir import Op, Value, producer, retype
from compiler.dialect.types import VmiMaskType, VmiVectorType, element_of, narrowed
from compiler.dialect.vmi.layouts import MaskLogic
from compiler.dialect.vpto.instructions import MaskedLanes
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vmi.logical_values import (
    by_control_flow,
    convert,
    holds_logical_values,
    logical,
    logical_values,
    update_signatures,
)
from compiler.pipeline.vmi.one_spelling import respell

_UNUSED_BITS = 32  # of a mask that governs nothing


def run(module: Op, compilation: Compilation) -> None:
    if holds_logical_values(module):
        assign_granularity(module)


def assign_granularity(module: Op) -> None:
    respell(module)
    if not any(map(_is_open, logical_values(module))):
        return
    partition = by_control_flow(module)
    needs: list[tuple[Op, Value, int]] = []
    for op in module.nested():
        values = logical((*op.operands, *op.results)) if op.spec.level == "vmi" else []
        masks = [value for value in dict.fromkeys(values) if isinstance(value.type, VmiMaskType)]
        if vectors := [value for value in values if isinstance(value.type, VmiVectorType)]:
            declared = op.spec.fact(MaskedLanes)
            governed = op[declared.role] if declared else vectors[0]
            needs += [
                (op, mask, element_of(governed.type).bits) for mask in masks if _is_open(mask)
            ]
        elif op.spec.fact(MaskLogic):
            partition.join(masks)

    # Results come first: a comparison makes its mask once, however often it is used.
    needs.sort(key=lambda need: producer(need[1]) is not need[0])
    chosen = {partition.leader(mask): bits for _, mask, bits in reversed(needs)}
    for mask in filter(_is_open, logical_values(module)):
        retype(
            mask,
            replace(
                narrowed(mask.type, VmiMaskType),
                bits=chosen.get(partition.leader(mask), _UNUSED_BITS),
            ),
        )
    for op, mask, bits in reversed(needs):  # operands first, while they are still the same values
        if narrowed(mask.type, VmiMaskType).bits != bits:
            convert(
                op,
                mask,
                "pto.vmi.ensure_mask_granularity",
                replace(narrowed(mask.type, VmiMaskType), bits=bits),
            )
    update_signatures(module)


def _is_open(value: Value) -> bool:
    return isinstance(value.type, VmiMaskType) and value.type.bits is None
