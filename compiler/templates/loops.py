"""The loops that walk over tiles a register at a time, with the tail masked."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import NamedTuple

from compiler.chip import REGISTER_BYTES, Space
from compiler.dialect.types import I32, TileType
from compiler.templates.buffers import Tile
from compiler.templates.constraints import Constraint
from compiler.templates.emitter import Emitter
from compiler.templates.operands import TileOp
from compiler.templates.registers import Mask, Register
from compiler.templates.selection import Body, template
from compiler.templates.values import Held, Index, Size


def _tiles(op: TileOp) -> list[TileType]:
    types = (value.type for name in op.spec.operands if name != "tmp" for value in op.all(name))
    return [type for type in types if isinstance(type, TileType)]


IN_UB = Constraint("its tiles in vec", lambda op: all(t.space is Space.VEC for t in _tiles(op)))


def vector_template(
    ops: str, name: str, *constraints: Constraint, priority: int = 0
) -> Callable[[Body], Body]:
    """As `template`, for one that works on tiles in UB, inside a vector scope."""

    def declare(body: Body) -> Body:
        @wraps(body)
        def scoped(t: Emitter) -> None:
            with t.vector_scope():
                body(t)

        template(ops, name, IN_UB, *constraints, priority=priority)(scoped)
        return body

    return declare


class Lanes(NamedTuple):
    """One register's worth of a line: a row, or a column of a column-major tile."""

    line: Size
    start: Size
    mask: Mask

    def offset(self, tile: Tile) -> Size:
        return self.line * tile.pitch + self.start

    def load(self, tile: Tile, dist: str | None = None) -> Register:
        return self.mask.load(tile.pointer, self.offset(tile), dist)

    def store(self, tile: Tile, register: Register, dist: str | None = None) -> None:
        register.under(self.mask).store(tile.pointer, self.offset(tile), dist)


class Run:
    """`count` lanes of `bits` bits. Make it outside the loops that walk it: so is its mask."""

    def __init__(self, t: Emitter, count: Size, bits: int) -> None:
        self.t, self.count, self.bits = t, count, bits
        self.step = REGISTER_BYTES * 8 // bits
        is_uniform = isinstance(count, int) and (count < self.step or count % self.step == 0)
        self.mask = Mask.first(t, bits, count) if is_uniform else None

    def along(self, line: Size = 0, carry: Sequence[Held] = ()) -> Iterator[Lanes]:
        t = self.t
        if self.mask:
            for start in t.range(self.count, step=self.step, carry=carry):
                yield Lanes(line, start, self.mask)
            return
        left = Index(t, t.integer(self.count, I32))
        for start in t.range(self.count, step=self.step, carry=[left, *carry]):
            mask, left.value = t.emit(f"plt_b{self.bits}", left).results
            yield Lanes(line, start, Mask(t, mask))


def grid(t: Emitter, lines: Size, length: Size, bits: int) -> Iterator[Lanes]:
    run = Run(t, length, bits)
    for line in t.range(lines):
        yield from run.along(line)


def sweep(t: Emitter, dst: Tile, *sources: Tile, bits: int = 0) -> Iterator[Lanes]:
    """The valid part of `dst`; in one flat loop where no tile has a gap between its lines."""
    lines, length = dst.lines
    if all(tile.pitch == length for tile in (dst, *sources)):
        lines, length = 1, lines * length
    return grid(t, lines, length, bits or dst.element.bits)
