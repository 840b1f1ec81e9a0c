"""Builds the body of one LLVM function, and folds constants as it goes."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from compiler.diagnostics import Span
from compiler.emit.llvm.values import (
    I1,
    I64,
    VOID,
    Type,
    Value,
    constant,
    integer,
    pointer,
    returning,
)
from compiler.emit.text import Line, listed

_FOLDS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "lshr": operator.rshift,
}
_RIGHT_IDENTITIES = {"mul": 1, "or": 0, "shl": 0, "lshr": 0}
_FOLDED_CASTS = ("trunc", "zext", "sext", "bitcast", "inttoptr", "ptrtoint")


@dataclass
class BasicBlock:
    """A basic block. As in MLIR, jumps pass it arguments, which become its phi nodes."""

    label: str
    types: Sequence[Type]
    span: Span | None
    parameters: list[Value] = field(default_factory=list)
    incoming: list[tuple["BasicBlock", Sequence[Value]]] = field(default_factory=list)
    body: list[Line] = field(default_factory=list)

    def __str__(self) -> str:
        return f"label %{self.label}"

    def lines(self) -> Iterator[Line]:
        yield Line(f"{self.label}:", self.span)
        for at, parameter in enumerate(self.parameters):
            edges = (f"[ {values[at].text}, %{block.label} ]" for block, values in self.incoming)
            yield Line(f"  {parameter.text} = phi {parameter.type} {listed(edges)}", self.span)
        yield from self.body


class InstructionBuilder:
    """Appends instructions to the block that was started last."""

    def __init__(self, parameter_types: Iterable[Type], span: Span) -> None:
        self.span = span  # of the statement that the next instructions come from
        self._numbers, self._labels = count(), count(1)
        self.parameters = list(map(self._fresh, parameter_types))
        self._blocks = [BasicBlock("entry", (), span)]
        self._slots: list[Line] = []

    def lines(self) -> list[Line]:
        label, *rest = (line for block in self._blocks for line in block.lines())
        return [label, *self._slots, *rest]

    def _fresh(self, type: Type) -> Value:
        return Value(type, f"%{next(self._numbers)}")

    def do(self, text: str) -> None:
        self._blocks[-1].body.append(Line(f"  {text}", self.span))

    def compute(self, type: Type, text: str) -> Value:
        value = self._fresh(type)
        self.do(f"{value.text} = {text}")
        return value

    # Control flow

    def block(self, role: str, types: Sequence[Type] = ()) -> BasicBlock:
        return BasicBlock(f"{role}.{next(self._labels)}", types, self.span)

    def start(self, block: BasicBlock) -> list[Value]:
        self._blocks.append(block)
        block.parameters = list(map(self._fresh, block.types))
        return block.parameters

    def jump(self, target: BasicBlock, arguments: Sequence[Value] = (), metadata: str = "") -> None:
        assert [value.type for value in arguments] == list(target.types), target.label
        target.incoming.append((self._blocks[-1], arguments))
        self.do(f"br {target}{metadata}")

    def branch(self, condition: Value, then: BasicBlock, otherwise: BasicBlock) -> None:
        self.do(f"br {condition}, {then}, {otherwise}")

    def switch(
        self, value: Value, default: BasicBlock, cases: Iterable[tuple[int, BasicBlock]]
    ) -> None:
        table = " ".join(f"{constant(value.type, case)}, {block}" for case, block in cases)
        self.do(f"switch {value}, {default} [ {table} ]")

    def call(
        self, callee: str, arguments: Sequence[Value], results: Sequence[Type], convention: str = ""
    ) -> list[Value]:
        type = returning(*results)
        text = f"call {convention}{type} {callee}({listed(arguments)})"
        if type == VOID:
            self.do(text)
            return []
        returned = self.compute(type, text)
        if len(results) == 1:
            return [returned]
        return [
            self.compute(part, f"extractvalue {returned}, {at}") for at, part in enumerate(results)
        ]

    # Arithmetic

    def binary(self, opcode: str, lhs: Value, rhs: Value | int, flags: str = "") -> Value:
        rhs = constant(lhs.type, rhs) if isinstance(rhs, int) else rhs
        assert lhs.type == rhs.type, f"{opcode} {lhs}, {rhs}"
        if lhs.bits is not None and rhs.bits is not None and opcode in _FOLDS:
            right = min(rhs.bits, lhs.type.bits) if opcode == "shl" else rhs.bits
            return constant(lhs.type, _FOLDS[opcode](lhs.bits, right))
        if opcode in _RIGHT_IDENTITIES and rhs.bits == _RIGHT_IDENTITIES[opcode]:
            return lhs
        return self.compute(lhs.type, f"{opcode} {flags}{lhs}, {rhs.text}")

    def compare(self, predicate: str, lhs: Value, rhs: Value | int, opcode: str = "icmp") -> Value:
        rhs = constant(lhs.type, rhs) if isinstance(rhs, int) else rhs
        return self.compute(lhs.type.holding(I1), f"{opcode} {predicate} {lhs}, {rhs.text}")

    def select(self, condition: Value, then: Value, otherwise: Value) -> Value:
        return self.compute(then.type, f"select {condition}, {then}, {otherwise}")

    def cast(self, opcode: str, value: Value, type: Type) -> Value:
        if value.type == type:
            return value
        bits = value.signed if opcode == "sext" else value.bits
        if bits is not None and opcode in _FOLDED_CASTS and not type.lanes:
            return constant(type, bits)
        return self.compute(type, f"{opcode} {value} to {type}")

    def resize(self, value: Value, type: Type, *, signed: bool = False) -> Value:
        widen = "sext" if signed else "zext"
        return self.cast("trunc" if type.bits < value.type.bits else widen, value, type)

    def reinterpret(self, value: Value, type: Type) -> Value:
        """The same low bits as another type; any further bits are zero."""
        if value.type == type:
            return value
        if value.type.bits == type.bits and not (value.type.is_pointer or type.is_pointer):
            return self.cast("bitcast", value, type)
        to_bits = "ptrtoint" if value.type.is_pointer else "bitcast"
        bits = self.resize(self.cast(to_bits, value, integer(value.type.bits)), integer(type.bits))
        return self.cast("inttoptr" if type.is_pointer else "bitcast", bits, type)

    def pack(self, fields: Mapping[int, Value], type: Type = I64) -> Value:
        """A control word, from its fields by their lowest bit."""
        parts = [self.binary("shl", self.reinterpret(fields[at], type), at) for at in fields]
        word, *rest = sorted(parts, key=lambda part: part.bits is None)
        for part in rest:  # the constants come first, and fold into one
            word = self.binary("or", part, word)
        return word

    # Memory

    def advance(self, base: Value, element: Type, offset: Value) -> Value:
        if offset.bits == 0:
            return base
        if base.bits is not None and offset.signed is not None and element.bits in (8, 16, 32, 64):
            return constant(base.type, base.bits + offset.signed * element.bytes)
        return self.compute(base.type, f"getelementptr {element}, {base}, {offset}")

    def slot(self, type: Type) -> Value:
        """Room on the stack, taken once however often the current block runs."""
        name = f"%slot.{len(self._slots)}"
        self._slots.append(Line(f"  {name} = alloca {type}", self.span))
        return Value(pointer(0), name)


class DiscardingBuilder(InstructionBuilder):
    """Gives values of the right types, but keeps no instruction: enough to see what is refused."""

    def do(self, text: str) -> None:
        pass

    def compute(self, type: Type, text: str) -> Value:
        return Value(type, "undef")

    def call(
        self, callee: str, arguments: Sequence[Value], results: Sequence[Type], convention: str = ""
    ) -> list[Value]:
        return [Value(type, "undef") for type in results]
