"""Mask registers. One is 256 bools, one for each byte; a lane obeys that of its first byte."""

from functools import cache

import numpy as np

from compiler.chip import REGISTER_BYTES
from compiler.dialect.ir import Op
from compiler.dialect.types import MaskType, narrowed
from compiler.dialect.vpto.vector.masks import GRANULARITIES
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.data import Array, Data, lanewise
from compiler.simulator.numerics.elements import wrapper
from compiler.simulator.numerics.lanes import choose, deinterleave, interleave, padded, spread

_HALF = REGISTER_BYTES // 2


def lanes_of(mask: Data, size: int) -> Data:
    """The mask as lanes of `size` bytes see it."""
    return mask.at(np.s_[::size])


def active(mask: Data, register: Data) -> Array:
    return mask.values[:: register.values.itemsize]


def mask_from(lanes: Data) -> Data:
    return spread(lanes, REGISTER_BYTES // lanes.values.size)


@cache
def _first(count: int, lanes: int) -> Data:
    return mask_from(Data(np.arange(lanes) < count))


def _each_granularity(*stems: str) -> list[str]:
    return [f"pto.{stem}_b{bits}" for stem in stems for bits in GRANULARITIES]


def _lane_bytes(op: Op) -> int:
    return narrowed(op.result.type, MaskType).bits // 8


@executes(*_each_granularity("pset", "pge"))
def _pattern(op: Op) -> Action:
    name, lanes = op.string("pattern").removeprefix("PAT_"), REGISTER_BYTES // _lane_bytes(op)
    lane = np.arange(lanes)
    named = {
        "ALL": lane >= 0,
        "ALLF": lane < 0,
        "H": lane >= lanes // 2,
        "Q": lane >= lanes * 3 // 4,
        "M3": lane % 3 == 0,
        "M4": lane % 4 == 0,
    }
    mask = mask_from(Data(named[name] if name in named else lane < int(name.removeprefix("VL"))))
    return lambda: mask


@executes(*_each_granularity("plt"))
def _tail(op: Op) -> Action:
    lanes, wrap = REGISTER_BYTES // _lane_bytes(op), wrapper(op.element("scalar"))

    def take(scalar: int) -> tuple[Data, int]:
        count = min(scalar % 2**32, lanes)  # the counter is unsigned
        return _first(count, lanes), wrap(scalar - count)

    return take


@executes(*_each_granularity("pltm"))
def _numbered_tail(op: Op) -> Action:
    lanes = REGISTER_BYTES // _lane_bytes(op)
    return lambda loop, bound: _first(
        min(max(bound % 2**32 - loop % 2**16 * lanes, 0), lanes), lanes
    )


@executes(*_each_granularity("pintlv", "pdintlv"))
def _shuffle(op: Op) -> Action:
    shuffle, size = deinterleave if "pdintlv" in op.name else interleave, _lane_bytes(op)
    return lambda lhs, rhs: shuffle(lhs, rhs, size)


action("pto.pand")(lambda src0, src1, mask: lanewise(lambda a, b, m: a & b & m, src0, src1, mask))
action("pto.por")(lambda src0, src1, mask: lanewise(lambda a, b, m: (a | b) & m, src0, src1, mask))
action("pto.pxor")(lambda src0, src1, mask: lanewise(lambda a, b, m: (a ^ b) & m, src0, src1, mask))
action("pto.pnot")(lambda input, mask: lanewise(lambda a, m: ~a & m, input, mask))
action("pto.psel")(lambda src0, src1, mask: choose(mask, src0, src1))
action("pto.pbitcast")(lambda input: input)


@executes("pto.ppack", "pto.punpack")
def _resize(op: Op) -> Action:
    start = _HALF if op.attr("part") == "HIGHER" else 0
    if op.name == "pto.ppack":
        return lambda input: padded(lanes_of(input, 2), REGISTER_BYTES, start)
    return lambda input: spread(input.at(np.s_[start : start + _HALF]), 2)
