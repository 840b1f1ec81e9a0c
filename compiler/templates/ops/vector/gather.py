"""Ops that move elements to other places: by index, by a repeating pattern, or transposed."""

from compiler.analysis.strides import has_gaps, storage_shapes
from compiler.chip import BLOCK_BYTES
from compiler.dialect.ir import Op
from compiler.dialect.types import I32
from compiler.dialect.vpto.instructions import lanes_of, unsigned
from compiler.dialect.vpto.vector.rules import resized
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import BY_ROWS, LaneRun, Lanes, grid, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Pointer, Size, ceil_div, smaller
from compiler.templates.constraints import Constraint, elements, given
from compiler.templates.ops.vector.copies import store_unaligned

_NARROW = elements("src dst", "elements of up to 32 bits", lambda element: element.bits <= 32)
_SHORT_OFFSETS = 2**16


def _lane_bits(tile: Tile) -> int:
    """Gathers and scatters have no 8-bit lanes."""
    return max(tile.element.bits, 16)


def _reachable(name: str, most_rows: int = _SHORT_OFFSETS) -> Constraint:
    def test(op: Op) -> bool:
        rows = min(op.tile(name).rows, most_rows)
        return op.element(name).bits == 32 or all(
            rows * cols <= _SHORT_OFFSETS for _, cols in storage_shapes(op[name])
        )

    return Constraint(f"`{name}` small enough for 16-bit offsets", test)


def _offsets(lanes: Lanes, indices: Tile) -> Register:
    """The indices, as wide as the lanes."""
    element = unsigned(lanes.bits)
    if indices.element.bits <= lanes.bits:
        return lanes.load(indices).bitcast(element)
    halves, offset = indices.pointer.to(element), 2 * lanes.offset(indices)
    low_halves, _ = lanes.mask.make_pair("vldsx2", element, halves, offset, dist="DINTLV_B16")
    return low_halves


def _gathered(lanes: Lanes, source: Pointer, offsets: Register) -> Register:
    element = resized(source.element, lanes.bits) if source.element.is_integer else source.element
    return lanes.mask.make("vgather2", element, source, offsets, lanes.mask)


@vector_template("tgather", "gather", given("indices"), BY_ROWS, _NARROW, _reachable("src"))
def gather(t: Emitter) -> None:
    """Each lane loads the element that its index names."""
    src, indices, dst = (tile.movable() for tile in t.tiles("src indices dst"))
    for lanes in grid(t, dst.rows, dst.cols, _lane_bits(dst)):
        lanes.store(dst, _gathered(lanes, src.pointer, _offsets(lanes, indices)))


@vector_template("tgather", "list-matches", given("k_value"), BY_ROWS, _NARROW)
def list_matches(t: Emitter) -> None:
    """The positions that pass are squeezed together, and scattered behind the earlier ones."""
    src, dst, counts = t.tiles("src dst cdst")
    wanted, mode = t.scalar("k_value", src.element), t.op.attr("cmpMode") or "eq"
    every, first = Mask.pattern(t, 32), Mask.pattern(t, 32, "VL1")
    lane, run = every.counting(I32), LaneRun(t, src.cols, 32)
    for row in t.range(src.rows):
        total, origin = every.full(0, I32), row * src.type.cols + (t.op.attr("offset") or 0)
        for lanes in run.along(row, carry=[total]):
            values = lanes.load(src).under(lanes.mask.as_bits(src.element.bits))
            passes = values.compare(mode, wanted).as_bits(32)
            found = (lane + (origin + lanes.start)).under(passes).apply("vsqz")
            count = passes.choose(every.full(1, I32), 0).apply("vcadd").apply("vdup")
            places = lane + total
            fits = places.under(lane < count) < dst.type.cols
            t.emit("vscatter", found.bitcast(dst.element), dst.at(row), places, fits)
            total.set(total + count)
        total.bitcast(counts.element).under(first).store_one(counts.pointer, row)


def _clear(t: Emitter, tile: Tile) -> None:
    for lanes in grid(t, *tile.all_lines, tile.element.bits):
        lanes.store(tile, lanes.mask.full(0, tile.element))
    t.emit("mem_bar", kind="VST_VST")


@vector_template("tscatter", "scatter", given("indexes"), BY_ROWS, _NARROW, _reachable("dst"))
def scatter(t: Emitter) -> None:
    """The result is cleared, and each lane stores its element where its index says."""
    src, indices, dst = (tile.movable() for tile in t.tiles("src indexes dst"))
    _clear(t, dst)
    for lanes in grid(t, indices.rows, indices.cols, _lane_bits(dst)):
        t.emit("vscatter", lanes.load(src), dst.pointer, _offsets(lanes, indices), lanes.mask)


