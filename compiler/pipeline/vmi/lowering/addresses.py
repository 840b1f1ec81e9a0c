"""Places in the unified buffer, and what is known of their alignment."""

from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import I64, INDEX, PointerType, element_of, item_type_of
from compiler.pipeline.vmi.lowering.emitter import PartEmitter


class Address(NamedTuple):
    buffer: Value
    offset: Value  # in elements

    @classmethod
    def of(cls, op: Op) -> "Address":
        return cls(op.get("source") or op["destination"], op["offset"])

    @property
    def block(self) -> int:
        """The number of elements in a 32-byte block."""
        return BLOCK_BYTES // element_of(self.buffer.type).bytes

    def plus(self, emit: PartEmitter, elements: int) -> "Address":
        return self._replace(offset=emit.plus(self.offset, elements))

    def row(self, emit: PartEmitter, stride: Value, row: int) -> "Address":
        return self._replace(offset=emit.sum(self.offset, emit.times(stride, row)))

    def is_aligned(self, emit: PartEmitter) -> bool:
        """Whether it is sure to start a block."""
        return self._has_aligned_base(emit) and emit.integers.is_multiple(self.offset, self.block)

    def _has_aligned_base(self, emit: PartEmitter) -> bool:
        return emit.integers.is_multiple(self.buffer, BLOCK_BYTES)

    def past_block(self, emit: PartEmitter) -> Value:
        """The number of elements that lie before it in its block."""
        position = self.offset
        if not self._has_aligned_base(emit):
            address = emit.value("pto.castptr", self.pointer(emit), result=I64)
            size = emit.constant(BLOCK_BYTES // self.block)
            position = emit.like("arith.divui", emit.as_integer(address, INDEX), size)
        return emit.like("arith.andi", position, emit.constant(self.block - 1))

    def pointer(self, emit: PartEmitter) -> Value:
        base = as_pointer(emit, self.buffer)
        if constant_of(self.offset) == 0:
            return base
        return emit.value("pto.addptr", base, self.offset)


def as_pointer(emit: PartEmitter, buffer: Value) -> Value:
    if isinstance(buffer.type, PointerType):
        return buffer
    return emit.value(
        "pto.castptr", buffer, result=PointerType(item_type_of(buffer.type), Space.VEC)
    )
