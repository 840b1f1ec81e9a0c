"""Builds the instructions that stand for one VMI op."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

from compiler.analysis.integers import Integers
from compiler.chip import REGISTER_BYTES
from compiler.dialect.builder import Builder, Operands
from compiler.dialect.fields import scalar_type, vmi_type
from compiler.dialect.ir import Op, Value, constant_of, producer
from compiler.dialect.types import (
    I32,
    INDEX,
    MaskType,
    RegisterType,
    Scalar,
    Type,
    VmiMaskType,
    VmiVectorType,
    element_of,
)
from compiler.dialect.vmi.layouts import VmiType
from compiler.dialect.vpto.instructions import lanes_of, signless, unsigned
from compiler.dialect.vpto.vector.masks import PATTERN
from compiler.dialect.vpto.vector.rules import register_of
from compiler.pipeline.vmi.layouts.placement import Lanes, lane_bits
from compiler.pipeline.vmi.one_to_n import Parts

Results = Sequence[Parts]


class SplitValue(NamedTuple):
    """A logical value in its registers."""

    type: VmiType
    registers: Parts


def data_operands(op: Op) -> list[Value]:
    """The op's operands, without the mask that governs it."""
    roles = (role for role in op.spec.operands if role not in ("mask", "seed"))
    return [value for role in roles for value in op.all(role)]


def part_type(type: Type) -> Type:
    """The type of each register of a logical value; any other value is its own one part."""
    if isinstance(type, VmiVectorType):
        return register_of(type.element)
    return MaskType(lane_bits(type)) if isinstance(type, VmiMaskType) else type


def width_of(register: Value) -> int:
    """The bits in each lane of a vector or mask register."""
    type = register.type
    return type.bits if isinstance(type, MaskType) else element_of(type).bits


def width_for(lanes: int) -> int:
    """The bits in each lane of a register that has so many."""
    return REGISTER_BYTES * 8 // lanes


def as_read(element: Scalar) -> Scalar:
    """VMI reads a signless integer as unsigned, where VPTO would read it as signed."""
    return unsigned(element.bits) if element.is_signless else element


