"""Quantisation to the MX formats, in which 32 values share one power of two, and its exponents.

Magnitudes are compared as the bits of f32 values, so that a NaN is the largest of its group.
"""

from math import log2
from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, MX_GROUP
from compiler.dialect.tile.moves import packs_exponents
from compiler.dialect.types import BF16, F32, I32, scalar
from compiler.templates.buffers import Tile
from compiler.templates.constraints import Answer, Constraint, laid_out, with_attribute, without
from compiler.templates.emitter import Emitter
from compiler.templates.loops import Lanes, grid, vector_template
from compiler.templates.registers import Mask, Register, unsigned
from compiler.templates.tracing import TileOp
from compiler.templates.values import Size

_LARGEST = {"MXFP8": 448.0, "MXFP4_E2M1": 6.0}
_FRACTION_BITS, _NAN_EXPONENT = 23, 255
_INFINITY, _NAN, _HALF_OF_SMALLEST_NORMAL = 0x7F800000, 0x7FC00000, 0x00400000
_ROUNDS_ONCE = Constraint(
    "a bf16 source for MXFP4",
    lambda op: op.attr("quant_type") == "MXFP8" or op.element("src") == BF16,
)


class Scale(NamedTuple):
    """For the tiles `exp`, `max` and `scaling`."""

    exponent: Register
    peak: Register
    factor: Register

    def converted(self, tiles: list[Tile]) -> list[Register]:
        """Each in the low end of its lanes, as its tile holds it."""
        element = tiles[1].element
        if element == F32:
            return list(self)
        return [self.exponent, self.peak.convert(element, "Z"), self.factor.convert(element)]


def _values(lanes: Lanes, src: Tile) -> Register:
    return lanes.load(src) if src.element == F32 else lanes.load(src).convert(F32)


def _magnitudes(values: Register) -> Register:
    return values.bitcast(I32) & 0x7FFFFFFF


def _scale(t: Emitter, peak: Register) -> Scale:
    largest = _LARGEST[t.op.attr("quant_type")]
    if t.op.attr("quantScaleAlg") == "nv":  # the next power of two above peak / largest
        ratio = (peak.bitcast(F32) * (1 / largest)).bitcast(I32)
        above = (ratio + (2**_FRACTION_BITS - 1) >> _FRACTION_BITS).combine("vmin", 254)
        exponent = (ratio > _HALF_OF_SMALLEST_NORMAL).choose(above, 0)
    else:
        exponent = ((peak >> _FRACTION_BITS) - int(log2(largest))).combine("vmax", 0)
    factor = (-exponent + 254 << _FRACTION_BITS).combine("vmax", _HALF_OF_SMALLEST_NORMAL)
    is_number = peak.compare("le", _INFINITY)
    return Scale(
        is_number.choose(exponent, _NAN_EXPONENT),
        peak.bitcast(F32),
        is_number.choose(factor, _NAN).bitcast(F32),
    )


def _store_quantised(t: Emitter, lanes: Lanes, dst: Tile, scaled: Register) -> None:
    if t.op.attr("quant_type") == "MXFP8":
        lanes.store(dst, scaled.convert(scalar("f8E4M3FN"), sat="SAT"))
        return
    spaced = scaled.convert(BF16).bitcast(unsigned(32))
    dense = lanes.mask.make("vpack", unsigned(16), spaced, part="LOWER").bitcast(BF16)
    pairs = lanes.mask.derived("ppack", part="LOWER")
    lanes._replace(start=lanes.start // 2, mask=pairs).store(dst, dense.convert(dst.element))


@vector_template(
    "tquant.mx",
    "quantise-columns",
    with_attribute("grpAxis", "axis0"),
    with_attribute("interleave", False),
    _ROUNDS_ONCE,
)
def quantise_columns(t: Emitter) -> None:
    """Each 32 rows are read once for their largest magnitudes, and once to be scaled."""
    src, dst, *outputs = t.tiles("src dst exp max scaling")
    for lanes in grid(t, src.rows // MX_GROUP, src.cols, 32):
        first, peak = lanes.line * MX_GROUP, lanes.mask.full(0, I32)
        for row in t.range(MX_GROUP, carry=[peak]):
            peak.set(peak.apply("vmax", _magnitudes(_values(lanes.on(first + row), src))))
        scale = _scale(t, peak)
        for tile, register in zip(outputs, scale.converted(outputs), strict=True):
            lanes.store(tile, register)
        for row in t.range(MX_GROUP):
            line = lanes.on(first + row)
            _store_quantised(t, line, dst, _values(line, src) * scale.factor)


@vector_template(
    "tquant.mx",
    "quantise-rows",
    with_attribute("grpAxis", "axis1"),
    without("exp_zz"),
    _ROUNDS_ONCE,
)
def quantise_rows(t: Emitter) -> None:
    """Each half of a register is a group, and is reduced to its largest magnitude."""
    src, dst, *outputs = t.tiles("src dst exp max scaling")
    every, low = Mask.pattern(t, 32), Mask.pattern(t, 32, f"VL{MX_GROUP}")
    groups = src.cols // MX_GROUP

    def keep(scale: Scale, row: Size, group: Size) -> None:
        for tile, register in zip(outputs, scale.converted(outputs), strict=True):
            offset = row * groups + group if tile.rows == 1 else tile.offset(row, group)
            first = Mask.pattern(t, tile.element.bits, "VL1")
            register.bitcast(tile.element).under(first).store_one(tile.pointer, offset)

    for lanes in grid(t, src.rows, src.cols, 32):
        values, group = _values(lanes, src), lanes.start // MX_GROUP
        magnitudes = _magnitudes(values)
        first, second = (
            _scale(t, magnitudes.under(half).apply("vcmax").under(every).apply("vdup"))
            for half in (low, low.derived("pnot", every))
        )
        keep(first, lanes.line, group)
        for _ in t.when(group + 1 < groups):
            keep(second, lanes.line, group + 1)
        _store_quantised(t, lanes, dst, values * low.choose(first.factor, second.factor))


def _groups_come_in_pairs(op: TileOp) -> Answer:
    groups = op.tile("src").valid[0] if op.attr("grpAxis") == "axis0" else op.tile("dst").valid[1]
    return None if groups is None else groups % 2 == 0


@vector_template(
    "tmov",
    "box-exponents",
    Constraint("a third tile in vec", packs_exponents),
    laid_out("src", "ND"),
    Constraint("an even number of groups", _groups_come_in_pairs),
    Constraint("`src` small enough for 16-bit offsets", lambda op: op.tile("src").bytes <= 2**16),
)
def box_exponents(t: Emitter) -> None:
    """Each box of 16 x 2 exponents is one gather."""
    src, dst = (tile.read_as(unsigned(8)) for tile in t.tiles("src dst"))
    down: Size
    if t.op.attr("grpAxis") == "axis0":
        (groups, rows), down, across = src.valid, 1, src.pitch
    else:
        (rows, groups), down, across = dst.valid, dst.cols if src.rows == 1 else src.pitch, 1
    box = Mask.first(t, 16, BLOCK_BYTES)
    lane = box.counting(unsigned(16))
    first_box = (lane >> 1) * down + (lane & 1) * across
    for row in t.range(rows, step=FRACTAL_ROWS):
        present = box & box.remaining(2 * rows, 2 * row)
        for group in t.range(groups, step=2):
            offsets = first_box + (row * down + group * across)
            found = box.make("vgather2", lane.element, src.pointer, offsets, present)
            Lanes(0, row * groups + group * FRACTAL_ROWS, box, 16).store(dst, found)
