"""Comparisons into, and selections by, a tile of bits, in which each row starts afresh."""

from collections.abc import Iterator

from compiler.dialect.types import MaskType, TileType
from compiler.dialect.vpto.instructions import lanes_of, unsigned
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import BY_ROWS, NUMBERS, Lanes, grid, numbers, vector_template
from compiler.templates.builder.registers import Mask
from compiler.templates.builder.values import Held
from compiler.templates.ops.vector.elementwise import broadcast

_HALVES = ("LOWER", "HIGHER")


def _groups(t: Emitter, tile: Tile) -> Iterator[Lanes]:
    """A mask is loaded and stored 128 or 256 bits at a time: two registers of 32-bit lanes."""
    return grid(t, tile.rows, tile.cols, min(tile.element.bits, 16))


def _half(mask: Mask, number: int, tile: Tile) -> Mask:
    if tile.element.bits < 32:
        return mask
    return mask.derived("punpack", bits=32, part=_HALVES[number])


def _registers(group: Lanes, tile: Tile) -> list[Lanes]:
    lanes, bits = lanes_of(tile.element.bits), tile.element.bits
    has_second = bits == 32 and not (isinstance(tile.cols, int) and tile.cols <= lanes)
    return [
        Lanes(group.line, group.start + number * lanes, _half(group.mask, number, tile), bits)
        for number in range(1 + has_second)
    ]


@vector_template("tcmp tcmps", "compare", BY_ROWS, numbers("src src0"))
def compare(t: Emitter) -> None:
    """The masks that the comparisons give are packed to one bit for each element."""
    src, *other = t.tiles("src src0 src1")
    bits, mode = t.tile("dst").read_as(unsigned(8)), t.op.attr("cmpMode") or "eq"
    scalar: Held | None
    if other:
        scalar = None
    elif isinstance(t.op["scalar"].type, TileType):
        scalar = Mask.pattern(t, src.element.bits).load_one(t.tile("scalar").pointer)
    else:
        scalar = t.scalar("scalar", src.element)
    for group in _groups(t, src):
        found = [
            lanes.load(src).compare(mode, scalar or lanes.load(other[0]))
            for lanes in _registers(group, src)
        ]
        if src.element.bits == 32:
            low, *rest = (mask.as_bits(8) for mask in found)
            high = rest[0] if rest else Mask.pattern(t, 8, "ALLF")
            found = [Mask(t, t.emit("pdintlv_b8", low, high).result)]
        offset = bits.offset(group.line, group.start // 8)
        t.emit("psts", found[0], bits.pointer, offset, dist="NORM" if group.bits == 8 else "PK")


@vector_template("tsel tsels", "select", BY_ROWS, NUMBERS)
def select(t: Emitter) -> None:
    """The bits are loaded as a mask, spread to the width of the elements."""
    dst, src, *other = t.tiles("dst src src0 src1")
    bits = t.tile("mask").read_as(unsigned(8))
    scalar = None if other else broadcast(t, "scalar")
    for group in _groups(t, dst):
        offset = bits.offset(group.line, group.start // 8)
        dist = "NORM" if group.bits == 8 else "US"
        load = t.emit("plds", bits.pointer, offset, dist=dist, result=MaskType(group.bits))
        for number, lanes in enumerate(_registers(group, dst)):
            chosen = _half(Mask(t, load.result), number, dst)
            lanes.store(dst, chosen.choose(lanes.load(src), scalar or lanes.load(other[0])))
