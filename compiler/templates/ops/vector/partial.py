"""Ops whose sources cover only a part of the result."""

from compiler.dialect.types import PAD_VALUES
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, NUMBERS, LaneRun, Lanes, grid, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Size, larger, smaller
from compiler.templates.ops.limits import neutral, pad_value


def _covers(extent: Size, other: Size) -> bool:
    return isinstance(extent, int) and isinstance(other, int) and extent >= other


def _valid_lanes(lanes: Lanes, src: Tile, dst: Tile) -> Mask:
    (lines, length), (all_lines, full_length) = src.lines, dst.lines
    if not _covers(lines, all_lines):
        length = length * smaller(larger(lines - lanes.line, 0), 1)
    return lanes.mask if _covers(length, full_length) else lanes.mask.remaining(length, lanes.start)


@vector_template("tpartadd tpartmul tpartmax tpartmin", "partial", ALIKE, NUMBERS)
def partial(t: Emitter) -> None:
    """Outside its valid part, a source counts as the value that changes nothing."""
    dst, *sources = t.tiles("dst src0 src1")
    name = t.name.removeprefix("tpart")
    # Where neither source is valid, a maximum is the lowest value, and a sum is not written.
    fallback = pad_value({"max": "min", "min": "max"}.get(name, "null"), dst.element)

    def padded(lanes: Lanes, src: Tile, valid: Mask) -> Register:
        if valid is lanes.mask:
            return lanes.load(src)
        inside = lanes.on(smaller(lanes.line, larger(src.lines[0] - 1, 0)))
        return valid.choose(inside.load(src), neutral(name, dst.element))

    for lanes in grid(t, *dst.lines, dst.element.bits):
        valid = [_valid_lanes(lanes, src, dst) for src in sources]
        lhs, rhs = (padded(lanes, src, mask) for src, mask in zip(sources, valid, strict=True))
        result = lhs.under(lanes.mask).apply(f"v{name}", rhs)
        if lanes.mask in valid:
            lanes.store(dst, result)
        elif fallback is None:
            lanes._replace(mask=lanes.mask & (valid[0] | valid[1])).store(dst, result)
        else:
            lanes.store(dst, (valid[0] | valid[1]).choose(result, fallback))


@vector_template("tfillpad", "fill-padding", ALIKE)
def fill_padding(t: Emitter) -> None:
    """Each register is stored once, with the pad value beyond the source's valid part."""
    src, dst = (tile.movable() for tile in t.tiles("src dst"))
    (lines, length), (all_lines, full_length) = src.lines, dst.all_lines
    if dst.type.layout == "ND":  # as in the library, rows that are not valid stay as they are
        all_lines = dst.rows
    # The library pads 8-bit floats only with zeros.
    kind = "zero" if t.op.element("dst").is_low_precision else PAD_VALUES[dst.type.pad]
    value = pad_value(kind, dst.element) or 0
    run = LaneRun(t, full_length, dst.element.bits)
    padding = Mask.pattern(t, run.bits).full(value, dst.element)
    for line in t.range(lines):
        for lanes in run.along(line):
            valid = lanes.mask.remaining(length, lanes.start)
            lanes.store(dst, valid.choose(lanes.load(src).bitcast(dst.element), padding))
    for line in t.range(all_lines, start=lines):
        for lanes in run.along(line):
            lanes.store(dst, padding)
