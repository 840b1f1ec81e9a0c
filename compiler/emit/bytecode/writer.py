"""Writes a module as PTO-BC v0. An op that its short record cannot hold gets the generic one."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from xdsl.ir import Region

from compiler.diagnostics import CompileError
from compiler.dialect.attributes import (
    DenseArrayAttr,
    EnumAttr,
    FloatAttr,
    IntAttr,
    spell_dictionary,
)
from compiler.dialect.ir import Op, Value, ops_in
from compiler.dialect.spec import SEGMENTS
from compiler.dialect.types import I32, Attr
from compiler.emit.bytecode import opcodes, wire
from compiler.emit.bytecode.opcodes import Immediate, Record
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.wire import Constant, Section, signed, sized, unsigned
from compiler.integers.machine import as_signed, as_unsigned
from compiler.rounding import ceil_div

_LAST_SHORT_PREDICATE = 5  # `sge`; the unsigned comparisons have no short record
_WIDEST_NUMBER = 64  # bits; a wider integer is stored as its bytes
_NO_PROFILE = _NO_GLOBALS = _NO_FLAGS = _NO_DICTIONARY = _OPAQUE_TAG = _PLAIN_LISTS = 0


def encode_module(module: Op) -> bytes:
    """Raises `CompileError` for what the format has no place for."""
    data = _Encoder().file(module)
    try:
        decode_module(data)  # its text can pass a limit that the source kept to
    except CompileError as error:
        [reason] = error.diagnostics
        message = f"the module would not open again: {reason.message}"
        raise module.error(reason.code, message) from None
    return data


class _Table(dict[bytes, int]):
    """Numbers its entries in the order in which they are first asked for."""

    def __init__(self, first: int = 0) -> None:
        self.first = first

    def __missing__(self, entry: bytes) -> int:
        return self.setdefault(entry, self.first + len(self))

    def encoded(self) -> bytes:
        return unsigned(len(self)) + b"".join(self)


class _Packed(NamedTuple):
    """An op's `Immediate`."""

    data: bytes = b""
    attributes: Iterable[str] = ()  # those that it stands for
    operands: int = 0  # how many more it announces


