"""Constants that MLIR prints as bytes: `dense<"0x...">`, and the blobs of a `{-# #-}` section."""

import re

from compiler.dialect.attributes import FloatAttr, IntAttr, int_attr
from compiler.dialect.types import I1, Scalar

_HEX = re.compile(r"0x[0-9A-Fa-f]*")
_BLOB = re.compile(r'//.*|("(?>(?:[^"\\\n]|\\.)*)"|[\w$.]++)(?:\s*:\s*"(0x[0-9A-Fa-f]*+)")?')
_ALIGNMENT_BYTES = 4  # a blob starts with the alignment that its data needs


def bytes_of(text: str) -> bytes | None:
    """The bytes that `0x...` spells, or None for any other text."""
    return bytes.fromhex(text[2:]) if _HEX.fullmatch(text) and len(text) % 2 == 0 else None


def blobs_in(section: str) -> dict[str, bytes]:
    """The data of each blob in a `{-# #-}` section, by its name without quotes."""
    entries = ((entry[1], bytes_of(entry[2])) for entry in _BLOB.finditer(section) if entry[2])
    return {name.strip('"'): data[_ALIGNMENT_BYTES:] for name, data in entries if data}


def elements_in(data: bytes, element: Scalar) -> list[IntAttr | FloatAttr]:
    """Little-endian elements, each in whole bytes. There are none if bytes would be left over."""
    size = -(-element.bits // 8)
    starts = () if len(data) % size else range(0, len(data), size)
    patterns = (int.from_bytes(data[at : at + size], "little") for at in starts)
    return [FloatAttr(p, element) if element.is_float else int_attr(p, element) for p in patterns]


def dense_elements_in(data: bytes, element: Scalar, count: int) -> list[IntAttr | FloatAttr]:
    """The elements of `dense<"0x...">`, which unlike a blob packs eight `i1` into a byte."""
    if element != I1:
        return elements_in(data, element)
    if data in (b"\x00", b"\xff"):
        count = 1
    elif len(data) != -(-count // 8):
        return []
    return [int_attr(data[at // 8] >> at % 8, I1) for at in range(count)]
