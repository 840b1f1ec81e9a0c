"""Where a vector or mask load or store reaches: the fact that the address passes read."""

from enum import Enum, auto
from typing import NamedTuple

from compiler.chip import BLOCK_BYTES
from compiler.dialect.fields import OpLike
from compiler.dialect.types import INDEX


class OffsetUnit(Enum):
    """What an offset counts."""

    ELEMENT = auto()  # of the base pointer
    BYTE = auto()
    WORD = auto()
    BLOCK = auto()
    MASK = auto()  # the alignment of a mask in memory, which depends on `dist`


_UNIT_BYTES = {OffsetUnit.BYTE: 1, OffsetUnit.WORD: 4, OffsetUnit.BLOCK: BLOCK_BYTES}
_MASK_ALIGNMENT = {"NORM": 32, "DS": 32, "US": 16, "PK": 16}
ANY_CONSTANT = range(-(2**63), 2**63)


class Addressing(NamedTuple):
    """The names of the operands and result that make up an op's address.

    The plain form accesses `base + offset`. The post-update form, which has the result
    `updated_base`, accesses `base` and returns `base + offset`.
    """

    base: str
    offset: str | None = None
    unit: OffsetUnit = OffsetUnit.ELEMENT
    updated_base: str | None = None  # None: the op has no post-update form
    only_advances: bool = False  # the plain form too accesses `base`, whatever the offset
    immediate: range | None = None  # the offset must be a constant, out of these

    def is_post_update(self, op: OpLike) -> bool:
        return self.updated_base is not None and op.has(self.updated_base)

    def adds_offset(self, op: OpLike) -> bool:
        """Whether this op accesses `base + offset`, and not `base` itself."""
        return self.offset is not None and not self.only_advances and not self.is_post_update(op)

    def absorbs_addptr(self, op: OpLike) -> bool:
        """Whether any number of elements can move from its base to its offset."""
        is_free = self.unit is OffsetUnit.ELEMENT and self.adds_offset(op) and not self.immediate
        return is_free and op[self.offset or ""].type == INDEX

    def unit_bytes(self, op: OpLike) -> int:
        if self.unit is OffsetUnit.ELEMENT:
            return op.element(self.base).bytes
        if self.unit is OffsetUnit.MASK:
            return _MASK_ALIGNMENT[op.attr("dist")]
        return _UNIT_BYTES[self.unit]

    def distance(self, op: OpLike, offset: int) -> int:
        """The bytes that an offset stands for. One that counts blocks is unsigned."""
        is_negative = self.unit is OffsetUnit.BLOCK and offset < 0
        return (offset + 2**16 * is_negative) * self.unit_bytes(op)