@vector_template("tgatherb", "gather-blocks", BY_ROWS, _NARROW)
def gather_blocks(t: Emitter) -> None:
    """Eight byte offsets give the eight blocks of a register."""
    src, offsets, dst = (tile.movable() for tile in t.tiles("src offsets dst"))
    per_block = BLOCK_BYTES // dst.element.bytes
    for lanes in grid(t, dst.rows, dst.cols, dst.element.bits):
        blocks = Mask.first(t, 32, ceil_div(dst.cols - lanes.start, per_block))
        starts = blocks.load(offsets.pointer, offsets.offset(lanes.line, lanes.start // per_block))
        source = src.pointer.to(dst.element)
        lanes.store(dst, blocks.make("vgatherb", dst.element, source, starts, blocks))


@vector_template("ttrans", "transpose", BY_ROWS, _NARROW, _reachable("src", most_rows=lanes_of(16)))
def transpose(t: Emitter) -> None:
    """Each column is gathered, and stored as a row."""
    src, dst = (tile.movable() for tile in t.tiles("src dst"))
    bits = _lane_bits(src)
    first_column = Mask.pattern(t, bits).counting(unsigned(bits)) * src.pitch
    for lanes in LaneRun(t, src.rows, bits).along():
        rows = src.at(lanes.start)
        for col in t.range(src.cols):
            lanes.on(col).store(dst, _gathered(lanes, rows, first_column + col))


def _pattern(t: Emitter) -> tuple[int, int]:
    """The period of the op's mask pattern, and the place in it that is kept."""
    bits = t.op.string("maskPattern").removeprefix("P")[::-1]
    return len(bits) // bits.count("1"), bits.index("1")


def _picked(lanes: Lanes, src: Tile, period: int, place: int) -> Register:
    """One in each `period` elements of a row, for these lanes of the result."""

    def from_registers(offset: Size, count: int) -> Register:
        if count == 1:
            return lanes.mask.load(src.pointer, offset)
        half = count // 2
        low, high = (from_registers(offset + n * lanes_of(lanes.bits), half) for n in (0, half))
        return low.shuffle("vdintlv", high)[place // half % 2]

    return from_registers(src.offset(lanes.line, lanes.start * period), period)


@vector_template("tgather", "thin-out", given("maskPattern"), BY_ROWS, _NARROW)
def thin_out(t: Emitter) -> None:
    """Every second or fourth row is copied; columns are picked by deinterleaving registers."""
    src, dst = (tile.movable() for tile in t.tiles("src dst"))
    period, place = _pattern(t)
    if t.op.attr("axis") == "col":
        for lanes in grid(t, ceil_div(src.rows - place, period), src.cols, dst.element.bits):
            lanes.store(dst, lanes.on(lanes.line * period + place).load(src))
        return
    length = ceil_div(src.cols - place, period)
    # As in the library, rows that are shorter than the result's follow each other without a gap.
    is_packed = length != dst.pitch and src.rows != 1 and not has_gaps(dst.value)
    for lanes in grid(t, src.rows, length, dst.element.bits):
        value = _picked(lanes, src, period, place).bitcast(dst.element)
        if is_packed:
            count = smaller(length - lanes.start, lanes_of(lanes.bits))
            store_unaligned(t, value, dst.pointer + (lanes.line * length + lanes.start), count)
        else:
            lanes.store(dst, value)


@vector_template("tscatter", "space-out", given("maskPattern"), BY_ROWS, _NARROW)
def space_out(t: Emitter) -> None:
    """Rows are copied between rows of zeros; columns are interleaved with zeros."""
    src, dst = (tile.movable() for tile in t.tiles("src dst"))
    period, place = _pattern(t)
    by_rows = t.op.attr("axis") == "col"
    written = (src.rows * period, src.cols) if by_rows else (src.rows, src.cols * period)
    if written != dst.all_lines:
        _clear(t, dst)
    zeros = Mask.pattern(t, src.element.bits).full(0, src.element)
    if by_rows:
        for lanes in grid(t, src.rows, src.cols, src.element.bits):
            value = lanes.load(src)
            for row in range(period):
                lanes.on(lanes.line * period + row).store(dst, value if row == place else zeros)
        return
    for lanes in grid(t, *written, src.element.bits):
        value = lanes._replace(start=lanes.start // period).load(src)
        for bit in reversed(range(period.bit_length() - 1)):
            even, odd = (zeros, value) if place >> bit & 1 else (value, zeros)
            value, _ = even.shuffle("vintlv", odd)
        lanes.store(dst, value)
