"""Matrix products: plain, accumulating or biased, and with or without MX scales."""

from operator import or_

from compiler.analysis.integers import constant_through_casts
from compiler.analysis.propagation import answers_to, propagate
from compiler.chip import FRACTAL_ROWS
from compiler.dialect.interfaces.views import Allocates, Reinterprets
from compiler.dialect.ir import Value, producer, users
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Size, larger
from compiler.templates.ops.cube.geometry import is_compact
from compiler.templates.selection import template

_PRODUCTS = " ".join(
    f"{shape}{scaling}{addend}"
    for shape in ("tmatmul", "tgemv")
    for scaling in ("", ".mx")
    for addend in ("", ".acc", ".bias")
)
_Addresses = frozenset[int | None]
_UNIT_FLAGS = {"partial": "check_only", "final": "check_and_set"}


def _is_loaded_by_extents(tile: Value) -> bool:
    """The short form of `mte_l1_l0a` and `mte_l1_l0b` packs fractals as compact mode does."""
    known = answers_to(_is_loaded_by_extents)
    if tile not in known:
        pointers = (user.result for user in users(tile) if isinstance(user.spec.view, Reinterprets))
        known[tile] = any(user.has("start_row") for pointer in pointers for user in users(pointer))
    return known[tile]


def _lines(operand: Tile, axis: int) -> Size:
    """The instruction derives the spacing of fractals from m and n, so they reach the last one."""
    if is_compact(operand) or _is_loaded_by_extents(operand.value):
        return operand.valid[axis]
    last = (operand.type.shape[axis] - 1) // FRACTAL_ROWS * FRACTAL_ROWS
    return larger(operand.valid[axis], last + 1) if last else operand.valid[axis]


def _own_address(tile: Value, inherited: _Addresses | None) -> _Addresses:
    op = producer(tile)
    address = op.get("addr") if op and isinstance(op.spec.view, Allocates) else None
    return frozenset([constant_through_casts(address) if address else None])


def _addresses(tile: Value) -> _Addresses:
    return propagate(tile, answers_to(_addresses), lambda _: None, _own_address, or_)


@template(_PRODUCTS, "multiply")
def multiply(t: Emitter) -> None:
    """One instruction of the cube unit. MX scales already lie beside their operands."""
    (left,), (right,), dst = t.tiles("lhs a"), t.tiles("rhs b"), t.tile("dst")
    for tile, axis in ((left, 0), (right, 1), (dst, 0)):
        is_cut = tile.storage[axis] != tile.type.shape[axis]
        if is_cut and tile.type.shape[1 - axis] > tile.type.box[1 - axis]:
            raise t.op.unsupported("on a part of a tile whose fractals are not adjacent")
    for addend in t.tiles("acc_in c_in"):
        read, written = _addresses(addend.value), _addresses(dst.value)
        if None not in read | written and read.isdisjoint(written):
            raise t.op.unsupported("into another accumulator than the one that it adds to")
        if addend.value is not dst.value and (None in read | written or len(read | written) > 1):
            t.trap_unless_same_address(addend, dst)
    is_vector = left.type.rows == 1
    t.emit(
        "_".join(["mad", *t.name.split(".")[1:]]),
        left.pointer,
        right.pointer,
        dst.pointer,
        *(bias.pointer for bias in t.tiles("bias")),
        m=_lines(left, 0),
        n=_lines(right, 1),
        k=left.cols,
        disable_gemv=None if is_vector else True,
        unit_flag_mode=_UNIT_FLAGS.get(t.op.attr("accPhase")),
        **({"tf32_mode": t.op.attr("tf32_mode")} if "tf32_mode" in t.op.spec.attributes else {}),
    )
