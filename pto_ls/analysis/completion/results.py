"""Whether an op's rules leave its result no type but that of an operand."""

from collections.abc import Iterator
from dataclasses import replace

from compiler.dialect.types import (
    MaskType,
    PointerType,
    RegisterType,
    Scalar,
    ShapedType,
    TileType,
    Type,
    VmiMaskType,
    VmiVectorType,
    scalar,
)
from compiler.frontend.verification import site_of
from compiler.syntax.chunks import Chunks
from compiler.syntax.parser import read_statement
from pto_ls.analysis.text.probing import Typing

_ELEMENTS = ("f32", "f16", "i32", "ui32", "i16", "ui16", "ui8", "i64")


def is_decided(typing: Typing, filled: str) -> bool:
    """Whether the statement is valid with these types, and with no similar type for a result."""
    node, (chunk, *_) = typing.node, Chunks(f"{typing.prefix} {filled}{typing.line_after}").items
    assert node
    statement = read_statement(typing.vocabulary, chunk)
    known = {value.name: value.fact for value in node.operands if value}
    if statement.is_broken or not set(statement.operand_names).issubset(known):
        return False
    facts = [known[name] for name in statement.operand_names]
    written = statement.results[0].type if statement.results else None

    def is_valid(type: Type | None) -> bool:
        results = [replace(m, type=type) if m.type == written else m for m in statement.results]
        site = site_of(replace(statement, results=results), node.block.context, *facts)
        return not any(result.broken for result in site.results)

    return bool(written) and is_valid(written) and not any(map(is_valid, _rivals(written)))


def _rivals(type: Type | None) -> Iterator[Type]:
    """What a conversion, a reduction or a load might give in place of its operand's type."""
    elements = [scalar(name) for name in _ELEMENTS]
    rivals: list[Type] = list(elements if isinstance(type, Scalar) else elements[:1])
    match type:
        case RegisterType(lanes=lanes, element=own):
            rivals += (RegisterType(lanes * own.bits // e.bits, e) for e in elements)
        case VmiVectorType(lanes=lanes):
            rivals += (replace(type, element=element) for element in elements)
            rivals += (replace(type, lanes=other) for other in (1, 2 * lanes))
        case MaskType():
            rivals += map(MaskType, (8, 16, 32))
        case VmiMaskType(lanes=lanes):
            rivals.append(replace(type, lanes=2 * lanes))
        case TileType(shape=(int(rows), int(columns))):
            shapes = ((2 * rows, columns // 2), (rows // 2 or 1, 2 * columns))
            rivals += (replace(type, shape=shape, valid=shape) for shape in shapes if all(shape))
            rivals += (replace(type, element=element) for element in elements)
        case PointerType() | ShapedType():
            rivals += (replace(type, element=element) for element in elements)
    return (rival for rival in rivals if rival != type)
