"""A layout as a map from logical lanes to the lanes of registers.

A position counts physical lanes through a value's registers: `register * lanes + lane`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from compiler.chip import BLOCK_BYTES, REGISTER_BYTES
from compiler.dialect.types import VmiLayout, VmiMaskType, VmiVectorType
from compiler.dialect.vmi.layouts import VmiType, register_count
from compiler.dialect.vpto.instructions import lanes_of
from compiler.rounding import round_up

T = TypeVar("T", bound=VmiType)
# What each lane of one register holds or is to hold; None is padding, which may hold anything.
Lanes = tuple[int | None, ...]

CONTIGUOUS = VmiLayout("contiguous")


def strided(stride: int) -> VmiLayout:
    return VmiLayout("contiguous", lane_stride=stride)


def deinterleaved(factor: int) -> VmiLayout:
    return VmiLayout("deinterleaved", factor) if factor > 1 else CONTIGUOUS


def laid_out(type: T, layout: VmiLayout) -> T:
    return replace(type, layout=layout)


def layout_of(type: VmiType) -> VmiLayout:
    assert type.layout, f"{type} has no layout"
    return type.layout


def bits_of(type: VmiType) -> int:
    """The width of an element, or a mask's granularity."""
    bits = type.element.bits if isinstance(type, VmiVectorType) else type.bits
    assert bits, f"{type} has no granularity"
    return bits


def lane_bits(type: VmiType) -> int:
    """The width of a lane of its registers. A strided mask is held as one of wider lanes."""
    is_mask = isinstance(type, VmiMaskType)
    return min(bits_of(type) * layout_of(type).lane_stride, 32) if is_mask else bits_of(type)


@lru_cache(maxsize=1024)
def positions(type: VmiType, bits: int) -> tuple[int, ...]:
    """Where each logical lane starts, in registers that are read as lanes of `bits` bits."""
    layout, width = layout_of(type), lanes_of(bits)
    step = bits_of(type) * layout.lane_stride // bits
    if layout.kind == "num_groups":
        slots = layout.slots or width // step
        return tuple(lane // slots * width + lane % slots * step for lane in range(type.lanes))
    # Runs of lanes are dealt out to the parts in turn, and each part starts a new register.
    run = BLOCK_BYTES * 8 // bits_of(type) if layout.kind == "block_deinterleaved" else 1
    found, start = [0] * type.lanes, 0
    for part in range(layout.factor):
        dealt = [lane for lane in range(type.lanes) if lane // run % layout.factor == part]
        for index, lane in enumerate(dealt):
            found[lane] = start + index * step
        start += round_up(len(dealt) * step, width)
    return tuple(found)


@lru_cache(maxsize=1024)
def contents(type: VmiType, bits: int) -> tuple[Lanes, ...]:
    """The logical lanes in each register: the inverse of `positions`."""
    width = lanes_of(bits)
    held: list[int | None] = [None] * (register_count(type) * width)
    for lane, position in enumerate(positions(type, bits)):
        held[position] = lane
    return tuple(tuple(held[start : start + width]) for start in range(0, len(held), width))


def own_contents(type: VmiType) -> tuple[Lanes, ...]:
    return contents(type, lane_bits(type))


@lru_cache(maxsize=1024)
def groups_in(type: VmiType, groups: int) -> tuple[Lanes, ...]:
    """The group that each lane of each register belongs to."""
    size = type.lanes // groups
    return tuple(
        tuple(None if lane is None else lane // size for lane in lanes)
        for lanes in own_contents(type)
    )


def looked_up(lanes: Lanes, table: Sequence[int] | Mapping[int, int]) -> Lanes:
    """Each lane's entry in the table. Padding stays padding."""
    return tuple(None if lane is None else table[lane] for lane in lanes)


def distinct(lanes: Lanes) -> list[int]:
    return [lane for lane in dict.fromkeys(lanes) if lane is not None]


def block_groups(groups: Lanes) -> Lanes | None:
    """The group in each 32-byte block of a register, if each block has a group to itself."""
    size = len(groups) * BLOCK_BYTES // REGISTER_BYTES
    blocks = [distinct(groups[start : start + size]) for start in range(0, len(groups), size)]
    if sum(map(len, blocks)) > len(distinct(groups)) or max(map(len, blocks)) > 1:
        return None
    return tuple(block[0] if block else None for block in blocks)
