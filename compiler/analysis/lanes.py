"""Which lanes of a loaded register are used. A load fills all of them, even from a short buffer."""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.chip import REGISTER_BYTES
from compiler.dialect.interfaces.reaches import Bursts, Computed, MarksPrefix
from compiler.dialect.ir import Op, Value, block_of, constant_of, producer, users
from compiler.dialect.types import MaskType, VmiMaskType, lane_count, space_of

_LONGEST_WAY = 32  # of ops from a load to a store


def constant_lanes(mask: Value) -> int | None:
    """How many leading lanes a mask marks, if it marks just those on every run."""
    op = producer(mask)
    if not op or not (prefix := op.spec.fact(MarksPrefix)):
        return None
    numbers = [number for number in map(constant_of, op.operands) if number is not None]
    results = prefix.results(op, numbers) if len(numbers) == len(op.operands) else None
    return results[0] if results else None


def lanes_in(mask: Value) -> int:
    type = mask.type
    return REGISTER_BYTES * 8 // type.bits if isinstance(type, MaskType) else int(lane_count(type))


def fills_register(op: Op) -> bool:
    return any(isinstance(r, Computed) and r.fills_register for r in op.reaches().values())


class WayToStore(NamedTuple):
    """One of the ways on which a loaded register gets to a store."""

    masks: Sequence[Value]  # that it passes, as far as they are known when the load runs
    is_known: bool  # nothing else can keep a lane from the store


def way_from(load: Op) -> WayToStore:
    op, masks, is_stored = load, list[Value](), False
    for _ in range(_LONGEST_WAY):
        data = (result for result in op.results if not space_of(result.type))
        following = next((user for result in data for user in users(result)), None)
        if following is None or following.spec.is_terminator or following.regions:
            break
        op = following
        masks += (v for v in op.operands if isinstance(v.type, MaskType | VmiMaskType))
        if not op.spec.is_pure:
            is_stored = bool(masks) or op.spec.level == "vmi"
            break
    ready = [m for m in masks if constant_lanes(m) is not None or _is_made_before(m, load)]
    return WayToStore(ready, is_stored and len(ready) == len(masks))


def _is_made_before(value: Value, op: Op) -> bool:
    """For a value that a user of the op's result can see."""
    maker, block = producer(value), block_of(value)
    if not block or not block.is_ancestor(op):
        return False
    inside = block.find_ancestor_op_in_block(op)
    return maker is None or (inside is not None and maker.is_before_in_block(inside))


def used_part(load: Op, bursts: Bursts, active: Sequence[object]) -> Bursts:
    """`active` has what each mask of `way_from` holds. Where nothing tells, one byte is sure."""
    masks, is_known = way_from(load)
    shares = [
        bursts.run * count // lanes_in(mask) if isinstance(count, int) else 1
        for mask, count in zip(masks, active, strict=True)
    ]
    return bursts._replace(run=min([bursts.run if is_known else 1, *shares]))
