"""Ops that change the element type. Lanes are as wide as the widest type on the way."""

from compiler.dialect.types import F16, F32, I16, I32, Scalar
from compiler.dialect.vpto.vector_conversions import conversion_controls
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, Run, sweep, vector_template
from compiler.templates.builder.registers import Mask, unsigned
from compiler.templates.constraints import Constraint, laid_out
from compiler.templates.facts.tracing import TileOp
from compiler.templates.ops.vector.broadcasts import first_of_row

_ROUNDINGS = {"ROUND": "A", "FLOOR": "F", "CEIL": "C", "TRUNC": "Z", "ODD": "O"}


def _is_pair(element: Scalar) -> bool:
    return element.spelling.startswith("!pto.f4")


def _saturates(op: TileOp) -> bool:
    source, target = op.element("src"), op.element("dst")
    always = target.spelling.startswith("f8") or (source.is_integer and target.is_unsigned)
    return always or op.attr("sat_mode") == "ON"


def _rounding(op: TileOp) -> str:
    is_hif8 = op.element("dst").spelling == "!pto.hif8"  # which has no ties to even
    return "A" if is_hif8 else _ROUNDINGS.get(op.attr("rmode"), "R")


def _route(op: TileOp) -> list[Scalar] | None:
    """The types that `pto.vcvt` goes through. The store drops the high bits of a wider last one."""
    source, target = op.element("src"), op.element("dst")
    if source == target:
        return [] if source.bits <= 32 and not source.is_low_precision else None
    if target.is_integer and not _saturates(op):
        if source.is_integer and source.bits // target.bits in (1, 2) and source.bits <= 32:
            return []
        if source.is_float and target.bits < 32 and source.bits >= 16:
            return [I16 if (source, target.bits) == (F16, 8) else I32]
    if conversion_controls(source, target) is not None:
        return [target]
    # By way of a float that holds the source exactly, so that it is rounded only once.
    via = F16 if source.is_integer and source.bits == 8 else F32
    steps = conversion_controls(source, via), conversion_controls(via, target)
    is_exact = source.bits <= 16 or (source.bits, target) == (32, F16)
    return [via, target] if is_exact and None not in steps and target.bits <= 32 else None


def _can_round(op: TileOp) -> bool:
    types = [op.element("src"), *(_route(op) or ())]
    if len(types) == 1:
        return types[0].is_integer or _rounding(op) != "O"
    accepted = (conversion_controls(*types[-2:]) or {}).get("rnd")
    return not accepted or _rounding(op) in accepted


def _widens_to_unsigned(source: Scalar, target: Scalar) -> bool:
    """`pto.vcvt` does not saturate when it widens, so negative values are made zero first."""
    is_signed = source.is_integer and not source.is_unsigned
    return is_signed and target.is_unsigned and target.bits > source.bits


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
    route, rounding = _route(t.op) or [], _rounding(t.op)
    bits = max(element.bits for element in (src.element, dst.element, *route))
    for lanes in sweep(t, dst, src, bits=bits):
        value = lanes.load(src).bitcast(source.element)
        if source.element == target.element and source.element.is_float:
            value = value.apply("vtrc", round_mode=rounding)
        if _widens_to_unsigned(source.element, target.element):
            value = value.under(Mask.pattern(t, source.element.bits)).combine("vmax", 0)
        for element in route:
            value = value.convert(element, rounding, "SAT" if _saturates(t.op) else "NOSAT")
        lanes.store(dst, value)


@vector_template(
    "tdequant", "dequantise", laid_out("src dst", "ND"), laid_out("scale offset", "ND DN")
)
def dequantise(t: Emitter) -> None:
    """Integers become f32, less the row's offset, times the row's scale."""
    src, scales, offsets, dst = t.tiles("src scale offset dst")
    run = Run(t, dst.cols, 32)
    for row in t.range(dst.rows):
        scale, offset = first_of_row(t, scales, row), first_of_row(t, offsets, row)
        for lanes in run.along(row):
            value = lanes.load(src)
            exact = value.convert(F16) if src.element.bits == 8 else value
            lanes.store(dst, (exact.convert(F32) - offset) * scale)
