"""The container of PTO-BC v0, and the numbers that it is written in.

A file is a header and then sections, each a kind, a length and its bytes. Types and attributes
are MLIR text in the table of strings. Counts and indices are LEB128.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from struct import Struct
from typing import TypeVar

from compiler.diagnostics import CompileError, Diagnostic, Span
from compiler.wording import counted

T = TypeVar("T")

MAGIC = b"PTOBC\0"
VERSION = 0
HEADER = Struct("<6sHHI")  # magic, version, flags, length of the rest
SECTION_HEADER = Struct("<BI")
INDEX_BITS = 64
HAS_TEXT = 1  # a flag of a type or a dictionary; v0 has no other form of them
IS_IMPORT = 1  # a flag of a function: no region is stored for it
MOST_ITEMS = 1 << 20  # in one list, so that a file of empty items costs little
_LONGEST_NUMBER = 10  # bytes, for 64 bits


class Section(IntEnum):
    STRINGS = 1
    TYPES = 2
    DICTIONARIES = 3
    CONSTANTS = 4
    MODULE = 6
    DEBUG = 7
    EXTRA = 0x7F


REQUIRED_SECTIONS = [kind for kind in Section if kind <= Section.MODULE]


class Constant(IntEnum):
    INTEGER = 1
    FLOAT_BITS = 2
    INDEX_LIST = 3  # no op can use one
    INTEGER_BITS = 4


def unsigned(*numbers: int) -> bytes:
    encoded = bytearray()
    for number in numbers:
        while number > 0x7F:
            encoded.append(number & 0x7F | 0x80)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def signed(number: int) -> bytes:
    encoded = bytearray()
    while not -0x40 <= number < 0x40:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number & 0x7F])


def sign_extended(number: int, bits: int) -> int:
    return number - (1 << bits) if number >> (bits - 1) else number


def sized(data: bytes) -> bytes:
    return unsigned(len(data)) + data


def container(sections: Sequence[tuple[Section, bytes]]) -> bytes:
    rest = b"".join(SECTION_HEADER.pack(kind, len(data)) + data for kind, data in sections)
    return HEADER.pack(MAGIC, VERSION, 0, len(rest)) + rest


class Stream:
    """Reads a part of a file, and never past its end."""

    def __init__(self, data: bytes, name: str, start: int, end: int) -> None:
        self.data, self.name, self.at, self.end = data, name, start, end

    def error(self, problem: str, code: str = "invalid-bytecode") -> CompileError:
        message = f"cannot read the bytecode at byte {self.at}, in {self.name}: {problem}"
        return CompileError([Diagnostic(code, message, Span(0, 0))])

    def skip(self, size: int) -> int:
        """Skips some bytes, and gives where they start."""
        if size > self.end - self.at:
            raise self.error(f"it ends {counted(size - (self.end - self.at), 'byte')} too early")
        self.at += size
        return self.at - size

    def take(self, size: int) -> bytes:
        return self.data[self.skip(size) : self.at]

    def byte(self) -> int:
        return self.data[self.skip(1)]

    def unsigned(self) -> int:
        number = 0
        for shift in range(0, 7 * _LONGEST_NUMBER, 7):
            byte = self.byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise self.error(f"a number is longer than {_LONGEST_NUMBER} bytes")

    def signed(self) -> int:
        start, number = self.at, self.unsigned()
        return sign_extended(number, 7 * (self.at - start))

    def count(self) -> int:
        """The length of a list whose items take at least a byte each."""
        count = self.unsigned()
        if count > (most := min(self.end - self.at, MOST_ITEMS)):
            raise self.error(f"a list claims {count} items, where at most {most} can stand")
        return count

    def listed(self, read: Callable[[], T]) -> list[T]:
        return [read() for _ in range(self.count())]

    def choice(self, table: Sequence[T], what: str) -> T:
        index = self.unsigned()
        if index >= len(table):
            raise self.error(f"there is no {what} number {index}")
        return table[index]

    def finish(self) -> None:
        if self.at < self.end:
            raise self.error(f"nothing accounts for its last {counted(self.end - self.at, 'byte')}")


def sections_of(data: bytes) -> dict[Section, Stream]:
    """`data` starts with `MAGIC`."""
    file = Stream(data, "the file", 0, len(data))
    _, version, _, length = HEADER.unpack(file.take(HEADER.size))
    if version != VERSION:
        raise file.error(f"it is of version {version}, and only version {VERSION} is known")
    file.skip(length)
    file.finish()
    file.at = HEADER.size
    sections: dict[Section, Stream] = {}

    def read_section(*expected: Section) -> None:
        number, size = SECTION_HEADER.unpack(file.take(SECTION_HEADER.size))
        if number not in expected or number in sections:
            raise file.error(f"a section of kind {number} cannot stand here")
        kind, start = Section(number), file.skip(size)
        sections[kind] = Stream(data, f"its {kind.name.lower()} section", start, file.at)

    for kind in REQUIRED_SECTIONS:
        read_section(kind)
    while file.at < file.end:
        read_section(Section.DEBUG, Section.EXTRA)
    return sections
