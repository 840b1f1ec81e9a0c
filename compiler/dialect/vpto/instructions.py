"""Facts about VPTO instructions that the passes, the templates and the lowering of VMI share."""

from enum import Enum, auto
from typing import NamedTuple

from compiler.chip import REGISTER_BYTES, Pipe
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Scalar, scalar

DMA_LOOPS = 2  # that one copy can run around its bursts
SCALE_ADDRESS_SHIFT = 4  # MX scales lie at a sixteenth of their operand's address
MASK_WIDTHS = (8, 16, 32)
# The `dist` of a load or store, by the bits of a lane and of the narrower element in its low end.
UNPACKING = {(16, 8): "UNPK_B8", (32, 16): "UNPK_B16", (64, 32): "UNPK_B32", (32, 8): "UNPK4"}
PACKING = {(16, 8): "PK_B16", (32, 16): "PK_B32", (64, 32): "PK_B64", (32, 8): "PK4_B32"}
_SINGLE_LANES = ("BRC_B8", "BRC_B16", "BRC_B32", "1PT_B8", "1PT_B16", "1PT_B32")


def lanes_of(bits: int) -> int:
    """How many lanes of that width a register has."""
    return REGISTER_BYTES * 8 // bits


def signless(bits: int) -> Scalar:
    return scalar(f"i{bits}")


def signed(bits: int) -> Scalar:
    return scalar(f"si{bits}")


def unsigned(bits: int) -> Scalar:
    return scalar(f"ui{bits}")


class Unaligned:
    """For `facts`: the instruction takes addresses that do not start a block."""


class RunsInScope:
    """For `facts`: the instruction names no register, but still belongs in a vector scope."""


class LaneUse(Enum):
    """For `facts`: which lanes of its operands a lane of the instruction's result depends on."""

    APART = auto()  # those at the same place in the register, and in the same way at every place
    REDUCED = auto()  # all that its mask enables, and no other


class MaskedLanes(NamedTuple):
    """For `facts`: each mask of the op has one bit for each lane of this operand or result."""

    role: str


def takes_any_address(spec: OpSpec, dist: object) -> bool:
    is_one_lane = dist in _SINGLE_LANES or spec.pipe is Pipe.S
    return is_one_lane or spec.fact(Unaligned) is not None
