"""An op goes through a window that lies partly outside its tensor, or outside its parent tile."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.analysis.buffers import Buffer
from compiler.analysis.execution.traces import Step
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.reaches import Window
from compiler.dialect.ir import Op, Value, owner
from compiler.dialect.routines import Transfers
from compiler.dialect.types import Dim, Shape
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


class _Window(NamedTuple):
    maker: Op
    parent: Value
    offsets: Sequence[Dim]
    sizes: Shape  # those that are used of it
    limits: Shape
    deciders: Sequence[Value]


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.accesses:
        for maker, parent, offsets, sizes, limits, deciders in _windows(step):
            for axis, (offset, size, extent) in enumerate(
                zip(offsets, sizes, limits, strict=False)
            ):
                if offset is None or 0 in sizes or not (fault := _fault(offset, size, extent)):
                    continue
                if (when := step.point.witness(*deciders)) is not None:
                    has = f"has indices 0 to {extent - 1}" if extent else "starts at 0"
                    message = (
                        f"in dimension {axis} the window {fault}{when}, but "
                        f"{name_of(parent, 'its parent')} {has}"
                    )
                    used = step.op, f"`{step.op.name}` goes through the window"
                    made = owner(parent), "the parent is made here"
                    yield warning(maker, "window-outside", message, used, made)


def _fault(offset: int, size: int | None, extent: int | None) -> str | None:
    if size is None:
        return None  # it may be empty
    if size < 0:
        return f"starts at {offset} and has size {size}"
    is_outside = offset < 0 or (extent is not None and offset + size > extent)
    return f"covers {offset} to {offset + size - 1}" if is_outside else None


def _windows(step: Step) -> Iterator[_Window]:
    op, instance = step.op, step.instance
    tiles = [use.tile for use in instance.uses if use.tile]
    for role, value, _, buffer, *_ in instance.uses:
        if not buffer:
            continue
        reach = op.reaches().get(role)
        if isinstance(reach, Window) and (part := instance.tile(reach.like)):
            corner, limits = list(map(instance.number, reach.corner)), buffer.tile.shape
            yield _Window(op, value, corner, part.shape, limits, [*op.operands, *part.sizing])
        if not (parent := buffer.parent) or not buffer.offsets:
            continue
        cut = owner(buffer.value), parent.value, buffer.offsets
        if buffer.frame:
            yield _Window(*cut, buffer.shape, parent.tile.shape, [value])
        elif op.spec.fact(Transfers):
            tile = tiles[0] if tiles else None
            deciders = [value, *(tile.sizing if tile else ())]
            yield _Window(*cut, _moved(buffer, tile), parent.shape, deciders)


def _moved(view: Buffer[int], tile: Buffer[int] | None) -> Shape:
    """A window may overhang where the tile's valid part stops short of the edge."""
    if not tile or tile.shape == tile.tile.shape:
        return view.shape
    if 0 in tile.shape or len(view.shape) < 2 or any(size != 1 for size in view.shape[:-2]):
        return (None,) * len(view.shape) if None in tile.shape or 0 in tile.shape else view.shape
    pairs = zip(view.shape[-2:], tile.shape, strict=True)
    return *view.shape[:-2], *(None if a is None or b is None else min(a, b) for a, b in pairs)
