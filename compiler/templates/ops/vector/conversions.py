"""Ops that change the element type. Lanes are as wide as the widest type on the way."""

from compiler.dialect.ir import Op
from compiler.dialect.tile.vector.casting import cast_rounding, cast_saturates, clamps_in_vpto
from compiler.dialect.types import F16, F32, I8, I16, I32, Scalar
from compiler.dialect.vpto.instructions import unsigned
from compiler.dialect.vpto.vector.conversions import conversion_controls
from compiler.targets import VPTO_ARCH
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, LaneRun, sweep, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.constraints import Constraint, laid_out
from compiler.templates.ops.limits import highest, lowest
from compiler.templates.ops.vector.broadcasts import first_of_row


def _is_pair(element: Scalar) -> bool:
    return element.spelling.startswith("!pto.f4")


def _saturates(op: Op) -> bool:
    return cast_saturates(op, VPTO_ARCH) or clamps_in_vpto(op)


def _exact_route(source: Scalar, target: Scalar) -> list[Scalar] | None:
    if conversion_controls(source, target) is not None:
        return [target]
    # By way of a float that holds the source exactly, so that it is rounded only once.
    via = F16 if source.is_integer and source.bits == 8 else F32
    steps = conversion_controls(source, via), conversion_controls(via, target)
    is_exact = source.bits <= 16 or (source.bits, target) == (32, F16)
    return [via, target] if is_exact and None not in steps and target.bits <= 32 else None


def _wrapping_route(source: Scalar, target: Scalar) -> list[Scalar] | None:
    """A route to an integer no narrower than the target, whose high bits the store drops."""
    if not target.is_integer:
        return None
    if source.is_integer:
        return [] if target.bits <= source.bits <= 32 else None
    if target.bits < 32 and source.bits >= 16:
        return [I16 if (source, target.bits) == (F16, 8) else I32]
    return None


def _route(op: Op) -> list[Scalar] | None:
    """The types that `pto.vcvt` goes through."""
    source, target = op.element("src"), op.element("dst")
    if source == target:
        return [] if source.bits <= 32 and not source.is_low_precision else None
    if source == F16 and target.is_integer and target.bits == 32 and _saturates(op):
        return [F32, I32]  # the direct conversion cannot saturate an infinity
    exact, wrapping = _exact_route(source, target), _wrapping_route(source, target)
    return exact if wrapping is None or (exact and _saturates(op)) else wrapping


def _can_round(op: Op) -> bool:
    types = [op.element("src"), *(_route(op) or ())]
    if len(types) == 1:
        return True
    accepted = (conversion_controls(*types[-2:]) or {}).get("rnd")
    return not accepted or cast_rounding(op) in accepted


def _clamped(value: Register, target: Scalar) -> Register:
    """Integers brought into the target's range, where `pto.vcvt` does not do that."""
    source = value.element
    for name, bound in (("vmax", lowest(target)), ("vmin", highest(target))):
        if lowest(source) < bound < highest(source):
            value = value.under(Mask.pattern(value.t, source.bits)).combine(name, bound)
    return value


def _beside(tile: Tile, other: Tile) -> Tile:
    """Next to 4-bit floats, which come in pairs, two bf16 values count as one element."""
    return tile.read_as(unsigned(32)) if _is_pair(other.element) else tile


@vector_template(
    "tcvt",
    "convert",
    ALIKE,
    Constraint("element types that `pto.vcvt` connects", lambda op: _route(op) is not None),
    Constraint("an `rmode` that `pto.vcvt` has for these types", _can_round),
)
def convert(t: Emitter) -> None:
    """Narrow elements are unpacked as they are loaded, and packed as they are stored."""
    source, target = t.tiles("src dst")
    src, dst = _beside(source, target), _beside(target, source)
    route, rounding = _route(t.op) or [], cast_rounding(t.op)
    saturates = _saturates(t.op)
    clamps = saturates and target.element.is_integer
    bits = max(element.bits for element in (src.element, dst.element, *route))
    for lanes in sweep(t, dst, src, bits=bits):
        value = lanes.load(src).bitcast(source.element)
        if source.element == target.element and source.element.is_float:
            value = value.apply("vtrc", round_mode=rounding)
        if clamps and source.element.is_integer and source.element.bits < target.element.bits:
            value = _clamped(value, target.element)
        for element in route:
            value = value.convert(element, rounding, "SAT" if saturates else "NOSAT")
        if clamps:
            value = _clamped(value, target.element)
        lanes.store(dst, value)


@vector_template(
    "tdequant", "dequantise", laid_out("src dst", "ND"), laid_out("scale offset", "ND DN")
)
def dequantise(t: Emitter) -> None:
    """Integers become f32, less the row's offset, times the row's scale."""
    src, scales, offsets, dst = t.tiles("src scale offset dst")
    run = LaneRun(t, dst.cols, 32)
    for row in t.range(dst.rows):
        scale, offset = first_of_row(t, scales, row), first_of_row(t, offsets, row)
        for lanes in run.along(row):
            value = lanes.load(src)
            exact = value.convert(F16) if src.element.bits == 8 else value
            lanes.store(dst, (exact.convert(F32) - offset) * scale)


@vector_template("tquant", "quantise", laid_out("src dst", "ND"), laid_out("fp offset", "ND DN"))
def quantise(t: Emitter) -> None:
    """Times the row's factor, plus the row's offset, then rounded and clamped to a byte."""
    src, dst, factors, *offsets = t.tiles("src dst fp offset")
    byte = unsigned(8) if t.op.attr("quant_type") == "INT8_ASYM" else I8
    run, every = LaneRun(t, dst.cols, 32), Mask.pattern(t, 32)
    for row in t.range(dst.rows):
        # As in pto-isa, those of the rows are adjacent, whatever their tile's layout.
        factor, *added = (every.load_one(tile.pointer, row) for tile in (factors, *offsets))
        for lanes in run.along(row):
            value = sum(added, lanes.load(src) * factor)
            lanes.store(dst, _clamped(value.convert(I32, sat="SAT"), byte))
