"""Expands matrix multiplies, and the loads of their operands from L1."""

from collections.abc import Sequence

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, MX_GROUP, Space
from compiler.dialect.ir import Op
from compiler.dialect.rules import FP4
from compiler.dialect.types import F16, I64, scalar, space_of
from compiler.dialect.vpto.cube.matmul import FLAG_FIELDS
from compiler.dialect.vpto.instructions import SCALE_ADDRESS_SHIFT
from compiler.pipeline.vpto.wrappers.words import Expansion, Word, Words

_UNIT_FLAGS = {None: 0, "check_only": 2, "check_and_set": 3}


def _multiply(op: Op, words: Words) -> None:
    tf32, saturation = op.attr("tf32_mode"), op.attr("sat_mode")
    modes = {  # by their bit in CTRL
        45: op.element("lhs") == scalar("!pto.hif8"),
        46: tf32 is not None,
        47: tf32 == "round_away",
        **({48: saturation == "nosat"} if saturation else {}),
        51: op.has("n_dir"),
    }
    control = saved = words.value("pto.get_ctrl")
    for bit, is_set in modes.items():
        control = words.emit(f"sbitset{int(is_set)}", control, bit).result
    words.emit("set_ctrl", control)
    accumulates, biased = op.name.endswith("_acc"), op.has("bias")
    # The fields of the control word, by their lowest bit.
    sizes = {0: op["m"], 12: op["k"], 24: op["n"]}
    flags: dict[int, Word] = {
        55: _UNIT_FLAGS[op.attr("unit_flag_mode")],
        61: int(op.has("disable_gemv")),
        62: int(biased),
        63: int(not (accumulates or biased)),
    }
    for name, (low, width) in FLAG_FIELDS.items():
        if flag := op.get(name):
            flags[low] = words.low_bits(words.value("arith.extui", flag, result=I64), width)
    instruction = op.name.removeprefix("pto.").removesuffix("_acc") + "_raw"
    pointers = op["lhs"], op["rhs"], op["dst"], *op.all("bias")
    words.emit(instruction, *pointers, words.pack({**sizes, **flags}))
    words.emit("set_ctrl", saved)


def _side(op: Op) -> str:
    return "ca" if space_of(op["destination"].type) is Space.LEFT else "cb"


def _block_controls(op: Op, words: Words) -> Sequence[Word]:
    """The six fields of a load, for the short form that gives a window instead."""
    element = op.element("source")
    per_byte = 2 if element in FP4 else 1
    rows: Word = op.get("m") or op["n"]
    columns: Word = op["k"]
    if op.attr("transpose"):  # whole squares are turned
        square = max(FRACTAL_ROWS, BLOCK_BYTES * per_byte // element.bytes)
        rows, columns = words.round_up(columns, square), words.round_up(rows, square)
    m_step = words.ceil_div(rows, FRACTAL_ROWS)
    k_step = words.ceil_div(words.compute("muli", columns, element.bytes), BLOCK_BYTES * per_byte)
    k_start = words.compute("divui", op["start_col"], per_byte)
    dst_stride = words.ceil_div(columns, FRACTAL_ROWS) if op.attr("transpose") else m_step
    return op["start_row"], k_start, m_step, k_step, m_step, dst_stride


def _load_operand(op: Op, words: Words) -> None:
    controls = op.operands[2:] if op.has("m_start") else _block_controls(op, words)
    operands, transpose = (*op.operands[:2], *controls), bool(op.attr("transpose"))
    if op.element("source") in FP4:
        words.emit(f"load_cbuf_to_{_side(op)}_s4", *operands, int(transpose))
    else:
        words.emit(f"load_cbuf_to_{_side(op)}", *operands, transpose=transpose)


def _scale_controls(op: Op, words: Words) -> Sequence[Word]:
    groups = words.ceil_div(op["k"], MX_GROUP)
    x_step = words.ceil_div(op.get("m") or op["n"], FRACTAL_ROWS)
    y_step = words.ceil_div(words.compute("muli", groups, op.element("source").bytes), 2)
    stride = y_step if op.has("m") else words.ceil_div(groups, 2)
    return op["start_row"], op["start_col"], x_step, y_step, stride, stride


def _load_scales(op: Op, words: Words) -> None:
    address = words.compute("shrui", words.address(op["destination"]), SCALE_ADDRESS_SHIFT)
    destination = words.emit("castptr", address, result=op["destination"].type).result
    controls = op.operands[2:] if op.has("x_start") else _scale_controls(op, words)
    words.emit(f"load_cbuf_to_{_side(op)}_mx", op["source"], destination, *controls)


def _bursts(op: Op) -> Sequence[Word]:
    return op["n_burst"], op["len_burst"], op["nburst_src_gap"], op["nburst_dst_gap"]


def _load_bias(op: Op, words: Words) -> None:
    words.emit("copy_cbuf_to_bt", *op.operands[:2], op.element("source") == F16, *_bursts(op))


def _load_parameters(op: Op, words: Words) -> None:
    words.emit("copy_cbuf_to_fbuf", *op.operands[:2], *_bursts(op))


EXPANSIONS: dict[str, Expansion] = {
    **{
        f"mad{scaled}{start}": _multiply
        for scaled in ("", "_mx")
        for start in ("", "_acc", "_bias")
    },
    "mte_l1_l0a": _load_operand,
    "mte_l1_l0b": _load_operand,
    "mte_l1_l0a_mx": _load_scales,
    "mte_l1_l0b_mx": _load_scales,
    "mte_l1_bt": _load_bias,
    "mte_l1_fb": _load_parameters,
}
