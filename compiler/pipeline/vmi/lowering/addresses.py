"""Places in the unified buffer, and what is known of their alignment."""

from math import gcd
from typing import NamedTuple

from compiler.analysis.ranges import constant_of
from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.types import PointerType, element_of
from compiler.pipeline.vmi.lowering.emitter import Emitter

_DEPTH = 6  # how far an offset's arithmetic is followed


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

    def plus(self, emit: Emitter, elements: int) -> "Address":
        return self._replace(offset=emit.plus(self.offset, elements))

    def row(self, emit: Emitter, stride: Value, row: int) -> "Address":
        return self._replace(offset=emit.sum(self.offset, emit.times(stride, row)))

    def is_aligned(self, elements: int) -> bool:
        """Whether an access of so many elements starts a block.

        A number that cannot be followed is trusted for accesses of a block or more, whose
        alignment is the program's duty, and not for shorter ones, which are often packed.
        """
        unknown = self.block if elements >= self.block else 1
        buffer, offsets = self.buffer, [self.offset]
        while len(offsets) < _DEPTH and (moved := producer(buffer, "pto.addptr")):
            buffer = moved["ptr"]
            offsets.append(moved["offset"])
        cast = producer(buffer, "pto.castptr")
        if cast and (constant_of(cast["input"]) or 0) % BLOCK_BYTES:
            return False
        return all(_divisor(offset, unknown, _DEPTH) % self.block == 0 for offset in offsets)

    def pointer(self, emit: Emitter) -> Value:
        base = as_pointer(emit, self.buffer)
        if constant_of(self.offset) == 0:
            return base
        return emit.value("pto.addptr", base, self.offset)


def as_pointer(emit: Emitter, buffer: Value) -> Value:
    if isinstance(buffer.type, PointerType):
        return buffer
    return emit.value("pto.castptr", buffer, result=PointerType(buffer.type.element, Space.VEC))


def _divisor(number: Value, unknown: int, depth: int) -> int:
    """A number that divides every value of `number`."""
    if (known := constant_of(number)) is not None:
        return known
    op = owner(number)
    if op.name == "scf.for" and number is op.body.args[0] and depth:
        return gcd(*(_divisor(op[role], unknown, depth - 1) for role in ("lower", "step")))
    if op.name in ("arith.addi", "arith.subi", "arith.muli", "arith.index_cast") and depth:
        found = [_divisor(operand, unknown, depth - 1) for operand in op.operands]
        return found[0] * found[1] if op.name == "arith.muli" else gcd(*found)
    if op.name == "arith.shli" and depth and 0 <= (shift := constant_of(op["rhs"]) or 0) < 64:
        return _divisor(op["lhs"], unknown, depth - 1) << shift
    return unknown