class _Encoder:
    def __init__(self) -> None:
        self.strings, self.constants = _Table(), _Table()
        self.types, self.dictionaries = _Table(first=1), _Table(first=1)
        self.values: dict[Value, int] = {}
        self.out = bytearray()

    def file(self, module: Op) -> bytes:
        functions = ops_in(module.body)
        self.out += bytes([_NO_PROFILE, wire.INDEX_BITS]) + self._dictionary(module.attributes)
        self.out += unsigned(_NO_GLOBALS, len(functions))
        for op in functions:
            if not op.spec.is_function:
                raise op.error("unsupported", f"bytecode holds only functions, and no `{op.name}`")
            self.out += self._string(op.attr("sym_name"))
            self.out += self._type(op.attributes["function_type"])
            self.out += bytes([_NO_FLAGS]) + self._dictionary(op.attributes)
        for op in functions:
            self.values.clear()
            self._region(op.regions[0])
        return wire.container(
            [
                (Section.STRINGS, self.strings.encoded()),
                (Section.TYPES, self.types.encoded()),
                (Section.DICTIONARIES, self.dictionaries.encoded()),
                (Section.CONSTANTS, self.constants.encoded()),
                (Section.MODULE, bytes(self.out)),
            ]
        )

    def _string(self, text: str) -> bytes:
        return unsigned(self.strings[sized(text.encode("utf-8", "surrogateescape"))])

    def _spelled(self, table: _Table, text: str) -> bytes:
        return unsigned(table[bytes([_OPAQUE_TAG, wire.HAS_TEXT]) + self._string(text)])

    def _type(self, type: Attr) -> bytes:
        return self._spelled(self.types, type.text)

    def _dictionary(self, entries: Mapping[str, Attr]) -> bytes:
        if not entries:
            return unsigned(_NO_DICTIONARY)
        return self._spelled(self.dictionaries, spell_dictionary(entries))

    def _define(self, values: Sequence[Value], *, with_count: bool = True) -> None:
        self.out += unsigned(len(values)) if with_count else b""
        for value in values:
            self.values[value] = len(self.values)
            self.out += self._type(value.type)

    def _use(self, op: Op, values: Sequence[Value], *, with_count: bool = True) -> None:
        if not all(value in self.values for value in values):
            raise op.error("unsupported", "bytecode cannot use a value before its definition")
        self.out += unsigned(len(values)) if with_count else b""
        self.out += unsigned(*(self.values[value] for value in values))

    def _region(self, region: Region) -> None:
        self.out += unsigned(len(region.blocks))
        for block in region.blocks:
            self._define(block.args)
            self.out += unsigned(len(ops := ops_in(block)))
            for op in ops:
                self._op(op)

    def _op(self, op: Op) -> None:
        if op.successors:
            message = f"bytecode cannot hold the targets of `{op.name}`; use the `scf` ops"
            raise op.error("unsupported", message)
        if not any(self._short(op, record) for record in opcodes.BY_NAME.get(op.name, ())):
            self.out += opcodes.GENERIC.to_bytes(2, "little")
            self.out += self._dictionary(_with_segments(op)) + self._string(op.name)
            self._define(op.results)
            self._use(op, op.operands)
            self.out += unsigned(len(op.regions))
        for region in op.regions:
            self._region(region)

    def _short(self, op: Op, record: Record) -> bool:
        """Writes the record, unless it would lose something of the op."""
        packed = self._immediate(op, record.immediate)
        operands = [value for role in record.roles for value in op.all(role)] or op.operands
        if not (
            packed
            and len(operands) == len(op.operands)
            and record.operands in (None, len(operands) - packed.operands)
            and record.results in (None, len(op.results))
            and record.regions == len(op.regions)
        ):
            return False
        attributes = dict(op.attributes) if record.roles else _with_segments(op)
        for name in packed.attributes:
            del attributes[name]
        self.out += record.opcode.to_bytes(2, "little") + self._dictionary(attributes)
        self.out += (b"" if record.variant is None else bytes([record.variant])) + packed.data
        self._use(op, operands, with_count=record.operands is None)
        self._define(op.results, with_count=record.results is None)
        return True

    def _immediate(self, op: Op, kind: Immediate | None) -> _Packed | None:
        match kind:
            case None:
                return _Packed()
            case Immediate.PREDICATE:
                number = _case_number(op.attribute("predicate", EnumAttr))
                if number <= _LAST_SHORT_PREDICATE:
                    return _Packed(bytes([number]), ["predicate"])
            case Immediate.EVENT:
                cases = {name: op.attribute(name, EnumAttr) for name in opcodes.EVENT_ATTRIBUTES}
                if {n: case.enum.name for n, case in cases.items()} == opcodes.EVENT_ATTRIBUTES:
                    return _Packed(bytes(map(_case_number, cases.values())), cases)
            case Immediate.CONSTANT:
                if isinstance(value := op.attributes["value"], IntAttr | FloatAttr):
                    return _Packed(unsigned(self.constants[self._constant(value)]), ["value"])
            case Immediate.LISTS:
                lengths = op.operand_sizes[1:]
                return _Packed(unsigned(_PLAIN_LISTS, *lengths), operands=sum(lengths))
            case Immediate.PRESENCE:
                roles = enumerate(opcodes.PRESENCE_BITS)
                mask = sum(1 << bit for bit, role in roles if op.all(role))
                return _Packed(bytes([mask]), operands=mask.bit_count())
        return None

    def _constant(self, value: IntAttr | FloatAttr) -> bytes:
        width, type = value.type.bits, self._type(value.type)
        if isinstance(value, FloatAttr):
            tag, bits = Constant.FLOAT_BITS, value.bits
        elif width > _WIDEST_NUMBER:
            tag, bits = Constant.INTEGER_BITS, as_unsigned(value.value, width)
        else:
            return bytes([Constant.INTEGER]) + type + signed(as_signed(value.value, width))
        return bytes([tag]) + type + sized(bits.to_bytes(ceil_div(width, 8), "little"))


def _case_number(case: EnumAttr) -> int:
    return case.enum.cases[case.value]


def _with_segments(op: Op) -> dict[str, Attr]:
    if not (op.spec.is_segmented and (sizes := op.spec.segments(op.operand_sizes))):
        return dict(op.attributes)
    return op.attributes | {SEGMENTS: _segments(sizes)}


@lru_cache(maxsize=256)  # an attribute is spelled only once
def _segments(sizes: tuple[int, ...]) -> Attr:
    return DenseArrayAttr(I32, sizes)
