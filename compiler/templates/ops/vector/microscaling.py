"""Quantisation to the MX formats, in which 32 values share one power of two, and its exponents.

Magnitudes are compared as the bits of f32 values, so that a NaN is the largest of its group.
"""

from math import log2
from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, MX_GROUP
from compiler.dialect.ir import Op
from compiler.dialect.tile.movement.copies import packs_exponents
from compiler.dialect.types import BF16, F32, I32, Scalar, scalar
from compiler.dialect.vpto.instructions import unsigned
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import Lanes, grid, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Size
from compiler.templates.constraints import Answer, Constraint, laid_out, with_attribute

_Pair = tuple[Size, Size]
_LARGEST = {"MXFP8": 448.0, "MXFP4_E2M1": 6.0}
_FRACTION_BITS = 23
_LARGEST_EXPONENT, _NAN_EXPONENT = 254, 255  # biased; the largest is twice the bias
_INFINITY, _NAN, _HALF_OF_SMALLEST_NORMAL = 0x7F800000, 0x7FC00000, 0x00400000
_LOW_HALF = 0xFFFF


class Scale(NamedTuple):
    """The registers that go into the tiles `exp`, `max` and `scaling`."""

    exponent: Register
    peak: Register
    factor: Register

    def converted(self, element: Scalar) -> list[Register]:
        """Each in the low end of its lanes, for a source of that type."""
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
        rounded_up = (ratio + (2**_FRACTION_BITS - 1)) >> _FRACTION_BITS
        above = rounded_up.combine("vmin", _LARGEST_EXPONENT)
        exponent = (ratio > _HALF_OF_SMALLEST_NORMAL).choose(above, 0)
    else:
        exponent = ((peak >> _FRACTION_BITS) - int(log2(largest))).combine("vmax", 0)
    inverse = (-exponent + _LARGEST_EXPONENT) << _FRACTION_BITS
    factor = inverse.combine("vmax", _HALF_OF_SMALLEST_NORMAL)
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
    # Only bf16 converts to fp4. Rounding to odd on the way there keeps the result rounded once.
    bits = scaled.bitcast(unsigned(32))
    spaced = (bits | ((bits & _LOW_HALF) + _LOW_HALF)) >> 16
    dense = lanes.mask.make("vpack", unsigned(16), spaced, part="LOWER").bitcast(BF16)
    pairs = lanes.mask.derived("ppack", part="LOWER")
    lanes._replace(start=lanes.start // 2, mask=pairs).store(dst, dense.convert(dst.element))


@vector_template("tquant.mx", "quantise-columns", with_attribute("grpAxis", "axis0"))
def quantise_columns(t: Emitter) -> None:
    """Each 32 rows are read once for their largest magnitudes, and once to be scaled."""
    src, dst, exp, *others = t.tiles("src dst exp max scaling")

    def quantise_group(lanes: Lanes) -> Register:
        first, peak = lanes.line * MX_GROUP, lanes.mask.full(0, I32)
        for row in t.range(MX_GROUP, carry=[peak]):
            peak.set(peak.apply("vmax", _magnitudes(_values(lanes.on(first + row), src))))
        scale = _scale(t, peak)
        exponent, *registers = scale.converted(src.element)
        for tile, register in zip(others, registers, strict=True):
            lanes.store(tile, register)
        for row in t.range(MX_GROUP):
            line = lanes.on(first + row)
            _store_quantised(t, line, dst, _values(line, src) * scale.factor)
        return exponent

    if not t.op.attr("interleave"):
        for lanes in grid(t, src.rows // MX_GROUP, src.cols, 32):
            lanes.store(exp, quantise_group(lanes))
        return
    pairs = exp.read_as(unsigned(16))
    for lanes in grid(t, src.rows // (2 * MX_GROUP), src.cols, 32):
        even, odd = (quantise_group(lanes.on(2 * lanes.line + parity)) for parity in (0, 1))
        lanes.store(pairs, even | odd << 8)


def _can_box(op: Op) -> bool:
    cols = op.tile("src").valid[1] or 0
    return not op.has("exp_zz") or (op.attr("storeMode") == "nz" and cols % (2 * MX_GROUP) == 0)


@vector_template(
    "tquant.mx",
    "quantise-rows",
    with_attribute("grpAxis", "axis1"),
    Constraint("`storeMode` nz and an even number of groups in a row, to write `exp_zz`", _can_box),
)
def quantise_rows(t: Emitter) -> None:
    """Each half of a register is a group, and is reduced to its largest magnitude."""
    src, dst, *outputs = t.tiles("src dst exp max scaling")
    every, low = Mask.pattern(t, 32), Mask.pattern(t, 32, f"VL{MX_GROUP}")
    groups = src.cols // MX_GROUP

    def keep(scale: Scale, row: Size, group: Size) -> None:
        for tile, register in zip(outputs, scale.converted(src.element), strict=True):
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
    for boxes in t.tiles("exp_zz"):
        exp = outputs[0]
        t.emit("mem_bar", kind="VST_VLD")
        _box(t, exp, boxes, (src.rows, groups), (groups if exp.rows == 1 else exp.pitch, 1))


def _groups_come_in_pairs(op: Op) -> Answer:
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
    src, dst = t.tiles("src dst")
    if t.op.attr("grpAxis") == "axis0":
        _box(t, src, dst, (src.cols, src.rows), (1, src.pitch))
    else:
        _box(t, src, dst, dst.valid, (dst.cols if src.rows == 1 else src.pitch, 1))


def _box(t: Emitter, src: Tile, dst: Tile, shape: _Pair, strides: _Pair) -> None:
    """`shape` is rows x groups, and `strides` says how far apart each lie in `src`."""
    (rows, groups), (down, across) = shape, strides
    src, dst = src.read_as(unsigned(8)), dst.read_as(unsigned(8))
    box = Mask.first(t, 16, BLOCK_BYTES)
    lane = box.counting(unsigned(16))
    first_box = (lane >> 1) * down + (lane & 1) * across
    for row in t.range(rows, step=FRACTAL_ROWS):
        present = box & box.remaining(2 * rows, 2 * row)
        for group in t.range(groups, step=2):
            offsets = first_box + (row * down + group * across)
            found = box.make("vgather2", lane.element, src.pointer, offsets, present)
            Lanes(0, row * groups + group * FRACTAL_ROWS, box, 16).store(dst, found)
