"""The loops that walk over tiles a register at a time, with the tail masked."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import NamedTuple

from compiler.chip import Space
from compiler.dialect.ir import Op
from compiler.dialect.types import I32, TileType
from compiler.dialect.vpto.instructions import PACKING, UNPACKING, lanes_of
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Held, Index, Size
from compiler.templates.constraints import Constraint, elements
from compiler.templates.selection import Body, template


def _tiles(op: Op) -> list[TileType]:
    types = (value.type for name in op.spec.operands if name != "tmp" for value in op.all(name))
    return [type for type in types if isinstance(type, TileType)]


IN_UB = Constraint("its tiles in vec", lambda op: all(t.space is Space.VEC for t in _tiles(op)))

BY_ROWS = Constraint(
    "its tiles laid out ND", lambda op: all(tile.layout == "ND" for tile in _tiles(op))
)
ALIKE = Constraint(
    "its tiles all laid out ND, or all DN",
    lambda op: {tile.layout for tile in _tiles(op)} in ({"ND"}, {"DN"}),
)


def numbers(names: str) -> Constraint:
    """The elements that the vector unit computes with."""
    return elements(
        names,
        "integers of up to 32 bits, f16, bf16 or f32",
        lambda element: element.bits <= 32 and not element.is_low_precision,
    )


NUMBERS = numbers("dst")


def vector_template(
    ops: str, name: str, *constraints: Constraint, priority: int = 0
) -> Callable[[Body], Body]:
    """Declares a template that works on tiles in UB, inside a vector scope."""

    def declare(body: Body) -> Body:
        @wraps(body)
        def scoped(t: Emitter) -> None:
            with t.vector_scope():
                body(t)

        template(ops, name, IN_UB, *constraints, priority=priority)(scoped)
        return body

    return declare


class Lanes(NamedTuple):
    """One register's worth of a line: a row, or a column of a column-major tile.

    An element that is narrower than the lanes, which have `bits` bits, sits in their low end.
    """

    line: Size
    start: Size
    mask: Mask
    bits: int

    def on(self, line: Size) -> "Lanes":
        return self._replace(line=line)

    def offset(self, tile: Tile) -> Size:
        return self.line * tile.pitch + self.start

    def load(self, tile: Tile) -> Register:
        dist = UNPACKING.get((self.bits, tile.element.bits))
        return self.mask.load(tile.pointer, self.offset(tile), dist)

    def store(self, tile: Tile, register: Register) -> None:
        dist = PACKING.get((self.bits, tile.element.bits))
        if tile.element.bits != self.mask.bits and not dist:
            dist = f"NORM_B{self.mask.bits}"
        register.bitcast(tile.element).under(self.mask).store(tile.pointer, self.offset(tile), dist)


class LaneRun:
    """`count` lanes of `bits` bits. Make it outside the loops that walk it: so is its mask."""

    def __init__(self, t: Emitter, count: Size, bits: int) -> None:
        self.t, self.count, self.bits = t, count, bits
        self.step = lanes_of(bits)
        self.is_one_register = isinstance(count, int) and count <= self.step
        is_uniform = self.is_one_register or (isinstance(count, int) and count % self.step == 0)
        self._mask_bits = min(bits, 32)  # a 64-bit lane takes two lanes of a mask
        self._marked = count * (bits // self._mask_bits)
        self.mask = Mask.first(t, self._mask_bits, self._marked) if is_uniform else None

    def along(self, line: Size = 0, carry: Sequence[Held] = ()) -> Iterator[Lanes]:
        """The loop over one line. A mask that differs between iterations is made inside it."""
        t = self.t
        if self.mask:
            for start in t.range(self.count, step=self.step, carry=carry):
                yield Lanes(line, start, self.mask, self.bits)
            return
        left = Index(t, t.integer(self._marked, I32))
        for start in t.range(self.count, step=self.step, carry=[left, *carry]):
            mask, left.value = t.emit(f"plt_b{self._mask_bits}", left).results
            yield Lanes(line, start, Mask(t, mask), self.bits)


def grid(t: Emitter, lines: Size, length: Size, bits: int) -> Iterator[Lanes]:
    """The loops over so many lines, each of `length` lanes."""
    run = LaneRun(t, length, bits)
    for line in t.range(lines):
        yield from run.along(line)


def sweep(t: Emitter, dst: Tile, *sources: Tile, bits: int = 0) -> Iterator[Lanes]:
    """The valid part of `dst`; in one flat loop where no tile has a gap between its lines."""
    lines, length = dst.lines
    if all(tile.pitch == length for tile in (dst, *sources)):
        lines, length = 1, lines * length
    return grid(t, lines, length, bits or dst.element.bits)
