"""Transfers that go through a tile in vec, one chunk of a view at a time.

Another device's memory is addressed like global memory. The flags between the pipes are among those
that each op declares for the library's routine, so the kernel's own keep clear of them.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import zip_longest
from typing import NamedTuple

from compiler.chip import Pipe, Space
from compiler.dialect.types import ROW_MAJOR
from compiler.templates.builder.buffers import Tile, View
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import numbers, sweep
from compiler.templates.builder.values import Size, ceil_div, larger, smaller
from compiler.templates.constraints import in_space, laid_out
from compiler.templates.ops.transfers import CAN_ADD, Level, copy_levels
from compiler.templates.selection import template

_IN_LINES = laid_out("ping acc", "ND DN")


class _Chunk(NamedTuple):
    """A part of a view that fits a staging tile."""

    corner: Sequence[Size]  # for each dimension of a view that has at least two
    extents: tuple[Size, Size]

    def within(self, tile: Tile) -> Tile:
        sized = copy(tile)
        sized.valid = self.extents
        return sized

    def lowered_by(self, rows: Size) -> "_Chunk":
        *outer, row, col = self.corner
        return self._replace(corner=[*outer, row + rows, col])


def _matrix_shape(view: View) -> list[Size]:
    return view.shape if len(view.shape) > 1 else [1, *view.shape]


def _chunks(t: Emitter, view: View, room: tuple[Size, Size]) -> Iterator[_Chunk]:
    *outer, rows, cols = _matrix_shape(view)
    for position in t.positions(outer):
        for row, height in _pieces(t, rows, room[0]):
            for col, width in _pieces(t, cols, room[1]):
                yield _Chunk([*position, row, col], (height, width))


def _pieces(t: Emitter, extent: Size, most: Size) -> Iterator[tuple[Size, Size]]:
    """The start and the length of each."""
    most = larger(most, 1)
    is_even = isinstance(extent, int) and isinstance(most, int) and extent % most == 0
    for number in t.range(ceil_div(extent, most)):
        yield number * most, most if is_even else smaller(extent - number * most, most)


def _copy(t: Emitter, chunk: _Chunk, tile: Tile, view: View, *, stores: bool) -> None:
    along, across = (-1, -2) if tile.type.blayout == ROW_MAJOR else (-2, -1)
    shape, strides = _matrix_shape(view), [0, *view.strides]
    if shape[along] != 1 and isinstance(strides[along], int) and strides[along] != 1:
        raise t.op.unsupported("on a view whose stride along the staging tile's lines is not 1")
    if len(view.shape) >= -along:
        view.require_contiguous(along)
    steps = zip_longest(reversed(chunk.corner), reversed(view.strides), fillvalue=0)
    start = sum(index * stride for index, stride in steps)
    lines, length = chunk.within(tile).lines
    level = Level(lines, strides[across], tile.pitch)
    copy_levels(t, tile, view, length, [level], (start, 0), stores=stores)


def _hand_over(t: Emitter, source: Pipe, target: Pipe) -> None:
    for half in ("set_flag", "wait_flag"):
        t.emit(half, src_pipe=source, dst_pipe=target, event_id="EVENT_ID0")


def _relay(t: Emitter, source: tuple[View, _Chunk], *targets: tuple[View, _Chunk]) -> None:
    tile, (view, chunk) = t.tile("ping"), source
    _copy(t, chunk, tile, view, stores=False)
    _hand_over(t, Pipe.MTE2, Pipe.MTE3)
    for view, chunk in targets:
        _copy(t, chunk, tile, view, stores=True)
    _hand_over(t, Pipe.MTE3, Pipe.MTE2)


def _members(t: Emitter) -> list[View]:
    return [View(t, member) for member in t.op.all("group")]


@template("comm.tput comm.tget", "relay", _IN_LINES, CAN_ADD)
@template("comm.tbroadcast", "relay-to-all", _IN_LINES)
def relay(t: Emitter) -> None:
    """Each chunk is loaded once, and stored to each receiver."""
    src, receivers = t.view("src"), [t.view("dst")] if t.op.has("dst") else _members(t)
    for chunk in _chunks(t, src, t.tile("ping").valid):
        _relay(t, (src, chunk), *((receiver, chunk) for receiver in receivers))


@template("comm.tscatter comm.tgather", "relay-shares", _IN_LINES)
def relay_shares(t: Emitter) -> None:
    """The members' shares lie one below the other in the root's view."""
    gathers = t.op.has("dst")
    whole = t.view("dst" if gathers else "src")
    if len(whole.shape) < 2:
        raise t.op.unsupported("on views with one dimension in the VPTO back end")
    for rank, member in enumerate(_members(t)):
        for chunk in _chunks(t, member, t.tile("ping").valid):
            own, share = (
                (member, chunk),
                (whole, chunk.lowered_by(rank * _matrix_shape(member)[-2])),
            )
            _relay(t, *((own, share) if gathers else (share, own)))


@template("comm.treduce", "reduce-members", _IN_LINES, numbers("acc"))
def reduce_members(t: Emitter) -> None:
    """The root's chunk is loaded first, and the others' are combined with it in their order."""
    others, dst = _members(t), t.view("dst")
    root = others.pop(t.op.attr("root"))
    instruction = "vadd" if t.op.attr("reduceOp") == "sum" else f"v{t.op.attr('reduceOp')}"
    acc, received = t.tiles("acc recv_ping")
    for chunk in _chunks(t, root, acc.valid):
        _copy(t, chunk, acc, root, stores=False)
        for member in others:
            _copy(t, chunk, received, member, stores=False)
            _hand_over(t, Pipe.MTE2, Pipe.V)
            with t.vector_scope():
                for lanes in sweep(t, chunk.within(acc), received):
                    lanes.store(acc, lanes.load(acc).apply(instruction, lanes.load(received)))
            _hand_over(t, Pipe.V, Pipe.MTE2)
        _hand_over(t, Pipe.V if others else Pipe.MTE2, Pipe.MTE3)
        _copy(t, chunk, acc, dst, stores=True)
        _hand_over(t, Pipe.MTE3, Pipe.MTE2)


@template("tprefetch", "prefetch", in_space("dst", Space.VEC), laid_out("dst", "ND DN"))
def prefetch(t: Emitter) -> None:
    """Each chunk is loaded over the one before it, and stays in the L2 cache."""
    src, tile = t.view("src"), t.tile("dst")
    for chunk in _chunks(t, src, tile.type.shape):
        _copy(t, chunk, tile, src, stores=False)