class PartEmitter(Builder):
    """A pure instruction is made once, however often it is asked for.

    `known_masks` has the lanes of each mask register that is a constant.
    """

    def __init__(
        self,
        op: Op,
        parts: Callable[[Value], Parts],
        known_masks: dict[Value, tuple[bool, ...]],
        integers: Integers[Value],
    ) -> None:
        self.integers = integers
        assert op.parent
        super().__init__(op.parent, op.origin, op)
        self.parts = parts
        self._known_masks = known_masks
        self._made: dict[tuple[object, ...], Parts] = {}

    def held(self, value: Value) -> SplitValue:
        return SplitValue(vmi_type(value), self.parts(value))

    def results(self, name: str, /, *operands: Operands, **parts: Hashable) -> Parts:
        key = (name, *operands, *parts.items())
        if key not in self._made:
            self._made[key] = self.op(name, *operands, **parts).results
        return self._made[key]

    def value(self, name: str, /, *operands: Operands, **parts: object) -> Value:
        return self.results(name, *operands, **parts)[0]

    def like(self, name: str, first: Value, *operands: Value, **parts: object) -> Value:
        """An op whose result has the type of its first operand."""
        return self.value(name, first, *operands, result=first.type, **parts)

    def everywhere(self, name: str, first: Value, *operands: Value, **parts: object) -> Value:
        """The same, with every lane active."""
        return self.like(name, first, *operands, self.all_on(width_of(first)), **parts)

    def plus(self, number: Value, amount: int) -> Value:
        if not amount:
            return number
        if (known := constant_of(number)) is not None:
            return self.constant(known + amount, scalar_type(number))
        return self.like("arith.addi", number, self.constant(amount, scalar_type(number)))

    def times(self, index: Value, factor: int) -> Value:
        if (known := constant_of(index)) is not None or factor == 0:
            return self.constant((known or 0) * factor)
        return index if factor == 1 else self.like("arith.muli", index, self.constant(factor))

    def sum(self, index: Value, other: Value) -> Value:
        known = constant_of(other)
        return self.like("arith.addi", index, other) if known is None else self.plus(index, known)

    def as_integer(self, number: Value, type: Scalar) -> Value:
        """An index as an integer, or an unsigned integer as an index."""
        if (known := constant_of(number)) is not None:
            return self.constant(known % 2 ** scalar_type(number).bits, type)
        name = "arith.index_castui" if type == INDEX else "arith.index_cast"
        return self.value(name, number, result=type)

    def cast(self, register: Value, type: Type) -> Value:
        """The same bits as another type of register, or as a register of other elements."""
        if isinstance(type, Scalar) and isinstance(register.type, RegisterType):
            type = register_of(type)
        name = "pto.pbitcast" if isinstance(type, MaskType) else "pto.vbitcast"
        if register.type != type and (earlier := producer(register, name)):
            register = earlier["input"]
        if register.type == type:
            return register
        if isinstance(type, MaskType) and (lanes := self._known_masks.get(register)):
            # A narrower lane takes after the one that it lies in.
            bits, old = type.bits, width_of(register)
            return self.mask([lanes[lane * bits // old] for lane in range(lanes_of(bits))])
        return self.value(name, register, result=type)

    def plain(self, register: Value) -> Value:
        """Low-precision elements as integers, as instructions that move lanes take them."""
        is_odd = isinstance(register.type, RegisterType) and register.type.element.is_low_precision
        return self.cast(register, unsigned(width_of(register))) if is_odd else register

    def splat(self, number: Value, element: Scalar) -> Value:
        if element.is_low_precision:  # which `vdup` does not take
            return self.value("pto.vbr", number, result=register_of(element))
        everywhere = self.all_on(element.bits)
        return self.value("pto.vdup", number, everywhere, result=register_of(element))

    def filled(self, bits: int, element: Scalar) -> Value:
        """A register with this bit pattern in each lane."""
        carrier = element if element.is_integer else signless(element.bits)
        return self.cast(self.splat(self.constant(bits, signless(element.bits)), carrier), element)

    def select(self, mask: Value, on: Value, off: Value) -> Value:
        if self.is_all_on(mask):
            return on
        on = self.plain(on)
        mask = self.cast(mask, MaskType(width_of(on)))
        return self.like("pto.vsel", on, self.cast(off, on.type), mask)

    def compare(self, lhs: Value, relation: str, rhs: Value) -> Value:
        mask = self.all_on(width_of(lhs))
        return self.value("pto.vcmp", lhs, rhs, mask, result=mask.type, cmp_mode=relation)

    def all_on(self, bits: int) -> Value:
        return self._first(lanes_of(bits), bits)

    def is_all_on(self, mask: Value) -> bool:
        return all(self._known_masks.get(mask, [False]))

    def is_all_off(self, mask: Value) -> bool:
        return not any(self._known_masks.get(mask, [True]))

    def mask(self, lanes: Sequence[bool]) -> Value:
        """A constant mask, whose granularity follows from the number of lanes."""
        bits = width_for(len(lanes))
        # Each edge toggles the lanes before it; a fine, regular pattern is interleaved instead.
        edges = [n for n, (was, now) in enumerate(pairwise([*lanes, False]), 1) if was != now]
        if len(edges) <= 1:
            return self._first(edges[0] if edges else 0, bits)
        evens, odds = lanes[::2], lanes[1::2]
        if len(edges) > 4 and (evens == odds or not any(evens) or not any(odds) or _repeats(lanes)):
            halves = (self.mask(_continued(half)) for half in (evens, odds))
            made = self.results(f"pto.pintlv_b{bits}", *halves)[0]
        else:
            made = self._first(edges[0], bits)
            for edge in edges[1:]:
                made = self.everywhere("pto.pxor", made, self._first(edge, bits))
        self._known_masks[made] = tuple(lanes)
        return made

    def _first(self, count: int, bits: int) -> Value:
        width = lanes_of(bits)
        pattern = {0: "PAT_ALLF", width: "PAT_ALL"}.get(count, f"PAT_VL{count}")
        if pattern in PATTERN.choices:
            made = self.value(f"pto.pset_b{bits}", pattern=pattern)
        else:
            made = self.value(f"pto.plt_b{bits}", self.constant(count, I32))
        self._known_masks[made] = (True,) * count + (False,) * (width - count)
        return made

    def only(self, mask: Value | None, lanes: Sequence[bool]) -> Value:
        """The mask, if there is one, with all but these lanes off."""
        if mask is None:
            return self.mask(lanes)
        mask = self.cast(mask, MaskType(width_for(len(lanes))))
        if known := self._known_masks.get(mask):
            return self.mask([one and other for one, other in zip(known, lanes, strict=True)])
        return mask if all(lanes) else self.everywhere("pto.pand", mask, self.mask(lanes))

    def without_padding(self, mask: Value | None, lanes: Lanes) -> Value:
        return self.only(mask, [lane is not None for lane in lanes])


def _repeats(lanes: Sequence[bool]) -> bool:
    return lanes[: len(lanes) // 2] == lanes[len(lanes) // 2 :]


def _continued(half: Sequence[bool]) -> list[bool]:
    """Any mask that starts so will do; this one stays as regular as its start."""
    return [*half, *half] if _repeats(half) else [*half, *[False] * len(half)]
