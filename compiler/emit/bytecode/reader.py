"""Turns PTO-BC v0 into generic MLIR text, which the front end then checks like any other."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from compiler.dialect.attributes import DenseArrayAttr, quoted
from compiler.dialect.enums import ENUMS
from compiler.dialect.registry import lookup
from compiler.dialect.spec import SEGMENTS
from compiler.dialect.types import I32
from compiler.emit.bytecode import opcodes, wire
from compiler.emit.bytecode.opcodes import Immediate, Record
from compiler.emit.bytecode.tables import Dictionary, Tables
from compiler.frontend.limits import MOST_BYTES, MOST_NESTING

_INDENT = "  "


def decode_module(data: bytes) -> str:
    """`data` starts with `wire.MAGIC`. Raises `CompileError` if it is damaged."""
    sections = wire.sections_of(data)
    return _Reader(sections[wire.Section.MODULE], Tables(sections)).module()


class _Value(NamedTuple):
    name: str
    type: str


class _Head(NamedTuple):
    """An op, up to its regions."""

    name: str
    operands: Sequence[_Value]
    result_types: Sequence[str]
    regions: int
    implied: Mapping[str, str]  # the attributes that the record holds outside its dictionary


class _Function(NamedTuple):
    has_region: bool
    attributes: Dictionary
    implied: Mapping[str, str]


class _Reader:
    def __init__(self, stream: wire.Stream, tables: Tables) -> None:
        self.stream, self.tables = stream, tables
        self.parts: list[str] = []
        self.size = 0
        self.values: list[_Value] = []  # of this function
        self.function_number = self.op_number = 0

    def module(self) -> str:
        stream = self.stream
        stream.skip(2)  # the profile and the width of an index, which ptoas ignores too
        attributes = self._dictionary()
        if stream.unsigned():
            raise stream.error("it has globals, for which version 0 defines no form")
        self._write('"builtin.module"() ({\n^bb0:\n')
        for number, function in enumerate(stream.listed(self._declaration)):
            self.values, self.function_number, self.op_number = [], number, 0
            self._write('  "func.func"() (')
            if function.has_region:
                self._region(1)
            else:
                self._write("{}")
            self._write(f"){_spelled(function.attributes, function.implied)} : () -> ()\n")
        self._write(f"}}){_spelled(attributes, {})} : () -> ()\n")
        stream.finish()
        return "".join(self.parts)

    def _write(self, text: str) -> None:
        self.parts.append(self._charged(text))

    def _charged(self, text: str) -> str:
        """One byte can stand for a long string, so the text is measured before it is joined."""
        self.size += len(text)
        if self.size > MOST_BYTES:
            problem = f"its text is larger than the limit of {MOST_BYTES >> 20} MiB"
            raise self.stream.error(problem, "limit-exceeded")
        return text

    def _write_list(self, before: str, items: Iterable[str], after: str) -> None:
        listed = ", ".join(map(self._charged, items))
        self.parts.append(self._charged(before) + listed + self._charged(after))

    def _type(self) -> str:
        return self.tables.type(self.stream)

    def _dictionary(self) -> Dictionary:
        return self.stream.choice(self.tables.dictionaries, "dictionary")

    def _string(self) -> str:
        return self.stream.choice(self.tables.strings, "string")

    def _value(self) -> _Value:
        return self.stream.choice(self.values, "value")

    def _define(self, types: Sequence[str]) -> list[_Value]:
        defined = [_Value(f"%{n}", type) for n, type in enumerate(types, len(self.values))]
        self.values += defined
        return defined

    def _declaration(self) -> _Function:
        implied = {"sym_name": quoted(self._charged(self._string())), "function_type": self._type()}
        has_region = not self.stream.byte() & wire.IS_IMPORT
        return _Function(has_region, self._dictionary(), implied)

    def _region(self, depth: int) -> None:
        if depth >= MOST_NESTING:
            raise self.stream.error(f"regions nest over {MOST_NESTING} deep", "limit-exceeded")
        indent = _INDENT * depth
        self._write("{\n")
        for number in range(self.stream.count()):
            arguments = self._define(self.stream.listed(self._type))
            declared = (f"{name}: {type}" for name, type in arguments)
            self._write_list(f"{indent}^bb{number}(", declared, "):\n")
            for _ in range(self.stream.count()):
                self._op(depth + 1)
        self._write(indent + "}")

    def _op(self, depth: int) -> None:
        location = self.tables.locations.get((self.function_number, self.op_number))
        self.op_number += 1
        opcode = int.from_bytes(self.stream.take(2), "little")
        if opcode != opcodes.GENERIC and opcode not in opcodes.BY_OPCODE:
            raise self.stream.error(f"there is no opcode 0x{opcode:04X}")
        attributes = self._dictionary()
        head = self._generic() if opcode == opcodes.GENERIC else self._short(self._record(opcode))
        self._write(_INDENT * depth)
        if head.result_types:
            self._write_list("", (value.name for value in self._define(head.result_types)), " = ")
        self._write_list(f"{quoted(head.name)}(", (value.name for value in head.operands), ")")
        if head.regions:
            for number in range(head.regions):
                self._write(", " if number else " (")
                self._region(depth)
            self._write(")")
        self._write(_spelled(attributes, head.implied))
        self._write_list(" : (", (value.type for value in head.operands), ")")
        self._write_list(" -> (", head.result_types, ")")
        self._write(f" {location.spell()}\n" if location else "\n")

    def _generic(self) -> _Head:
        name, result_types = self._string(), self.stream.listed(self._type)
        return _Head(name, self.stream.listed(self._value), result_types, self.stream.count(), {})

    def _record(self, opcode: int) -> Record:
        variants = opcodes.BY_OPCODE[opcode]
        return self.stream.choice(variants, "variant") if len(variants) > 1 else variants[0]

    def _short(self, record: Record) -> _Head:
        implied, more = self._immediate(record.immediate)
        count = self.stream.count() if record.operands is None else record.operands + more
        operands = [self._value() for _ in range(count)]
        count = self.stream.count() if record.results is None else record.results
        result_types = [self._type() for _ in range(count)]
        if record.roles and len(operands) <= len(record.roles):
            operands, implied = _in_declared_order(record, operands)
        return _Head(record.name, operands, result_types, record.regions, implied)

    def _immediate(self, kind: Immediate | None) -> tuple[dict[str, str], int]:
        """The attributes that it stands for, and how many more operands it announces."""
        stream = self.stream
        match kind:
            case Immediate.PREDICATE:
                return {"predicate": f"{stream.byte()} : i64"}, 0
            case Immediate.EVENT:
                enums = opcodes.EVENT_ATTRIBUTES
                return {name: self._case(enum) for name, enum in enums.items()}, 0
            case Immediate.CONSTANT:
                if not (make := stream.choice(self.tables.constants, "constant")):
                    raise stream.error("`arith.constant` is given a list of indices")
                return {"value": make().text}, 0
            case Immediate.LISTS:
                if mode := stream.byte():
                    raise stream.error(f"there is no list mode {mode}")
                return {}, stream.count() + stream.count()
            case Immediate.PRESENCE:
                present = stream.byte() % (1 << len(opcodes.PRESENCE_BITS))
                return {}, present.bit_count()
        return {}, 0

    def _case(self, enum_name: str) -> str:
        enum = ENUMS[enum_name]
        number = self.stream.byte()
        for case, code in enum.cases.items():
            if code == number:
                return enum.spell(case)
        raise self.stream.error(f"there is no `#{enum_name}` number {number}")


def _in_declared_order(
    record: Record, operands: Sequence[_Value]
) -> tuple[list[_Value], dict[str, str]]:
    spec = lookup(record.name)
    assert spec
    given = {
        # Early writers stored the scaling tile of a `tstore` where its scalar stands.
        "fp" if role == "pre_quant_scalar" and "tile_buf" in value.type else role: value
        for role, value in zip(record.roles, operands, strict=False)
    }
    sizes = DenseArrayAttr(I32, tuple(int(role in given) for role in spec.operands))
    ordered = [given[role] for role in spec.operands if role in given]
    return ordered, {SEGMENTS: sizes.text} if spec.is_segmented else {}


def _spelled(stored: Dictionary, implied: Mapping[str, str]) -> str:
    """All attributes of an op, with a blank in front; nothing if it has none."""
    added = (f"{name} = {value}" for name, value in implied.items() if name not in stored.names)
    entries = ", ".join(filter(None, [stored.entries, *added]))
    return f" {{{entries}}}" if entries else ""
