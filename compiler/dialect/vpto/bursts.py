"""The bytes that copies between global memory, UB and L1 touch, and the widths of their fields."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, Arch
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.encoding import (
    Encodes,
    Given,
    Misfit,
    overflow,
    steps_by_blocks,
    stride_widths,
    widths,
)
from compiler.dialect.interfaces.reaches import (
    Bursts,
    Computed,
    OperandNumbers,
    Reach,
    first_byte,
    repeated,
    times,
)
from compiler.rounding import ceil_div, round_up

GM_STRIDE_BITS, ON_CHIP_STRIDE_BITS, LOOP_COUNT_BITS = 40, 21, 21
_MARGINS = "left_padding_count", "right_padding_count"
Repeat = tuple[int | None, int | None]


def _has_fields(arch: Arch) -> bool:
    """On other chips a copy is one run of blocks, and the compiler loops over rows."""
    return arch.has_dma_loops


class End(NamedTuple):
    """The operands that step through one end of a copy of rows. Their strides count bytes."""

    row_stride: str
    loop_strides: str = ""

    def loops(self, op: OpLike, number: OperandNumbers) -> Iterator[Repeat]:
        for at in range(len(op.all(self.loop_strides))):
            yield number("loop_counts", at), number(self.loop_strides, at)

    def rows(self, op: OpLike, number: OperandNumbers) -> Bursts:
        rows = number("n_burst"), number(self.row_stride)
        return repeated(number("len_burst"), rows, *self.loops(op, number))

    def padded_rows(self, op: OpLike, number: OperandNumbers) -> Bursts:
        """Rows that follow each other with no gap are one run, which only the last one ends."""
        length, count, pitch = padded_length(op, number), number("n_burst"), number(self.row_stride)
        if length is not None and count is not None and pitch == length:
            length, count = length * count, 1
        return repeated(length, (count, pitch), *self.loops(op, number))

    def whole_blocks(self, op: OpLike, number: OperandNumbers) -> Bursts:
        rows = self.padded_rows(op, number)
        return rows._replace(run=round_up(rows.run, BLOCK_BYTES))

    def payload(self, op: OpLike, number: OperandNumbers) -> Bursts | None:
        is_padded = op.has("pad_value") or any(map(number, ("data_select_bit", *_MARGINS)))
        is_known = None not in map(number, ("len_burst", "n_burst", self.row_stride))
        return self.padded_rows(op, number) if is_known and not is_padded else None

    def stride_fields(self, bits: int) -> Sequence[Encodes]:
        rows = stride_widths("n_burst", _has_fields, **{self.row_stride: bits})
        return rows, stride_widths("loop_counts", _has_fields, **{self.loop_strides: bits})


SOURCE = End("nburst_src_stride", "loop_src_strides")
DESTINATION = End("nburst_dst_stride", "loop_dst_strides")


def _margins(op: OpLike, number: OperandNumbers) -> list[int | None]:
    """The bytes of padding on either side of a row."""
    size = op.element("pad_value" if op.has("pad_value") else "destination").bytes
    return [times(number(name), size) if op.has(name) else 0 for name in _MARGINS]


def padded_length(op: OpLike, number: OperandNumbers) -> int | None:
    parts = [number("len_burst"), *_margins(op, number)]
    return None if None in parts else sum(filter(None, parts))


def rows_between(source: End, destination: End) -> Mapping[str, Reach]:
    return {
        "source": Computed(source.rows, BLOCK_BYTES),
        "destination": Computed(destination.rows, BLOCK_BYTES),
    }


def rows_into_ub(source: End, destination: End) -> Mapping[str, Reach]:
    """A copy into UB writes whole blocks, whether or not it is told what to fill them with."""
    written = Computed(destination.whole_blocks, BLOCK_BYTES, payload=destination.payload)
    return {"source": Computed(source.rows), "destination": written}


def _margins_fit(op: OpLike, given: Given) -> Iterator[Misfit]:
    for name, size in zip(_MARGINS, _margins(op, given.number), strict=True):
        yield from overflow(name, f"the padding of `{name}`", size, BLOCK_BYTES, "bytes")


def row_fields(in_gm: End, on_chip: End) -> Sequence[Encodes]:
    """Of a copy of rows between global memory and the chip."""
    return (
        widths(_has_fields, n_burst=16, len_burst=21),
        stride_widths("loop_counts", _has_fields, loop_counts=LOOP_COUNT_BITS),
        *in_gm.stride_fields(GM_STRIDE_BITS),
        *on_chip.stride_fields(ON_CHIP_STRIDE_BITS),
        steps_by_blocks(
            "n_burst", on_chip.row_stride, lambda op, given: padded_length(op, given.number)
        ),
        steps_by_blocks("loop_counts", on_chip.loop_strides),
        Encodes(_margins_fit),
    )


def gapped(
    gap: str, unit: int = BLOCK_BYTES, loop_strides: str = "", widening: int = 1
) -> Computed:
    """`n_burst` bursts of `len_burst` units, with a gap of so many units after each."""

    def bursts(op: OpLike, number: OperandNumbers) -> Bursts:
        length, between = times(number("len_burst"), unit * widening), times(number(gap), unit)
        pitch = None if length is None or between is None else length + between
        loops = End(gap, loop_strides).loops(op, number)
        return repeated(length, (number("n_burst"), pitch), *loops)

    return Computed(bursts, BLOCK_BYTES)


def gap_fields(source_gap: str, destination_gap: str, count_bits: int = 12) -> Sequence[Encodes]:
    gaps = stride_widths("n_burst", None, **{source_gap: 16, destination_gap: 16})
    return widths(n_burst=count_bits, len_burst=16), gaps


def _matrices(is_transposed: bool, line_stride: str) -> Computed:
    def bursts(op: OpLike, number: OperandNumbers) -> Bursts:
        length, lines = ("n_value", "d_value") if is_transposed else ("d_value", "n_value")
        run = times(number(length), op.element("source").bytes)
        matrices = number("group_count"), number("src_outer_stride")
        return repeated(run, (number(lines), number(line_stride)), matrices)

    return Computed(bursts)


def _fractals(op: OpLike, number: OperandNumbers) -> Bursts:
    if number("smallc0_en") != 0:
        return Bursts(0, 1)
    row = times(number("d_value"), op.element("source").bytes)
    counts = number("n_value"), row and ceil_div(row, BLOCK_BYTES), number("group_count")
    pitches = (times(number(f"dst_loop{loop}_stride"), BLOCK_BYTES) for loop in (2, 3, 4))
    return repeated(BLOCK_BYTES, *zip(counts, pitches, strict=True))


def into_fractals(op: OpLike) -> Mapping[str, Reach]:
    source = _matrices(op.attr("mode") == "dn2nz", "src_inner_stride")
    return {"source": source, "destination": Computed(_fractals, BLOCK_BYTES)}


def into_placed_fractals(*, is_transposed: bool) -> Mapping[str, Reach]:
    """A control register says how many matrices there are, and where their parts go."""
    source = _matrices(is_transposed, "loop1_src_stride")
    return {"source": source, "destination": first_byte(BLOCK_BYTES)}


def filled_runs(op: OpLike, number: OperandNumbers) -> Bursts | None:
    if (offset := number("byte_offset") if op.has("byte_offset") else 0) is None:
        return None
    blocks, gap = number("block_num_32b"), number("dst_gap_32b")
    pitch = None if blocks is None or gap is None else (blocks + gap) * BLOCK_BYTES
    return repeated(times(blocks, BLOCK_BYTES), (number("repeat_times"), pitch), offset=offset)
