"""Chains the accesses of a straight run: each hands its pointer, moved on, to the next.

A constant offset is free, and a chain orders its accesses. So a run is only chained where that
saves arithmetic.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xdsl.ir import Block

from compiler.analysis.integers import AffineForms, Integers
from compiler.chip import Arch
from compiler.dialect.builder import Builder
from compiler.dialect.interfaces.views import Slices
from compiler.dialect.ir import Op, Value, constant_of, ops_in, owner, producer
from compiler.dialect.types import PointerType
from compiler.integers.affine import Affine
from compiler.pipeline.vpto.addresses.access import Obstacle, StridedAccess
from compiler.pipeline.vpto.addresses.scalars import BlockOrder, is_arithmetic, write_sum

_SHORTEST = 3


class _AccessRun(NamedTuple):
    accesses: Sequence[StridedAccess]
    step: Affine[Value]


def exact_forms(integers: Integers[Value]) -> AffineForms[Value]:
    """Sums in which nothing wraps around, so that offsets of any width add to pointers."""

    def cannot_wrap(value: Value) -> bool:
        op = owner(value)
        promised = "nsw" in str(op.attributes.get("overflowFlags"))
        return isinstance(op.spec.view, Slices) or promised or integers.bounded(value) is not None

    return AffineForms(integers, cannot_wrap)


def chain_runs(block: Block, forms: AffineForms[Value], arch: Arch) -> list[Value]:
    """Gives the values that the accesses no longer use."""
    alike: dict[Hashable, list[StridedAccess]] = defaultdict(list)
    for access in filter(None, map(StridedAccess.of, ops_in(block))):
        if access.can_post_update(arch):
            roots = (a for a in forms.of(access.base).terms if isinstance(a.type, PointerType))
            alike[access.op.spec, access.unit, next(roots)].append(access)
    order = BlockOrder(block)
    runs = [run for accesses in alike.values() for run in _runs(accesses, forms, order)]
    replaced = [value for run in runs for access in run.accesses for value in access.address]
    for accesses, step in sorted(runs, key=lambda run: order.positions[run.accesses[0].op]):
        first = accesses[0]
        order.advance(step.terms, first.op)
        builder = Builder.before(first.op)
        written = write_sum(builder, step, first.step_type)
        pointer = first.pointer(builder, first.base, first.offset)
        for access in accesses[:-1]:
            pointer = access.post_update(pointer, written)
        accesses[-1].redirect(pointer)
    return replaced


def _runs(
    accesses: Sequence[StridedAccess], forms: AffineForms[Value], order: BlockOrder
) -> Iterator[_AccessRun]:
    def address(access: StridedAccess) -> Affine[Value]:
        base = forms.of(access.base)
        return base + forms.of(access.offset) * access.unit if access.offset else base

    distances = [later - earlier for earlier, later in pairwise(map(address, accesses))]
    start = 0
    while start < len(distances):
        last = start + 1
        while last < len(distances) and distances[last] == distances[start]:
            last += 1
        run = accesses[start : last + 1]
        step = _step(run, distances[start], forms) if len(run) >= _SHORTEST else None
        if step and order.can_advance(step.terms, run[0].op):
            yield _AccessRun(run, step)
            last += 1
        start = last


def _step(
    run: Sequence[StridedAccess], distance: Affine[Value], forms: AffineForms[Value]
) -> Affine[Value] | None:
    """The step that chains a run; None if it cannot be chained, or is not worth it."""
    first, second = run[:2]
    starts_at_base = first.offset is None or constant_of(first.offset) == 0
    if distance.terms:
        # Offsets 0, s, 2s...: the step is at hand. If an unsigned one has its top bit set, the
        # second access lies far outside UB, chained or not.
        is_at_hand = starts_at_base and all(access.base is first.base for access in run)
        if not is_at_hand or second.offset is None or first.addressing.immediate:
            return None
        later = [access.offset for access in run[2:] if access.offset]
        return Affine.atom(second.offset) if _spared(later) else None
    offsets = [access.offset for access in run if access.offset and access.is_unsigned]
    saved = _spared([value for access in run[1:] for value in access.address])
    if (
        saved <= len(run) - starts_at_base
        or any(forms.integers.range(offset).low < 0 for offset in offsets)
        or not first.can_point_at(constant_of(first.offset) if first.offset else 0)
    ):
        return None
    try:
        steps = [access.step_for(distance, forms) for access in run[:-1]]  # each must allow it
    except Obstacle:
        return None
    return steps[0]


def _spared(values: list[Value]) -> int:
    """How many ops go if each of these loses one use. A constant `addptr` was free anyway."""
    uses_left: dict[Op, int] = {}
    count, waiting = 0, list(values)
    while waiting:
        op = producer(waiting.pop())
        if op and op.operands and is_arithmetic(op):
            if op not in uses_left:
                uses_left[op] = sum(1 for result in op.results for _ in result.uses)
            uses_left[op] -= 1
            if not uses_left[op]:
                count += constant_of(op.operands[-1]) is None or not isinstance(
                    op.spec.view, Slices
                )
                waiting += op.operands
    return count
