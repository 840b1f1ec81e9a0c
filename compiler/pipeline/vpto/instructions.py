"""Facts about VPTO instructions that the passes, the templates and the lowering of VMI share."""

from compiler.chip import REGISTER_BYTES
from compiler.dialect.ir import Value, producer
from compiler.dialect.types import Scalar, scalar

DMA_LOOPS = 2  # that one copy can run around its bursts
SCALE_ADDRESS_SHIFT = 4  # MX scales lie at a sixteenth of their operand's address
MASK_WIDTHS = (8, 16, 32)
# The `dist` of a load or store, by the bits of a lane and of the narrower element in its low end.
UNPACKING = {(16, 8): "UNPK_B8", (32, 16): "UNPK_B16", (64, 32): "UNPK_B32", (32, 8): "UNPK4"}
PACKING = {(16, 8): "PK_B16", (32, 16): "PK_B32", (64, 32): "PK_B64", (32, 8): "PK4_B32"}

_PATTERN_MASKS = [f"pto.{name}_b{bits}" for name in ("pset", "pge") for bits in MASK_WIDTHS]


def lanes_of(bits: int) -> int:
    """How many lanes of that width a register has."""
    return REGISTER_BYTES * 8 // bits


def signless(bits: int) -> Scalar:
    return scalar(f"i{bits}")


def signed(bits: int) -> Scalar:
    return scalar(f"si{bits}")


def unsigned(bits: int) -> Scalar:
    return scalar(f"ui{bits}")


def pattern_of(mask: Value) -> str | None:
    """Such as `PAT_VL8`, for a mask that is made from one."""
    source = producer(mask, *_PATTERN_MASKS)
    return source.attr("pattern") if source else None


def is_full(mask: Value) -> bool:
    return pattern_of(mask) == "PAT_ALL"
