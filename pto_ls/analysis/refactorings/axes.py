"""Which extents of a function's tiles and windows must stay equal, by what its ops declare."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from compiler.analysis.dominance import post_order
from compiler.analysis.integers import integers_of_ir
from compiler.analysis.value_flow import window_of
from compiler.dialect.interfaces.indexing import FIRST, Indexing, line_axis
from compiler.dialect.interfaces.reaches import Window
from compiler.dialect.interfaces.views import Allocates, Reinterprets, Slices
from compiler.dialect.ir import Op, Value, arguments_of, constant_of, owner, resized_by
from compiler.dialect.types import NONE_BOX, MultiTileType, Shape, TileType, ViewType, element_of
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.tile_flow import TileFlow, is_slot, is_tile


class Axis(NamedTuple):
    value: Value  # a tile, or a window of global memory
    number: int  # -1 for the one row of a window that has one dimension


class Cut(NamedTuple):
    """An axis that shows a stretch of something longer, from an offset that an op is given."""

    axis: Axis
    op: Op
    position: int  # of the offset, among the op's operands
    whole: Axis | None = None  # where it is copied out of a tile

    @property
    def offset(self) -> Value:
        return self.op.operands[self.position]


def extents_of(value: Value) -> Shape:
    """The shape of a tile, of each slot of a multi-buffer tile or of a view; else nothing."""
    type = value.type.slot if isinstance(value.type, MultiTileType) else value.type
    return type.shape if isinstance(type, TileType | ViewType) else ()


def _axes_of(value: Value) -> list[Axis]:
    return [Axis(value, number) for number in range(len(extents_of(value)))]


class Axes:
    def __init__(self, draft: Draft, flow: TileFlow) -> None:
        self._draft, self._integers = draft, integers_of_ir()
        self._ties: dict[Axis, list[Axis]] = defaultdict(list)
        self._fixed: dict[Axis, tuple[Op, str]] = {}  # by which op, and why
        self.cuts: list[Cut] = []
        self.indices: dict[Op, dict[str, list[tuple[str, Axis]]]] = {}  # each with its operands
        self._fix(draft.function, arguments_of(draft.function.body), "is given {} by its caller")
        for op in draft.function.nested():
            self._learn(op)
        for tile, aliases in flow.aliases.items():
            for alias in aliases:
                if flow.bytes[tile] == flow.bytes[alias]:
                    self._tie_bytes(owner(alias), tile, alias)
                else:
                    self._fix(owner(alias), [tile], "shares data with {}, in other bytes")

    def tied_to(self, axis: Axis) -> list[Axis]:
        """The axis with all that must follow it. Refuses if one of them cannot."""
        found = post_order(axis, self._ties.__getitem__)
        for each in reversed(found):
            if each in self._fixed:
                op, reason = self._fixed[each]
                raise self._draft.refusal(op, reason.format(self._draft.name(each.value)))
        return found

    def extent(self, axis: Axis) -> int | None:
        """For a window whose size varies, this is the most that it can be."""
        if axis.number < 0:
            return 1
        if (size := size_operand(axis)) is None:
            return extents_of(axis.value)[axis.number]
        return self._integers.range(owner(axis.value).operands[size]).high

    def _fix(self, op: Op, values: Iterable[Value], reason: str) -> None:
        for value in values:
            for axis in _axes_of(value):
                self._fixed.setdefault(axis, (op, reason))

    def _tie(self, op: Op, axes: Sequence[Axis]) -> None:
        if len(set(map(self.extent, axes))) > 1:
            for axis in axes:
                self._fixed.setdefault(axis, (op, "pairs {} with something of another extent"))
        for first, second in pairwise(axes):
            self._ties[first].append(second)
            self._ties[second].append(first)

    def _tie_all(self, op: Op, first: Value, second: Value) -> None:
        for pair in zip(_axes_of(first), _axes_of(second), strict=True):
            self._tie(op, pair)

    def _learn(self, op: Op) -> None:
        view, flow = op.spec.view, op.spec.flow
        is_yield = op.spec.is_terminator and not op.spec.is_return
        if flow and not op.spec.is_call:
            for sources, targets in flow.edges(op):
                for source, target in zip(sources, targets, strict=False):
                    self._tie_all(op, source, target)
        elif isinstance(view, Slices) and is_slot(op.result):
            self._tie_all(op, op[view.source], op.result)
        elif isinstance(view, Slices) and _axes_of(op[view.source]):
            self._learn_slice(op, view)
        elif isinstance(view, Reinterprets) and is_tile(op.result) and is_tile(op[view.source]):
            self._tie_bytes(op, op[view.source], op.result)
        elif indexing := op.indexing(self._draft.arch):
            self._learn_indices(op, indexing)
        elif not (isinstance(view, Allocates) or resized_by(op) or is_yield):
            reason = "does not go through {} row by row or column by column"
            self._fix(op, (*op.operands, *op.results), reason)

    def _learn_slice(self, op: Op, view: Slices) -> None:
        source, start = op[view.source], op.layout[view.offsets][1]
        if len(_axes_of(op.result)) != len(op.all(view.offsets)):
            self._fix(op, [source, op.result], "gives {} another number of dimensions")
            return
        for whole, part in zip(_axes_of(source), _axes_of(op.result), strict=True):
            self._learn_cut(whole, Cut(part, op, start + part.number))

    def _learn_cut(self, whole: Axis, cut: Cut) -> None:
        is_all = constant_of(cut.offset) == 0 and self.extent(whole) == self.extent(cut.axis)
        if is_all and is_tile(whole.value):
            self._tie(cut.op, [whole, cut.axis])
            return
        self.cuts.append(cut)
        if not cut.whole:
            self._fixed.setdefault(whole, (cut.op, "names a part of {}"))

    def _learn_indices(self, op: Op, indexing: Indexing) -> None:
        by_index: dict[str, list[tuple[str, Axis]]] = defaultdict(list)
        for role, value, effect in op.effects():
            indices, reach = indexing.indices(role), op.reaches().get(role)
            if effect.is_scratch:
                continue
            if not indices or not (axes := self._rows_and_columns(value)):
                self._fix(op, [value], "does not say which elements of {} it takes")
                self._fix(op, op.operands, "pairs {} with an operand of another form")
            elif isinstance(reach, Window):
                parts = _axes_of(op[reach.like])
                for whole, part, corner in zip(axes, parts, reach.corner, strict=True):
                    self._learn_cut(whole, Cut(part, op, op.layout[corner][1], whole))
            else:
                for index, axis in zip(indices, axes, strict=True):
                    if index == FIRST:
                        self._fixed.setdefault(axis, (op, "uses only the first line of {}"))
                    else:
                        by_index[index].append((role, axis))
        self.indices[op] = by_index
        for operands in by_index.values():
            self._tie(op, [axis for _, axis in operands])

    def _rows_and_columns(self, value: Value) -> list[Axis]:
        """The two axes of a tile, or those of a window whose other extents are all 1."""
        axes = _axes_of(value)
        if len(axes) == 1:
            axes.insert(0, Axis(value, -1))
            self._fixed[axes[0]] = owner(value), "gives {} only one dimension"
        long = [axis for axis in axes if self.extent(axis) != 1]
        pair = long if len(long) == 2 else axes[-2:]
        if len(pair) != 2 or not set(long) <= set(pair):
            return []
        if not is_tile(value) and not window_of(value):
            self._fix(owner(value), [value], "gives {} as a whole, and not as a window")
        return pair

    def _tie_bytes(self, op: Op, first: Value, second: Value) -> None:
        """Ties two names of the same bytes, if they agree on where each line of elements is."""
        pairs = list(_matching_axes(first, second))
        for pair in pairs:
            self._tie(op, pair)
        for axis in (*_axes_of(first), *_axes_of(second)):
            if not any(axis in pair for pair in pairs):
                self._fixed.setdefault(axis, (op, "reads the bytes of {} in another shape"))


def _matching_axes(first: Value, second: Value) -> Iterator[tuple[Axis, Axis]]:
    if not isinstance(first.type, TileType) or not isinstance(second.type, TileType):
        return
    a, b = first.type, second.type
    if element_of(a).bytes != element_of(b).bytes or sorted(a.shape) != sorted(b.shape):
        return
    if 1 in a.shape and a.slayout == b.slayout == NONE_BOX:
        yield Axis(first, int(a.rows == 1)), Axis(second, int(b.rows == 1))
        return
    is_turned = line_axis(a) != line_axis(b)
    step = -1 if is_turned else 1
    if a.shape == b.shape[::step] and a.box == b.box[::step]:
        yield from zip(_axes_of(first), _axes_of(second)[::step], strict=True)


def size_operand(axis: Axis) -> int | None:
    """The position of the operand that gives a window this extent."""
    op = window_of(axis.value)
    view = op.spec.view if op else None
    if op and isinstance(view, Slices) and view.sizes:
        _, start, end = op.layout[view.sizes]
        return start + axis.number if end - start == len(_axes_of(axis.value)) else None
    return None
