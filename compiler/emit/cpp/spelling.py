"""How C++ and pto-isa spell types, literals and enumerators."""

import math
from functools import lru_cache

from compiler.chip import Space
from compiler.dialect import enums, types
from compiler.dialect.attributes import DenseAttr, EnumAttr, FloatAttr, IntAttr
from compiler.dialect.floats import FORMATS
from compiler.dialect.types import (
    ConvTileType,
    Fp4ValueTileType,
    MemRefType,
    PointerType,
    Scalar,
    StructType,
    TileType,
    Type,
)
from compiler.emit.text import listed


class NoSpellingError(Exception):
    """C++ has nothing for a type. The writer reports this on the op at hand."""


MERGE_COUNTS = "vector<4xi16>"  # what `tmrgsort` took from each list; the only vector in C++
_PLAIN_TYPES = {
    "index": "int64_t",
    "i1": "bool",
    **{f"{sign}{bits}": f"int{bits}_t" for sign in ("i", "si") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
    "f16": "half",
    "bf16": "bfloat16_t",
    "f32": "float",
    "f64": "double",
    **dict.fromkeys(["f8E4M3", "f8E4M3FN", "f8E4M3FNUZ", "f8E4M3B11FNUZ"], "float8_e4m3_t"),
    **dict.fromkeys(["f8E5M2", "f8E5M2FNUZ"], "float8_e5m2_t"),
    "!pto.hif8": "hifloat8_t",
    "!pto.f8E8M0": "float8_e8m0_t",
    "!pto.f4E1M2x2": "float4_e1m2x2_t",
    "!pto.f4E2M1x2": "float4_e2m1x2_t",
    MERGE_COUNTS: "pto::MrgSortExecutedNumList",
    types.ASYNC_EVENT.text: "pto::comm::AsyncEvent",
    types.ASYNC_SESSION.text: "pto::comm::AsyncSession",
    types.PREFETCH_CONTEXT.text: "pto::PrefetchAsyncContext",
}
_QUALIFIERS = {
    Space.VEC: "__ubuf__",
    Space.MAT: "__cbuf__",
    Space.LEFT: "__ca__",
    Space.RIGHT: "__cb__",
    Space.ACC: "__cc__",
    Space.SCALING: "__fbuf__",
}
_SCALE_ROLES = {"ZZ": "ScaleLeft", "NN": "ScaleRight"}


def camel(name: str) -> str:
    return name.title().replace("_", "")


@lru_cache(maxsize=1024)
def cpp_type(type: Type) -> str:
    """The C++ name of any type but a view, for which that depends on where it comes from."""
    if isinstance(type, ConvTileType):
        return _conv_tile_type(type)
    if isinstance(type, TileType):
        return _tile_type(type)
    if isinstance(type, PointerType | MemRefType):
        return f"{_QUALIFIERS.get(type.space or Space.GM, '__gm__')} {cpp_type(type.element)}*"
    if isinstance(type, StructType):
        fields = " ".join(f"{cpp_type(field)} f{n};" for n, field in enumerate(type.fields))
        return f"struct {{ {fields} }}"
    if type.text not in _PLAIN_TYPES:
        raise NoSpellingError(type)
    return _PLAIN_TYPES[type.text]


def packing(tile: TileType) -> tuple[int, int]:
    """The library's elements in one of ours, by axis: it counts 4-bit floats, not their pairs."""
    if not tile.element.text.startswith("!pto.f4") or isinstance(tile, Fp4ValueTileType):
        return 1, 1
    return (2, 1) if tile.blayout == types.COL_MAJOR else (1, 2)


def _tile_type(tile: TileType) -> str:
    role = camel(tile.space if tile.space not in (Space.GM, Space.ZERO) else Space.VEC)
    if tile.space is Space.SCALING and tile.element.text == "!pto.f8E8M0":
        role = _SCALE_ROLES.get(tile.layout, role)
    valid = list(tile.valid)
    if tile.element.text.startswith(("f8", "!pto.f4")):
        # The cube unit reads the whole K axis of an 8-bit or 4-bit operand.
        if tile.space is Space.LEFT and tile.rows != 1 and valid[1] is not None:
            valid[1] = tile.cols
        elif tile.space is Space.RIGHT and valid[0] is not None:
            valid[0] = tile.rows
    packed = packing(tile)
    parameters = [
        f"TileType::{role}",
        cpp_type(tile.element),
        *(size * n for size, n in zip(tile.shape, packed, strict=True)),
        f"BLayout::{camel(tile.blayout)}",
        *(-1 if size is None else size * n for size, n in zip(valid, packed, strict=True)),
        f"SLayout::{camel(tile.slayout)}",
        tile.fractal,
        f"PadValue::{camel(types.PAD_VALUES[tile.pad])}",
        f"CompactMode::{camel(types.COMPACT_MODES[tile.compact])}",
    ]
    return f"Tile<{listed(parameters)}>"


def _conv_tile_type(tile: ConvTileType) -> str:
    parameters = [
        f"TileType::{camel(tile.space)}",
        cpp_type(tile.element),
        tile.rows * tile.cols,
        f"pto::Layout::{tile.conv_layout.upper()}",
        f"pto::ConvTileShape<{listed(tile.extents)}>",
    ]
    return f"ConvTile<{listed(parameters)}>"


def integer_literal(number: int) -> str:
    if number == -(2**63):  # C++ would negate a number that is too large for its type
        return f"({number + 1} - 1)"
    return f"{number}u" if number >= 2**63 else str(number)


def _float_literal(number: float, type: Scalar) -> str:
    suffix = "" if type == types.F64 else "f"
    sign = "-" if math.copysign(1, number) < 0 else ""
    if math.isnan(number):
        return f'{sign}__builtin_nan{suffix}("")'
    if math.isinf(number):
        return f"{sign}__builtin_inf{suffix}()"
    if type == types.F64:
        return repr(number)
    single = FORMATS["f32"]  # nine digits tell any two apart; take the fewest that do
    rounded = (float(f"{number:.{digits}g}") for digits in range(6, 10))
    return next(f"{short!r}f" for short in rounded if single.encode(short) == single.encode(number))


def literal(constant: object) -> str:
    if isinstance(constant, IntAttr):
        return constant.literal if constant.type == types.I1 else integer_literal(constant.value)
    if isinstance(constant, FloatAttr):
        return _float_literal(constant.value, constant.type)
    if isinstance(constant, DenseAttr) and constant.type.text == MERGE_COUNTS:
        counts = constant.value * (4 // len(constant.value))  # one item stands for all
        return f"{{{listed(int(count) % 2**16 for count in counts)}}}"
    raise NoSpellingError(getattr(constant, "type", constant))


_ESCAPES = {ord("\n"): r"\n", ord("\t"): r"\t", ord('"'): r"\"", ord("\\"): r"\\", ord("?"): r"\?"}


def string_literal(text: str) -> str:
    """Escapes are octal, which end after three digits, and `?` cannot start a trigraph."""
    escaped = (
        _ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")
        for byte in text.encode("utf-8", "surrogateescape")
    )
    return f'"{"".join(escaped)}"'


def _round_mode(case: str) -> str:
    return f"CAST_{case.removeprefix('CAST_')}"


def _algorithm(precision: str) -> str:
    """The library has one refined routine, which is as exact as any precision asks."""
    return "HIGH_PRECISION" if enums.is_refined(precision) else "DEFAULT"


_CORE_TYPES = {"aiv_only": "AIVOnly", "aic_only": "AICOnly", "mix": "Mix"}
# For each enumeration: the library's name for it, and how it writes a case.
_ENUMERATIONS = {
    enums.ACC_PHASE.name: ("AccPhase", camel),
    enums.ACC_TO_VEC_MODE.name: ("pto::AccToVecMode", camel),
    enums.ATOMIC_TYPE.name: ("AtomicType", camel),
    enums.CMP.name: ("CmpMode", str.upper),
    enums.COALESCE.name: ("pto::Coalesce", camel),
    enums.FMATRIX_MODE.name: ("pto::SetFmatrixMode", lambda case: f"FMATRIX_{case.upper()}"),
    enums.GATHER_OOB.name: ("pto::GatherOOB", camel),
    enums.LOAD_L2_HINT.name: ("pto::TLoadL2Hint", camel),
    enums.MASK_PATTERN.name: ("MaskPattern", str.upper),
    enums.NOTIFY_OP.name: ("pto::comm::NotifyOp", camel),
    enums.PAD_VALUE.name: ("PadValue", camel),
    enums.PRINT_FORMAT.name: ("pto::PrintFormat", str.title),
    enums.QUANT_SCALE_ALG.name: ("pto::QuantScaleAlg", str.upper),
    enums.QUANT_TYPE.name: ("pto::QuantType", str.upper),
    enums.REDUCE_OP.name: ("pto::comm::ReduceOp", camel),
    enums.RELU_PRE_MODE.name: ("ReluPreMode", camel),
    enums.ROUND_MODE.name: ("RoundMode", _round_mode),
    enums.SATURATION_MODE.name: ("SaturationMode", str.upper),
    enums.SCATTER_ATOMIC_OP.name: ("pto::ScatterAtomicOp", camel),
    enums.SCATTER_CONFLICT.name: ("pto::ScatterConflict", camel),
    enums.SCATTER_OOB.name: ("pto::ScatterOOB", camel),
    enums.ST_PHASE.name: ("STPhase", camel),
    enums.STORE_L2_HINT.name: ("pto::TStoreL2Hint", camel),
    enums.SYNC_CORE_TYPE.name: ("SyncCoreType", _CORE_TYPES.__getitem__),
    enums.TINSERT_MODE.name: ("pto::TInsertMode", str.upper),
    enums.VEC_STORE_MODE.name: ("pto::VecStoreMode", str.upper),
    enums.WAIT_CMP.name: ("pto::comm::WaitCmp", str.upper),
    **{
        enum.name: (f"pto::{function.title()}Algorithm", _algorithm)
        for function, enum in enums.PRECISION.items()
    },
}


def attribute_text(attribute: object) -> str:
    if not isinstance(attribute, EnumAttr):
        return literal(attribute)
    if attribute.enum in (enums.PIPE, enums.EVENT):
        return attribute.value
    enumeration, spell_case = _ENUMERATIONS[attribute.enum.name]
    return f"{enumeration}::{spell_case(attribute.value)}"
