"""Loads and stores between UB and the vector, mask and special registers."""

from collections.abc import Callable

from compiler.dialect.types import INDEX, MaskType, narrowed
from compiler.dialect.vpto.vector.addressing import Addressing, OffsetUnit
from compiler.emit.llvm.intrinsics import (
    Argument,
    call_on_bytes,
    coded,
    evaluate,
    in_order,
    intrinsic,
    pto_ops,
    word,
)
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.ops.masks import ignores_mask
from compiler.emit.llvm.types import MASK, NoLoweringError
from compiler.emit.llvm.values import I8, I16, I32, Value, i32, undefined, vector

_LOADS = in_order(
    "NORM BRC_B8 BRC_B16 BRC_B32 _ _ US_B8 US_B16 DS_B8 DS_B16 BDINTLV DINTLV_B8 DINTLV_B16 "
    "UNPK_B8 UNPK_B16 BRC_BLK E2B_B16 E2B_B32 UNPK_B32 DINTLV_B32 UNPK4 SPLT4CHN "
    "SPLT2CHN_B8 SPLT2CHN_B16"
)
_STORES = in_order(
    "NORM_B8 NORM_B16 NORM_B32 1PT_B8 1PT_B16 1PT_B32 PK_B16 PK_B32 INTLV_B8 INTLV_B16 PK_B64 "
    "INTLV_B32 PK4_B32 MRG4CHN_B8 MRG2CHN_B8 MRG2CHN_B16"
)
_LOAD_DIST = coded("dist", _LOADS | {None: _LOADS["NORM"]})
_AR = coded("spr", {"AR": 74}, I16)
_BLOCK_STRIDES = word({0: "repeat_stride", 16: "block_stride"}, I32)
_OFFSET_FIELD = range(-(2**31), 2**31)
_ADDRESS = "base and offset"  # stands for both among the arguments of `_access`


def _is_post_update(at: Lowering) -> bool:
    return at.op.spec.required_fact(Addressing).is_post_update(at.op)


def _update_flag(at: Lowering) -> Value:
    return i32(_is_post_update(at))


def _named(stem: str, suffix: str = "") -> Callable[[Lowering], str]:
    def name(at: Lowering) -> str:
        spelled = at.spell(f"{stem}.post{suffix}" if _is_post_update(at) else stem + suffix)
        return spelled.replace("v256hif8", "v256s8") if at.unit.is_cann_9 else spelled

    return name


def _address(at: Lowering) -> tuple[Value, Value, Value | None]:
    """The base and the 32-bit offset to pass, and the updated base if the call cannot give it.

    An index that may not fit in 32 bits is added to the pointer instead.
    """
    addressing = at.op.spec.required_fact(Addressing)
    assert addressing.offset
    base, offset = at.operand(addressing.base), at.operand(addressing.offset)
    unit = addressing.unit_bytes(at.op)
    scale = unit if addressing.unit is OffsetUnit.ELEMENT else 1  # elements are passed as bytes
    if at.op[addressing.offset].type != INDEX:
        return base, at.code.binary("mul", offset, scale), None
    if offset.signed is not None and offset.signed * scale in _OFFSET_FIELD:
        return base, i32(offset.signed * scale), None
    moved = at.code.advance(base, I8, at.code.binary("mul", offset, unit))
    return (base, i32(0), moved) if _is_post_update(at) else (moved, i32(0), None)


def _access(stem: str, suffix: str, *arguments: Argument) -> Lower:
    def lower(at: Lowering) -> list[Value]:
        base, offset, updated = _address(at)
        passed: list[Value] = []
        for argument in arguments:
            passed += [base, offset] if argument is _ADDRESS else [evaluate(at, argument)]
        results = call_on_bytes(at, _named(stem, suffix)(at), passed, at.result_types)
        return [*results[:-1], updated] if updated else results

    return lower


