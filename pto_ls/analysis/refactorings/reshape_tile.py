"""Gives a tile another shape, with all that is tied to it. The kernel computes what it did.

    %t = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
    scf.for %j = %c0 to %c512 step %c64 {
      %w = pto.partition_view %x, offsets = [%c0, %j], sizes = [%c16, %c64] : ...

becomes

    %t = pto.alloc_tile : !pto.tile_buf<vec, 16x128xf32>
    scf.for %j = %c0 to %c512 step %c128 {
      %w = pto.partition_view %x, offsets = [%c0, %j], sizes = [%c16, %c128] : ...
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from typing import cast

from compiler.analysis.integers import integers_of_ir
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.ir import Op, Value, allocation_of, owner, resized_by, retype, users
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import Dim, MultiTileType, ViewType
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.analysis.refactorings.axes import Axes, Axis, Cut, size_operand
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.parts import Parts
from pto_ls.analysis.refactorings.regrouping import Regrouping, swept_roles, written_roles
from pto_ls.analysis.refactorings.sweeps import Sweep, offset_forms, sweeping_loop
from pto_ls.analysis.refactorings.tile_flow import TileFlow, is_tile


def reshape_tile(draft: Draft, flow: TileFlow, tile: Value, shape: tuple[int, int]) -> None:
    for number, extent in enumerate(shape):
        if extent != tile_type(tile).shape[number]:
            _change_extent(draft, flow, Axis(tile, number), extent)
    if tile_type(tile).shape != shape:
        raise RefactoringError(f"the rows of {draft.name(tile)} are tied to its columns")


def _change_extent(draft: Draft, flow: TileFlow, start: Axis, extent: int) -> None:
    axes, ratio = Axes(draft, flow), Fraction(extent, tile_type(start.value).shape[start.number])
    swept, part_cuts, loops = _swept_with(draft, axes, start)
    if not loops:
        noun = ("rows", "columns")[start.number]
        raise RefactoringError(f"no loop steps over the {noun} of {draft.name(start.value)}")
    sweeps = [Sweep(draft, loop, cuts, swept[cuts[0].axis]) for loop, cuts in loops.items()]
    parts = Parts(draft, part_cuts)
    _check_ops(draft, axes, swept.keys(), list(loops))
    places = [Regrouping(draft, flow, axes, swept.keys(), each, parts).places() for each in sweeps]
    scratches = {op: _scratch_shape(draft, op) for op in axes.indices if op.has("tmp")}
    _resize(draft, swept, ratio, [tail for sweep in sweeps for tail in sweep.tails])
    parts.rescale(ratio)
    for sweep, own in zip(sweeps, places, strict=True):
        sweep.rescale(int(sweep.extent * ratio), own)
    for op, before in scratches.items():
        _fit_scratch(draft, op, before)


def _swept_with(
    draft: Draft, axes: Axes, start: Axis
) -> tuple[dict[Axis, int], list[Cut], dict[Op, list[Cut]]]:
    """The axes that follow `start`, with their extents; the parts; and each loop with its windows.

    Axes follow through ops, as a whole and its parts, and because one loop moves them.
    """
    forms, swept, waiting = offset_forms(), dict[Axis, int](), [start]
    own = set(axes.tied_to(start))
    # A part that a loop moves over a tile can change alone, as a window does.
    keeps_wholes = any(c.axis in own and c.whole and sweeping_loop(c, forms) for c in axes.cuts)
    parts: list[Cut] = []
    loops: dict[Op, list[Cut]] = {}
    while waiting:
        if (axis := waiting.pop()) in swept:
            continue
        tied = dict.fromkeys(axes.tied_to(axis), axes.extent(axis) or 0)
        swept |= tied
        for cut in axes.cuts:
            if cut.whole in tied and keeps_wholes:
                raise draft.refusal(cut.op, "takes a part of a part of a tile")
            if cut.whole and not keeps_wholes and (cut.whole in tied or cut.axis in tied):
                waiting += cut.whole, cut.axis
                parts.append(cut)
            elif cut.axis in tied:
                if not (loop := sweeping_loop(cut, forms)):
                    reason = f"takes {tied[axis]} elements at an offset that no loop steps over"
                    raise draft.refusal(cut.op, f"{reason}, so the kernel would do other work")
                if loop not in loops:
                    counter = CountedLoop.counter(loop)
                    moved = (c for c in axes.cuts if counter in forms.affine(c.offset).terms)
                    waiting += (each.axis for each in moved)
                loops.setdefault(loop, []).append(cut)
                if swept[loops[loop][0].axis] != tied[axis]:
                    raise draft.refusal(cut.op, "moves with the same loop, but has another extent")
    return swept, parts, loops


def _resize(draft: Draft, swept: Mapping[Axis, int], ratio: Fraction, tails: list[Value]) -> None:
    """Changes types, sizes and valid extents. Those that are `tails` change with their loop."""
    known = integers_of_ir()
    sizings = {sizing: old for axis, old in swept.items() for sizing in _sizings(axis)}
    for use in (use for tail in tails for use in tail.uses):
        if (user := cast(Op, use.operation), use.index) not in sizings:
            raise draft.refusal(user, "depends on the extent of a trip")
    for (op, position), old in sizings.items():
        if known.constant(op.operands[position]) == old:
            draft.set_number(op, position, int(old * ratio))
        elif op.operands[position] not in tails:
            raise draft.refusal(op, "has a valid extent that does not follow from the tile's")
    for axis, old in swept.items():
        if (new := old * ratio).denominator != 1:
            raise draft.refusal(owner(axis.value), f"would have an extent of {new}")
        _set_extent(draft, axis, old, int(new))


def _check_ops(draft: Draft, axes: Axes, swept: Set[Axis], loops: Sequence[Op]) -> None:
    """An op has the axis once. Outside the loops, it may only make tiles that are even along it."""
    for op, indices in axes.indices.items():
        own = [index for index, pairs in indices.items() if pairs[0][1] in swept]
        around = [loop for loop in loops if loop.is_ancestor(op)]
        if len(own) > 1 or len(around) > 1:
            raise draft.refusal(op, "has two axes that are tied to each other")
        if own and not around:
            makes_tile = swept_roles(op, axes, swept) & written_roles(op)
            if not makes_tile or not all(is_tile(value) for _, value, _ in op.effects()):
                raise draft.refusal(op, "takes a whole tile outside the loop that steps over it")


def _sizings(axis: Axis) -> Iterator[tuple[Op, int]]:
    """The operands that give the axis its size or its valid extent."""
    value = axis.value
    if (size := size_operand(axis)) is not None:
        yield owner(value), size
    for op in (owner(value), *filter(resized_by, users(value))) if is_tile(value) else ():
        if op.has(role := VALID_OPERANDS[axis.number]):
            yield op, op.layout[role][1]


def _set_extent(draft: Draft, axis: Axis, old: int, new: int) -> None:
    value, type = axis.value, axis.value.type

    def changed(extents: Sequence[Dim]) -> tuple[Dim, ...]:
        if extents[axis.number] not in (old, None):
            raise draft.refusal(owner(value), "has a valid extent that is not the whole tile's")
        return tuple(new if n == axis.number and e else e for n, e in enumerate(extents))

    if isinstance(type, ViewType):
        retype(value, replace(type, shape=changed(type.shape)))
        return
    tile = type.slot if isinstance(type, MultiTileType) else tile_type(value)
    shape = (tile.rows, new) if axis.number else (new, tile.cols)
    valid_rows, valid_cols = changed(tile.valid)
    tile = replace(tile, shape=shape, valid=(valid_rows, valid_cols))
    retype(value, replace(type, slot=tile) if isinstance(type, MultiTileType) else tile)
    draft.set_list(owner(value), "sizes", shape)


def _scratch_shape(draft: Draft, op: Op) -> tuple[int, int]:
    scratch = op.scratch(draft.arch)
    return scratch.tile(op).shape if scratch else (0, 0)


def _fit_scratch(draft: Draft, op: Op, before: tuple[int, int]) -> None:
    """A `tmp` grows with what its routine needs, and shrinks if it served only for that."""
    tmp, known = op["tmp"], integers_of_ir()
    is_own = len(users(tmp)) == 1
    for number, (was, needed) in enumerate(zip(before, _scratch_shape(draft, op), strict=True)):
        has, axis = tile_type(tmp).shape[number], Axis(tmp, number)
        follows = needed > max(has, was) or (is_own and has == was != needed)
        if follows and allocation_of(tmp):
            for sizer, position in _sizings(axis):
                if known.constant(sizer.operands[position]) == has:
                    draft.set_number(sizer, position, needed)
            _set_extent(draft, axis, has, needed)
