"""Sorting, merging and counting. Sorted data is 8-byte records of a value and its index."""

from collections.abc import Sequence

from compiler.chip import MOST_REPEATS, REGISTER_BYTES, SORTED_RUN
from compiler.dialect.ir import Op, users
from compiler.dialect.tile.vector.sorting import histogram_byte
from compiler.dialect.vpto.instructions import lanes_of, unsigned
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import BY_ROWS, IN_UB, LaneRun, Lanes, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Pointer, Size, smaller
from compiler.templates.constraints import Answer, Constraint, given, laid_out
from compiler.templates.ops.limits import lowest
from compiler.templates.selection import template

_WAYS = 4  # lists that `vmrgsort4` merges
_RECORD_BYTES = 8
_COUNT_BITS = 16  # for each list, in the operand that gives their lengths
_LISTS_BIT, _EXHAUSTED_BIT = 8, 12  # in the operand that starts with the repeats


def _whole_runs(op: Op) -> Answer:
    widths = [cols for _, cols in op.valid_shapes("src")]
    return None if None in widths else not any(cols and cols % SORTED_RUN for cols in widths)


def _sort_rows(t: Emitter, *, pads: bool) -> None:
    src, idx, dst = t.tiles("src idx dst")
    runs, rest = src.cols // SORTED_RUN, src.cols % SORTED_RUN
    per_record = _RECORD_BYTES // src.element.bytes

    def sort(row: Size, col: Size, values: Pointer, count: Size) -> None:
        indices = idx.at(row * smaller(idx.rows - 1, 1), col)  # one row of indices serves all
        t.emit("vbitsort", dst.at(row, col * per_record), values, indices, count)

    for row in t.range(dst.rows):
        for run in t.range(runs, step=MOST_REPEATS):
            sort(
                row,
                run * SORTED_RUN,
                src.at(row, run * SORTED_RUN),
                smaller(runs - run, MOST_REPEATS),
            )
        for _ in t.when(pads and rest > 0):
            tmp = t.tile("tmp").pointer.to(src.element)
            with t.vector_scope():
                values = Mask.first(t, src.element.bits, SORTED_RUN).load(
                    src.at(row, runs * SORTED_RUN)
                )
                values.mask.remaining(rest, 0).choose(values, lowest(src.element)).store(tmp)
            sort(row, runs * SORTED_RUN, tmp, 1)


@template(
    "tsort32",
    "sort-runs",
    IN_UB,
    BY_ROWS,
    Constraint(f"rows of a multiple of {SORTED_RUN} valid elements", _whole_runs),
    priority=1,
)
def sort_runs(t: Emitter) -> None:
    """One instruction sorts up to 255 runs of a row."""
    _sort_rows(t, pads=False)


@template("tsort32", "sort-padded-runs", IN_UB, BY_ROWS, given("tmp"))
def sort_padded_runs(t: Emitter) -> None:
    """A row's last, shorter run is padded with minus infinity in `tmp`, and sorted from there."""
    _sort_rows(t, pads=True)


def _merge(t: Emitter, dst: Pointer, lists: Sequence[tuple[Pointer, Size]], repeats: Size) -> None:
    """Each list is its start, and its length in elements."""
    starts = [start for start, _ in lists]
    counts = sum(
        length * dst.element.bytes // _RECORD_BYTES * 2 ** (_COUNT_BITS * way)
        for way, (_, length) in enumerate(lists)
    )
    present, unused = 2 ** len(lists) - 1, starts[:1] * (_WAYS - len(lists))
    config = repeats + (present << _LISTS_BIT | t.op.number("exhausted") << _EXHAUSTED_BIT)
    t.emit("vmrgsort4", dst, *starts, *unused, counts, config)


@template("tmrgsort", "merge-blocks", IN_UB, given("block_len"), priority=1)
def merge_blocks(t: Emitter) -> None:
    """One instruction merges up to 255 groups of four blocks."""
    (src, dst), length = t.tiles("srcs dsts"), t.size("block_len")
    groups = src.cols // (_WAYS * length)
    for group in t.range(groups, step=MOST_REPEATS):
        start = group * _WAYS * length
        lists = [(src.pointer + (start + way * length), length) for way in range(_WAYS)]
        _merge(t, dst.pointer + start, lists, smaller(groups - group, MOST_REPEATS))


@template("tmrgsort", "merge-tiles", IN_UB, given("tmp"))
def merge_tiles(t: Emitter) -> None:
    """The tiles are merged into `tmp`, of which the result takes as much as it holds."""
    if any(user.name != t.op.name for user in users(t.op["excuted"])):
        raise t.op.unsupported("whose counts are read; take them from `pto.get_vms4_sr`")
    tmp, dst = t.tiles("tmp dsts")
    _merge(t, tmp.pointer, [(src.pointer, src.cols) for src in t.tiles("srcs")], 1)
    with t.vector_scope():
        for lanes in LaneRun(t, dst.cols, dst.element.bits).along():
            lanes.store(dst, lanes.load(tmp))


def _bytes_of(lanes: Lanes, src: Tile) -> list[Register]:
    """For 256 elements, a register of their lowest bytes, one of their next bytes, and so on."""
    size, pointer = src.element.bytes, src.pointer.to(unsigned(8))
    planes = [
        lanes.mask.load(pointer, lanes.offset(src) * size + n * REGISTER_BYTES) for n in range(size)
    ]
    for _ in range(size.bit_length() - 1):
        pairs = [a.shuffle("vdintlv", b) for a, b in zip(planes[::2], planes[1::2], strict=True)]
        planes = [pair[parity] for parity in (0, 1) for pair in pairs]
    return planes


@vector_template("thistogram", "histogram", laid_out("src dst", "ND"))
def histogram(t: Emitter) -> None:
    """Bytes are counted into 16-bit bins, 128 at a time, which are added up as 32-bit ones."""
    src, idx, dst = t.tiles("src idx dst")
    byte, size, run = histogram_byte(t.op), src.element.bytes, LaneRun(t, src.cols, 8)
    every_byte, every_bin, every_total = (Mask.pattern(t, bits) for bits in (8, 16, 32))
    filters = idx.pointer.to(unsigned(8))
    for row in t.range(src.rows):
        wanted = {}  # what each higher byte of an element must be, for it to count
        for higher in range(byte + 1, size):
            filter_row = row if size == 2 else size - 1 - higher
            wanted[higher] = every_byte.load_one(filters, idx.offset(filter_row))
        totals = [every_total.full(0, unsigned(32)) for _ in range(4)]
        for lanes in run.along(row, carry=totals):
            planes, counted = _bytes_of(lanes, src), lanes.mask
            for higher, value in wanted.items():
                counted = planes[higher].under(counted).compare("eq", value)
            for half in (0, 1):
                empty = every_bin.full(0, unsigned(16))
                bins = every_bin.make("chistv2", empty.element, empty, planes[byte], counted, half)
                for part, total in enumerate(totals[2 * half : 2 * half + 2]):
                    total.set(total + bins.convert(total.element, part=part))
        for half in (0, 1):
            even, odd = totals[2 * half : 2 * half + 2]
            pointer, offset = dst.pointer.to(even.element), dst.offset(row, half * lanes_of(16))
            t.emit("vstsx2", even, odd, pointer, offset, every_total, dist="INTLV_B32")