def _load_unaligned(at: Lowering) -> list[Value]:
    """Both forms give a pointer, which only the post-update form has a result for."""
    name, source = _named("vldus", ".{result:lanes}")(at), at.operand("source")
    types = [*at.result_types[:2], source.type]
    if not _is_post_update(at):
        return call_on_bytes(at, name, at.operands, types)[:2]
    _, increment, updated = _address(at)
    *results, advanced = call_on_bytes(at, name, [source, at.operand("align"), increment], types)
    return [*results, updated or advanced]


def _store_dist(at: Lowering) -> Value:
    dist = at.op.attr("dist") or f"NORM_B{at.op.element('value').bits}"
    if dist not in _STORES:
        raise NoLoweringError(f"on {at.op.element('value')} elements without a `dist`")
    return i32(_STORES[dist])


def _store_mask(at: Lowering) -> Value:
    return undefined(MASK) if ignores_mask(at.op) else at.operand("mask")


def _store_mask_bits(at: Lowering) -> str:
    if (bits := narrowed(at.op["value"].type, MaskType).bits) == 8:
        raise NoLoweringError("with a mask of 8-bit lanes")
    return f"pstu.b{bits}"


def _gather(at: Lowering) -> list[Value]:
    source, offsets, mask = at.operands
    typed = "v256{source:number}" if at.op.element("source").bits == 8 else "{result:numbers}"
    arguments = [source, at.code.reinterpret(offsets, vector(64, I32)), mask]
    return at.call(f"vgather2.v300.{typed}", arguments, at.result_types)


_STRIDED = _BLOCK_STRIDES, _update_flag, "mask"
_MODE = coded("mode", in_order("NO_POST_UPDATE POST_UPDATE"))
_MASK_LOAD = _ADDRESS, coded("dist", in_order("NORM US DS")), _update_flag
_MASK_STORE = "value", _ADDRESS, coded("dist", in_order("NORM PK")), _update_flag
LOWERINGS = pto_ops(
    {
        "vlds": _access("vldsx1", ".{result:lanes}", _ADDRESS, _LOAD_DIST, _update_flag),
        "vldsx2": _access("vldsx2", ".{low:lanes}", _ADDRESS, _LOAD_DIST, _update_flag),
        "vsts": _access(
            "vstsx1", ".{value:lanes}", "value", _ADDRESS, _store_dist, _update_flag, _store_mask
        ),
        "vstsx2": _access(
            "vstsx2", ".{low:lanes}", "low", "high", _ADDRESS, _store_dist, _update_flag, "mask"
        ),
        "vsldb": intrinsic(
            _named("vsldb", ".{result:lanes_or_bytes}"),
            "source",
            *_STRIDED,
            on_bytes=True,
        ),
        "vsstb": intrinsic(
            _named("vsstb", ".{value:lanes_or_bytes}"),
            "value",
            "destination",
            *_STRIDED,
            on_bytes=True,
        ),
        "vgather2": _gather,
        "vgather2_bc": intrinsic("vgather2.bc.{result:numbers}"),
        "vgatherb": intrinsic("vgatherb.v310.{result:numbers}"),
        "vscatter": intrinsic("vscatter.{value:numbers}.v300"),
        **{name: _access(name, ".b8", *_MASK_LOAD) for name in ("plds", "pldi")},
        **{name: _access(name, ".b8", *_MASK_STORE) for name in ("psts", "psti")},
        **{name: _access(name, "", _AR, _ADDRESS, _update_flag) for name in ("sprsts", "sprsti")},
        "sprclr": intrinsic("sprclr", _AR),
        "vldas": intrinsic("vldas"),
        "vldus": _load_unaligned,
        "init_align": intrinsic("init.vector.align.data"),
        "vstus": _access("vstus", ".{value:lanes}", "value", _ADDRESS, "align_in"),
        "vstur": intrinsic("vstur", "value", "base", "align_in", _MODE, i32(0), on_bytes=True),
        "pstu": intrinsic(_store_mask_bits, "value", "base", "align_in"),
        "vstas": _access("vstas", "", "value", _ADDRESS, _update_flag),
        "vstar": intrinsic("vstar", "value", "destination", i32(0)),
    }
)
