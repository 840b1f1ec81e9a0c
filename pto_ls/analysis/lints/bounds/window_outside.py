"""An op goes through a window that lies partly outside its tensor, or outside its parent tile."""

from collections.abc import Iterator

from compiler.analysis.rehearsal.run import Step
from compiler.analysis.rehearsal.tiles import Cut, Tile, View
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Value, owner
from compiler.dialect.types import Shape
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning
from pto_ls.analysis.lints.subject import Subject

_TRANSFERS = {"pto.tload": ("src", "dst"), "pto.tstore": ("dst", "src")}  # the view, the tile
_COPIES = {"pto.textract": ("src", "dst"), "pto.tinsert": ("dst", "src")}  # the whole, the part


@once_per_statement
def check(subject: Subject) -> Iterator[Diagnostic]:
    for step in subject.rehearsal.distinct:
        for cut, parent, sizes, inputs in _windows(step):
            axes = zip(cut.offsets, sizes, cut.parent_shape, strict=True)
            for axis, (offset, size, extent) in enumerate(axes):
                if offset is None or 0 in sizes or not (fault := _fault(offset, size, extent)):
                    continue
                if (when := step.moment.witness(*inputs)) is not None:
                    has = f"has indices 0 to {extent - 1}" if extent else "starts at 0"
                    message = (
                        f"in dimension {axis} the window {fault}{when}, but "
                        f"{name_of(parent, 'its parent')} {has}"
                    )
                    use = step.op, f"`{step.op.name}` goes through the window"
                    made = owner(parent), "the parent is made here"
                    yield warning(cut.op, "window-outside", message, use, made)


def _fault(offset: int, size: int | None, extent: int | None) -> str | None:
    if size is None:
        return None  # it may be empty
    if size < 0:
        return f"starts at {offset} and has size {size}"
    is_outside = offset < 0 or (extent is not None and offset + size > extent)
    return f"covers {offset} to {offset + size - 1}" if is_outside else None


def _windows(step: Step) -> Iterator[tuple[Cut, Value, Shape, list[Value]]]:
    """Each with its parent, the sizes that are used of it, and the values that decide all this."""
    op = step.op
    for touch in step.touches:
        if (tile := touch.tile) and tile.cut:
            yield tile.cut, tile.cut.op["source"], tile.valid, [touch.value]
    if roles := _TRANSFERS.get(op.name):
        view, tile = map(step.at, roles)
        if view and view.cut:
            sizing = tile.sized_by.operands if tile else ()
            yield view.cut, view.cut.op["source"], _moved(view, tile), [op[roles[0]], *sizing]
    elif (roles := _COPIES.get(op.name)) and (part := step.at(roles[1])):
        cut = Cut(op, (step.at("index_row"), step.at("index_col")), op.tile(roles[0]).shape)
        yield cut, op[roles[0]], part.valid, [*op.operands, *part.sized_by.operands]


def _moved(view: View, tile: Tile | None) -> Shape:
    """A window may overhang where the tile's valid part stops short of the edge."""
    if not tile or tile.valid == tile.type.shape:
        return view.shape
    if 0 in tile.valid or len(view.shape) < 2 or any(size != 1 for size in view.shape[:-2]):
        return (None,) * len(view.shape) if None in tile.valid or 0 in tile.valid else view.shape
    pairs = zip(view.shape[-2:], tile.valid, strict=True)
    return *view.shape[:-2], *(None if a is None or b is None else min(a, b) for a, b in pairs)
