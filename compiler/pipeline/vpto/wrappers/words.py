"""Builds the 64-bit control words of instructions, folding what is constant."""

from collections.abc import Callable

from compiler.chip import Arch
from compiler.dialect.builder import Builder
from compiler.dialect.interfaces import integers
from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import I1, I8, I64, INDEX, PointerType, known_space_of

Word = Value | int
Expansion = Callable[[Op, "Words"], None]
_ON_WORDS = {
    "addi": integers.ADD,
    "muli": integers.MULTIPLY,
    "divui": integers.unsigned(integers.DIVIDE),
    "andi": integers.AND,
    "ori": integers.OR,
    "shli": integers.shift_left(I64.bits),
    "shrui": integers.unsigned(integers.shift_right(I64.bits)),
}


class Words(Builder):
    """Inserts in front of a wrapper. A Python integer stands for an `i64` constant."""

    def __init__(self, wrapper: Op, arch: Arch) -> None:
        assert wrapper.parent
        super().__init__(wrapper.parent, wrapper.origin, wrapper)
        self.arch = arch

    def word(self, word: Word) -> Value:
        if isinstance(word, int):
            return self.constant(word, I1 if isinstance(word, bool) else I64)
        return word

    def emit(self, name: str, *operands: Word, **parts: object) -> Op:
        return self.op(f"pto.{name}", *map(self.word, operands), **parts)

    def compute(self, name: str, lhs: Word, rhs: Word) -> Word:
        numbers = [w if isinstance(w, int) else constant_of(w) for w in (lhs, rhs)]
        known = [number for number in numbers if number is not None]
        if len(known) == 2 and (folded := _ON_WORDS[name].fold(known, I64, I64)) is not None:
            return folded
        return self.value(f"arith.{name}", self.word(lhs), self.word(rhs))

    def ceil_div(self, word: Word, divisor: int) -> Word:
        return self.compute("divui", self.compute("addi", word, divisor - 1), divisor)

    def round_up(self, word: Word, multiple: int) -> Word:
        return self.compute("muli", self.ceil_div(word, multiple), multiple)

    def low_bits(self, word: Word, count: int) -> Word:
        return self.compute("andi", word, (1 << count) - 1)

    def pack(self, fields: dict[int, Word]) -> Word:
        """`fields` are keyed by their lowest bit."""
        packed: Word = 0
        for position, field in fields.items():
            packed = self.compute("ori", packed, self.compute("shli", field, position))
        return packed

    def address(self, pointer: Value) -> Value:
        return self.value("pto.castptr", pointer, result=I64)

    def index(self, word: Word) -> Value:
        return self.value("arith.index_castui", self.word(word), result=INDEX)

    def advanced(self, pointer: Value, offset: Word) -> Value:
        """`offset` counts bytes."""
        if offset == 0 or (not isinstance(offset, int) and constant_of(offset) == 0):
            return pointer
        raw = self.value(
            "pto.castptr", pointer, result=PointerType(I8, known_space_of(pointer.type))
        )
        moved = self.value("pto.addptr", raw, self.index(offset))
        return self.value("pto.castptr", moved, result=pointer.type)
