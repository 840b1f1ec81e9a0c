"""Copies within UB: whole tiles, parts of them, and single elements."""

from compiler.analysis.integers import constant_through_casts
from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.fields import scalar_type
from compiler.dialect.ir import Op
from compiler.dialect.vpto.instructions import lanes_of
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import ALIKE, BY_ROWS, grid, sweep, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Pointer, Size, smaller
from compiler.templates.constraints import UNCHANGED, Answer, Constraint, in_space, laid_out
from compiler.templates.selection import template


@vector_template("tmov", "copy", ALIKE, *UNCHANGED)
def copy(t: Emitter) -> None:
    """What is valid in both tiles goes through the registers."""
    src, dst = (tile.movable() for tile in t.tiles("src dst"))
    dst.valid = smaller(src.rows, dst.rows), smaller(src.cols, dst.cols)
    for lanes in sweep(t, dst, src):
        lanes.store(dst, lanes.load(src))


_SHARE_ONE_ELEMENT = Constraint(
    "a row and a column, which have one element in common",
    lambda op: tuple(map(min, op.tile("src").shape, op.tile("dst").shape)) == (1, 1),
)


@vector_template(
    "tmov", "copy-corner", laid_out("src dst", "ND DN"), _SHARE_ONE_ELEMENT, *UNCHANGED, priority=-1
)
def copy_corner(t: Emitter) -> None:
    """A move does not transpose, so only the first element goes from a row to a column."""
    src, dst = t.tiles("src dst")
    count = smaller(src.rows, dst.rows) * smaller(src.cols, dst.cols)
    count *= src.element.bits // src.movable().element.bits
    src, dst = src.movable(), dst.movable()
    for lanes in grid(t, 1, count, dst.element.bits):
        lanes.store(dst, lanes.load(src))


def _load_unaligned(mask: Mask, pointer: Pointer) -> Register:
    stream = mask.t.emit("vldas", pointer).result
    return mask.make("vldus", pointer.element, pointer, stream)


def store_unaligned(t: Emitter, value: Register, pointer: Pointer, count: Size) -> None:
    stream = t.emit("init_align").result
    store = t.emit("vstus", stream, count, value, pointer, base_out=pointer.value.type)
    t.emit("vstas", *store.results, 0)


def _copy_part(
    t: Emitter, part: Tile, whole: Tile, corner: tuple[Size, Size], *, is_aligned: bool
) -> None:
    """Between all of `part`, and the rectangle of `whole` that starts at `corner`."""
    scale = whole.element.bits // whole.movable().element.bits
    start = whole.offset(*corner) * scale
    part, whole = part.movable(), whole.movable()
    origin, (lines, length) = whole.pointer.to(part.element) + start, part.lines
    for lanes in grid(t, lines, length, part.element.bits):
        offset = lanes.offset(whole)
        if t.name == "textract" and is_aligned:
            lanes.store(part, lanes.mask.load(origin, offset))
        elif t.name == "textract":
            lanes.store(part, _load_unaligned(lanes.mask, origin + offset))
        elif is_aligned:
            lanes.load(part).store(origin, offset)
        else:
            count = smaller(length - lanes.start, lanes_of(part.element.bits))
            store_unaligned(t, lanes.load(part), origin + offset, count)


def _copy_at_indices(t: Emitter, *, is_aligned: bool) -> None:
    part, whole = t.tiles("dst src" if t.name == "textract" else "src dst")
    _copy_part(t, part, whole, (t.size("index_row"), t.size("index_col")), is_aligned=is_aligned)


def _starts_on_a_block(op: Op) -> Answer:
    start = constant_through_casts(
        op["index_col" if op.tile("src").layout == "ND" else "index_row"]
    )
    return None if start is None else start * op.element("src").bytes % BLOCK_BYTES == 0


@vector_template(
    "textract tinsert",
    "copy-aligned-part",
    ALIKE,
    *UNCHANGED,
    Constraint(f"lines that start on a multiple of {BLOCK_BYTES} bytes", _starts_on_a_block),
    priority=1,
)
def copy_aligned_part(t: Emitter) -> None:
    """Plain loads and stores, from the offset on."""
    _copy_at_indices(t, is_aligned=True)


@vector_template("textract tinsert", "copy-part", ALIKE, *UNCHANGED)
def copy_part(t: Emitter) -> None:
    """The larger tile is read or written by unaligned accesses, so any offset will do."""
    _copy_at_indices(t, is_aligned=False)


@vector_template("tconcat", "concatenate", BY_ROWS)
def concatenate(t: Emitter) -> None:
    """Each source is inserted; the second by unaligned stores, unless it starts on a block."""
    first, second, dst = t.tiles("src0 src1 dst")
    first.valid, second.valid = (dst.rows, first.cols), (dst.rows, second.cols)
    _copy_part(t, first, dst, (0, 0), is_aligned=True)
    is_aligned = isinstance(first.cols, int) and first.cols * dst.element.bytes % BLOCK_BYTES == 0
    if not is_aligned:
        t.emit("mem_bar", kind="VST_VST")  # both write the block in which they meet
    _copy_part(t, second, dst, (0, first.cols), is_aligned=is_aligned)


@template("tgetval", "read-element", in_space("src", Space.VEC))
def read_element(t: Emitter) -> None:
    """One load by the scalar unit."""
    src = t.tile("src")
    load = t.emit("load_scalar", src.pointer, t.size("offset"), value=src.element)
    t.op.result.replace_all_uses_with(load.result)


@template("tsetval", "write-element", in_space("dst", Space.VEC))
def write_element(t: Emitter) -> None:
    """One store by the scalar unit."""
    value = t.op["val"]
    t.emit("store_scalar", t.tile("dst").pointer.to(scalar_type(value)), t.size("offset"), value)
