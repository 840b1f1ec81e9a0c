"""Expands the wrappers that copy between global memory, UB and L1."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from compiler.chip import Space
from compiler.dialect.attributes import UNIT
from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import ALIGN, I64, PointerType, item_type_of, space_of
from compiler.dialect.vpto.instructions import DMA_LOOPS, unsigned
from compiler.pipeline.vpto.wrappers.words import Expansion, Word, Words

_L1_STRIDE_BITS, _L1_COUNT_BITS = 40, 21


class _Loop(NamedTuple):
    trip_count: Value
    source_stride: Value
    destination_stride: Value


def _loops(op: Op) -> list[_Loop]:
    return list(map(_Loop, *map(op.all, ("loop_counts", "loop_src_strides", "loop_dst_strides"))))


def _bursts(op: Op) -> _Loop:
    return _Loop(op["n_burst"], op["nburst_src_stride"], op["nburst_dst_stride"])


@contextmanager
def _hardware_loops(words: Words, loops: Sequence[_Loop], path: str) -> Iterator[None]:
    """The copy inside repeats. Other copies count on the registers being back at a count of 1."""

    def set_pair(register: str, first: Word, second: Word, positions: tuple[int, int]) -> None:
        fields = [first, second]
        if path == "outtol1":  # whose registers take one packed word
            fields = [words.pack(dict(zip(positions, fields, strict=True)))]
        words.emit(f"set_{register}_{path}", *fields)

    for number, (_, source, destination) in zip(range(len(loops), 0, -1), loops, strict=True):
        set_pair(f"loop{number}_stride", source, destination, (0, _L1_STRIDE_BITS))
    if loops:
        outer = loops[0].trip_count if len(loops) > 1 else 1
        set_pair("loop_size", outer, loops[-1].trip_count, (_L1_COUNT_BITS, 0))
    yield
    if any(constant_of(loop.trip_count) != 1 for loop in loops):
        set_pair("loop_size", 1, 1, (_L1_COUNT_BITS, 0))


@contextmanager
def _software_loops(words: Words, op: Op, loops: Sequence[_Loop]) -> Iterator[list[Value]]:
    """Gives the source and destination of each iteration."""
    offsets: list[Word] = [0, 0]
    with ExitStack() as nest:
        for trip_count, *strides in loops:
            bounds = words.constant(0), words.index(trip_count), words.constant(1)
            counter = nest.enter_context(words.loop(*bounds)).body.args[0]
            iteration = words.value("arith.index_castui", counter, result=I64)
            offsets = [
                words.compute("addi", offset, words.compute("muli", iteration, stride))
                for offset, stride in zip(offsets, strides, strict=True)
            ]
        yield list(map(words.advanced, (op["source"], op["destination"]), offsets))


@contextmanager
def _repeated(words: Words, op: Op, path: str) -> Iterator[tuple[Word, ...]]:
    """Gives the operands that every copy to or from UB starts with."""
    loops = _loops(op)
    rows: Word = op["n_burst"]
    hardware, software = loops[:DMA_LOOPS], loops[DMA_LOOPS:]
    if not words.arch.has_dma_loops:
        hardware, software, rows = [], [*loops, _bursts(op)], 1
    with _hardware_loops(words, hardware, path), _software_loops(words, op, software) as ends:
        yield *ends, 0, rows, op["len_burst"]


def _gm_to_ub(op: Op, words: Words) -> None:
    if pad := op.get("pad_value"):
        words.emit("set_mov_pad_val", pad)
    margins = (op.get(f"{side}_padding_count") or 0 for side in ("left", "right"))
    with _repeated(words, op, "outtoub") as leading:
        words.emit(
            "copy_gm_to_ubuf",
            *leading,
            *margins,
            bool(pad),
            op["l2_cache_ctl"],
            op["nburst_src_stride"],
            op["nburst_dst_stride"],
            has_pad=UNIT if pad else None,
        )


def _ub_to_gm(op: Op, words: Words) -> None:
    strides = op["nburst_dst_stride"], op["nburst_src_stride"]
    with _repeated(words, op, "ubtoout") as leading:
        words.emit("copy_ubuf_to_gm", *leading, op.get("l2_cache_ctl") or 0, *strides)


def _gm_to_l1(op: Op, words: Words) -> None:
    loops, (rows, *strides) = _loops(op), _bursts(op)
    with (
        _hardware_loops(words, loops[:DMA_LOOPS], "outtol1"),
        _software_loops(words, op, loops[DMA_LOOPS:][::-1]) as ends,
    ):
        words.emit("copy_gm_to_cbuf", *ends, rows, op["len_burst"], *strides)


def _l1_to_ub(op: Op, words: Words) -> None:
    rows, *strides = _bursts(op)
    with _software_loops(words, op, _loops(op)[::-1]) as ends:
        words.emit("copy_cbuf_to_ubuf", *ends, 0, rows, op["len_burst"], *strides)


def _from_ub(op: Op, words: Words) -> None:
    target = "ubuf" if space_of(op["destination"].type) is Space.VEC else "cbuf"
    words.emit(f"copy_ubuf_to_{target}", *op.operands[:2], 0, *op.operands[2:])


def _gm_to_fractals(op: Op, words: Words) -> None:
    strides = {16 * (loop - 1): op[f"dst_loop{loop}_stride"] for loop in (2, 3, 4)}
    words.emit("set_mte2_nz_para", words.pack({0: op["group_count"], **strides}))
    words.emit(
        f"copy_gm_to_cbuf_multi_{op.attr('mode')}",
        op["source"],
        op["destination"],
        0,
        op["src_inner_stride"],
        op["l2_cache_ctrl"],
        op["n_value"],
        op["d_value"],
        op.get("src_outer_stride") or 0,
        op["smallc0_en"],
    )


def _fill_l1(op: Op, words: Words) -> None:
    bits = op.attr("fill_word_bits")
    start, wanted = words.advanced(op["dst"], op["byte_offset"]), unsigned(bits)
    if item_type_of(start.type) != wanted:
        start = words.value("pto.castptr", start, result=PointerType(wanted, Space.MAT))
    words.emit("create_cbuf_matrix", start, *op.operands[2:], fill_word_bits=bits)


def _unaligned_load(op: Op, words: Words) -> None:
    start = words.value("pto.addptr", op["source"], op["offset"])
    primed = words.value("pto.vldas", start, result=ALIGN)
    load = words.emit("vldus", start, primed, result=op.result.type, updated_align=ALIGN)
    op.result.replace_all_uses_with(load.result)


EXPANSIONS: dict[str, Expansion] = {
    "mte_gm_ub": _gm_to_ub,
    "mte_ub_gm": _ub_to_gm,
    "mte_gm_l1": _gm_to_l1,
    "mte_l1_ub": _l1_to_ub,
    "mte_ub_ub": _from_ub,
    "mte_ub_l1": _from_ub,
    "mte_gm_l1_frac": _gm_to_fractals,
    "raw_fill_l1": _fill_l1,
    "uvld": _unaligned_load,
}
