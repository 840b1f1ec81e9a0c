"""What is provable about an op's operands, alike for the IR and for a checked statement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from compiler.dialect.fields import Fields
from compiler.dialect.ir import Value, owner, producer, terminator
from compiler.dialect.site import Fact
from compiler.dialect.types import Dim, Shape, TileType, element_of

TileOp = Fields[Any]
Operand = Fact | Value

CAST = "builtin.unrealized_conversion_cast"
_INTEGER_CASTS = ("arith.index_cast", "arith.extsi")


def made_by(value: Operand, *names: str) -> TileOp | None:
    return value.made_by(*names) if isinstance(value, Fact) else producer(value, *names)


def constant(value: Operand) -> int | None:
    while cast := made_by(value, *_INTEGER_CASTS):
        value = cast.all(next(iter(cast.spec.operands)))[0]
    op = made_by(value, "arith.constant")
    number = op.attr("value") if op else None
    return number if isinstance(number, int) else None


def _incoming(value: Value) -> Sequence[Value]:
    """The values that a branch or loop may hand on as this one."""
    op, index = owner(value), getattr(value, "index", 0)
    if op.name == "arith.select":
        return list(op.operands[1:])
    if not op.name.startswith("scf."):
        return ()
    ends = [terminator(block) for region in op.regions for block in region.blocks]
    if op.name == "scf.while" and value.owner is not op.body:
        return [ends[0].all("operands")[index]]
    if op.name == "scf.for" and value.owner is op.body:
        index -= 1
    starts = op.all("inits")[index : index + 1]
    return [*starts, *(end.operands[index] for end in ends if end.name == "scf.yield")]


def _earlier(value: Operand) -> Sequence[Operand]:
    if cast := made_by(value, CAST):
        return [given for given in cast.all("inputs") if given.type == value.type]
    return () if isinstance(value, Fact) else _incoming(value)


def origins(value: Operand) -> list[Operand]:
    """The values that this one may be, seen through branches, loops and casts to its own type."""
    found, seen, waiting = [], {value}, [value]
    while waiting:
        current = waiting.pop()
        if not (earlier := _earlier(current)):
            found.append(current)
        waiting += [new for new in earlier if new not in seen]
        seen.update(earlier)
    return found


Storage = dict[Operand, set[tuple[int, int]]]


def storage_shapes(tile: Operand, known: Storage) -> set[tuple[int, int]]:
    """The shapes of the tiles that this one may be cut from, whose strides it keeps.

    `known` gathers the answers, so that a long chain of branches is walked only once.
    """
    shapes, seen, waiting = set(), {tile}, [tile]
    while waiting:
        if (current := waiting.pop()) in known:
            shapes |= known[current]
            continue
        earlier = [parent] if (parent := _parent(current)) else _earlier(current)
        if not earlier:
            shapes.add(current.type.shape)
        waiting += [new for new in earlier if new not in seen]
        seen.update(earlier)
    known[tile] = shapes
    return shapes


def _parent(tile: Operand) -> Operand | None:
    if part := made_by(tile, "pto.subview"):
        source: Operand = part["source"]
        return source
    cast = made_by(tile, "pto.bitcast")
    return cast["src"] if cast and cast.element("src").bits == element_of(tile.type).bits else None


def strides_of(tile: TileType, storage: tuple[int, int]) -> tuple[int, int]:
    """In elements, from row to row and column to column; with boxes, between their corners."""
    return replace(tile, shape=storage).strides


def window_axes(window: TileOp) -> list[int | None] | None:
    """For each dimension of a `pto.partition_view`, the source's; None for an added one.

    A window of lower rank drops dimensions of size 1, outermost first. None if it has too few.
    """
    sizes = window.all("sizes")
    extra = len(sizes) - window["result"].type.rank
    units = [axis for axis, size in enumerate(sizes) if constant(size) == 1][: max(extra, 0)]
    kept = [axis for axis in range(len(sizes)) if axis not in units]
    return [*[None] * -extra, *kept] if len(units) >= extra else None


def _agreed(options: Sequence[Shape]) -> Shape:
    return tuple(dims[0] if len(set(dims)) == 1 else None for dims in zip(*options, strict=True))


def view_shape(view: Operand) -> Shape:
    def own(origin: Operand) -> Shape:
        dims: Sequence[Dim] = origin.type.shape
        if whole := made_by(origin, "pto.make_tensor_view"):
            dims = [constant(size) for size in whole.all("shape")]
        elif (window := made_by(origin, "pto.partition_view")) and (axes := window_axes(window)):
            dims = [1 if axis is None else constant(window.all("sizes")[axis]) for axis in axes]
        return tuple(dim or stated for dim, stated in zip(dims, origin.type.shape, strict=True))

    return _agreed([own(origin) for origin in origins(view)])


def _roots(view: Operand) -> list[tuple[TileOp, tuple[int | None, ...]]] | None:
    """Each `pto.make_tensor_view` that a view may come from, with the dimensions that it shows."""
    roots = []
    waiting: list[tuple[Operand, tuple[int | None, ...]]] = [(view, tuple(range(view.type.rank)))]
    seen = set(waiting)
    while waiting:
        current, shown = waiting.pop()
        for origin in origins(current):
            if whole := made_by(origin, "pto.make_tensor_view"):
                roots.append((whole, shown))
            elif (window := made_by(origin, "pto.partition_view")) and (
                axes := window_axes(window)
            ):
                step = window["source"], tuple(None if n is None else axes[n] for n in shown)
                waiting += [] if step in seen else [step]
                seen.add(step)
            else:
                return None
    return roots


def view_strides(view: Operand) -> Shape:
    options = [
        tuple(0 if axis is None else constant(whole.all("strides")[axis]) for axis in shown)
        for whole, shown in _roots(view) or ()
    ]
    return _agreed(options) if options else (None,) * view.type.rank


def view_layout(view: Operand) -> str | None:
    """As written on its `pto.make_tensor_view`; else dn if only its columns are contiguous."""

    def layout(whole: TileOp) -> str:
        *_, row, col = None, *map(constant, whole.all("strides"))
        return whole.attr("layout") or ("dn" if row == 1 and col != 1 else "nd")

    layouts = {layout(whole) for whole, _ in _roots(view) or ()}
    return layouts.pop() if len(layouts) == 1 else None
