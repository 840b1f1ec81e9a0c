"""Plans how to fill a register with given lanes of other registers.

Interleaving and its inverse make all the usual layout changes in a few instructions, so a short
search tries them first. Anything else is picked from each source register by index.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from compiler.dialect.vmi.layouts import VmiType
from compiler.pipeline.vmi.layouts.placement import (
    Lanes,
    contents,
    distinct,
    lane_bits,
    looked_up,
    positions,
)

_PICK_COST = 3  # an index vector, a `vselr` and a `vsel`


class Interleaving(NamedTuple):
    """One of the two results of interleaving, or deinterleaving, two registers."""

    name: str  # intlv or dintlv
    lhs: "Plan"
    rhs: "Plan"
    half: int


Plan = Interleaving | int  # a number is a source register, as it is


def sources_of(wanted: Lanes) -> list[int]:
    """The registers in which these positions lie."""
    return sorted({position // len(wanted) for position in distinct(wanted)})


def plan(wanted: Lanes) -> Plan | None:
    """Steps that bring each wanted position to its lane, if a few can."""
    return _search(wanted, 2 if len(sources_of(wanted)) == 1 else 3)


@lru_cache(maxsize=8192)
def _search(wanted: Lanes, depth: int) -> Plan | None:
    sources, width = sources_of(wanted), len(wanted)
    if len(sources) > 2**depth:
        return None
    if depth == 0:
        in_place = all(at is None or at % width == lane for lane, at in enumerate(wanted))
        return sources[0] if in_place else None
    if (shorter := _search(wanted, depth - 1)) is not None:
        return shorter
    for name, half, inputs in _last_steps(wanted):
        plans = []
        for lanes in filter(distinct, inputs):
            if (found := _search(lanes, depth - 1)) is None:
                break
            plans.append(found)
        else:
            return Interleaving(name, plans[0], plans[-1], half)
    return None


def _last_steps(wanted: Lanes) -> Iterator[tuple[str, int, tuple[Lanes, Lanes]]]:
    """Each instruction that could come last, with what its two inputs would have to hold."""
    width, middle = len(wanted), len(wanted) // 2
    blank = (None,) * middle
    yield "intlv", 0, (wanted[::2] + blank, wanted[1::2] + blank)
    yield "intlv", 1, (blank + wanted[::2], blank + wanted[1::2])
    for half in (0, 1):
        both: list[int | None] = [None] * (2 * width)
        both[half::2] = wanted
        yield "dintlv", half, (tuple(both[:width]), tuple(both[width:]))


@lru_cache(maxsize=1024)
def conversion_cost(source: VmiType, result: VmiType) -> int:
    """About how many instructions it takes to change a value's layout."""
    if source == result:
        return 0
    bits = min(lane_bits(source), lane_bits(result))
    places, picks = positions(source, bits), 0
    instructions: set[tuple[str, Plan, Plan]] = set()
    for lanes in contents(result, bits):
        wanted = looked_up(lanes, places)
        waiting = [plan(wanted)]
        while waiting:
            step = waiting.pop()
            if step is None:
                picks += len(sources_of(wanted))
            elif isinstance(step, Interleaving):
                instructions.add((step.name, step.lhs, step.rhs))
                waiting += [step.lhs, step.rhs]
    return len(instructions) + _PICK_COST * picks
