"""Expands stores of the accumulator, and the ops that set the atomic mode of stores."""

from compiler.chip import Space
from compiler.dialect.attributes import EnumAttr
from compiler.dialect.enums import ACC_STORE_ATOMIC_OP, ACC_STORE_ATOMIC_TYPE
from compiler.dialect.fields import scalar_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import BF16, F16, F32, I64, known_space_of
from compiler.dialect.vpto.instructions import signless
from compiler.pipeline.vpto.wrappers.words import Expansion, Word, Words

_INSTRUCTIONS = {
    Space.GM: "copy_matrix_cc_to_gm",
    Space.MAT: "copy_matrix_cc_to_cbuf",
    Space.VEC: "copy_matrix_cc_to_ub",
}
# Fields of CTRL: lowest bit and width.
_ATOMIC_TYPE, _ATOMIC_OP, _NO_SATURATION, _KEEP_NAN = (6, 3), (9, 2), (48, 1), (50, 1)
_PAIR_SPLIT = 40  # `set_loop3_para` and `set_channel_para` take one word in two parts


def _update_control(words: Words, fields: dict[tuple[int, int], int]) -> Value:
    """Gives what CTRL held before."""
    saved = words.value("pto.get_ctrl")
    mask = sum(((1 << width) - 1) << position for position, width in fields)
    bits = sum(number << position for (position, _), number in fields.items())
    words.emit("set_ctrl", words.compute("ori", words.compute("andi", saved, ~mask), bits))
    return saved


def _set_atomic(op: Op, words: Words) -> None:
    case = op.name.removeprefix("pto.set_atomic_")
    if case in ACC_STORE_ATOMIC_OP.cases:
        _update_control(words, {_ATOMIC_OP: ACC_STORE_ATOMIC_OP.cases[case]})
    else:
        _update_control(words, {_ATOMIC_TYPE: ACC_STORE_ATOMIC_TYPE.cases.get(case, 0)})


def _number(op: Op, name: str) -> int:
    """An enumerated attribute as the hardware counts it; zero if it is absent."""
    found = op.attributes.get(name)
    return found.enum.cases[found.value] if isinstance(found, EnumAttr) else 0


def _bits(words: Words, value: Value) -> Value:
    if scalar_type(value).is_float:
        value = words.value("arith.bitcast", value, result=signless(scalar_type(value).bits))
    return value if value.type == I64 else words.value("arith.extui", value, result=I64)


def _factor(words: Words, value: Value) -> Value:
    is_narrow = value.type in (F16, BF16)
    return _bits(words, words.value("arith.extf", value, result=F32) if is_narrow else value)


def _bound(words: Words, op: Op) -> Word:
    bound = op["clip_value"]
    if not scalar_type(bound).is_float and not scalar_type(bound).is_signless:
        plain = signless(scalar_type(bound).bits)
        bound = words.value(CAST, bound, outputs=plain)
    if scalar_type(bound).is_float or op.element("destination").is_unsigned:
        return _bits(words, bound)
    return words.low_bits(words.value("arith.extsi", bound, result=I64), 16)


def _table(words: Words, pointer: Value, unit_bits: int) -> Word:
    """Where a table lies in the fixpipe's buffer, in units of 2 ** `unit_bits` bytes."""
    offset = words.low_bits(words.address(pointer), 16)
    return words.low_bits(words.compute("shrui", offset, unit_bits), 8)


def _set_parameters(op: Op, words: Words) -> None:
    quantisation, activation = op.attr("pre_quant_mode"), op.attr("pre_relu_mode")
    tables: dict[int, Word] = {}
    if quantisation and quantisation.endswith("_vec"):
        tables[8] = _table(words, op["pre_quant"], 7)
    elif op.has("pre_quant") and quantisation != "no_convert":
        words.emit("set_quant_pre", _factor(words, op["pre_quant"]))
    if activation == "vector_relu":
        tables[0] = _table(words, op["pre_relu"], 6)
    elif activation == "scalar_relu":
        words.emit("set_relu_alpha", _factor(words, op["pre_relu"]))
    if op.has("clip_value"):
        words.emit("set_fix_clip_relu", _bound(words, op))
    if tables:
        words.emit("set_fpc", words.pack(tables))


def _control_fields(op: Op) -> dict[tuple[int, int], int]:
    fields = {}
    if op.has("atomic_type") and op.name == "pto.mte_l0c_gm":
        fields[_ATOMIC_TYPE] = _number(op, "atomic_type")
        fields[_ATOMIC_OP] = _number(op, "atomic_op")
    if saturation := op.attr("sat_mode"):
        fields[_NO_SATURATION] = int(saturation == "nosat")
        fields[_KEEP_NAN] = int(saturation == "sat_preserve_nan")
    return fields


def _set_layout(op: Op, words: Words) -> None:
    repeats: dict[int, Word] = {
        0: op.get("loop3_count") or 1,
        16: op.get("loop3_src_stride") or 0,
        32: op.get("loop3_dst_stride") or 0,
    }
    channel: dict[int, Word] = {48: op.get("loop0_src_stride") or 0}
    for register, fields in (("loop3", repeats), ("channel", channel)):
        word = words.pack(fields)
        parts = words.low_bits(word, _PAIR_SPLIT), words.compute("shrui", word, _PAIR_SPLIT)
        words.emit(f"set_{register}_para", *parts)


def _store(op: Op, words: Words) -> None:
    _set_parameters(op, words)
    saved = _update_control(words, fields) if (fields := _control_fields(op)) else None
    _set_layout(op, words)
    layout, quantisation = op.attr("mode") or "nz2nd", _number(op, "pre_quant_mode")
    shape = {  # the fields of both words, by their lowest bit
        0: words.low_bits(op.get("sid") or 0, 4),
        4: op["n"],
        16: op["m"],
        32: op["dst_stride"],
    }
    sixth_bit, five_bits = divmod(quantisation, 32)  # of the mode, which lie apart
    modes = {
        0: op["src_stride"],
        16: words.low_bits(op.get("l2_cache_ctrl") or _number(op, "dst_mode"), 4),
        18: words.low_bits(op.get("sub_blockid") or 0, 1),
        29: sixth_bit,
        30: int(op.has("clip_value")),
        32: _number(op, "unit_flag"),
        34: five_bits,
        39: _number(op, "pre_relu_mode"),
        42: words.low_bits(op.get("split") or 0, 1),
        43: int(layout == "nz2nd"),
        62: int(layout == "nz2dn"),
    }
    instruction = _INSTRUCTIONS[known_space_of(op["destination"].type)]
    words.emit(instruction, *op.operands[:2], words.pack(shape), words.pack(modes))
    if saved:
        words.emit("set_ctrl", saved)


EXPANSIONS: dict[str, Expansion] = {
    **{f"mte_l0c_{memory}": _store for memory in ("gm", "l1", "ub")},
    **{
        f"set_atomic_{case}": _set_atomic
        for case in ("none", *ACC_STORE_ATOMIC_OP.cases, *ACC_STORE_ATOMIC_TYPE.cases)
    },
}
