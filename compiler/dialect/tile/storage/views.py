"""Views: strided tensors in global memory, and windows on them."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.views import Measures, Shapes, Slices
from compiler.dialect.kinds import INDEX, PARTITION_VIEW, POINTER, TENSOR_VIEW, VIEW
from compiler.dialect.properties import enum
from compiler.dialect.rules import (
    NON_NEGATIVE,
    POSITIVE,
    changed_in,
    constant_in,
    describe,
    in_space,
    one_per_dimension,
    same_element,
)
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL, ImpliedResult, Trait
from compiler.dialect.types import (
    PartitionViewType,
    Shape,
    ShapedType,
    element_of,
    item_type_of,
    shape_of,
)
from compiler.versions import added_in

NZ_RANK = 5  # batches, columns of boxes, rows of boxes, and a box's rows and columns


def _is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether the first dimension is contiguous, and each later one follows without a gap."""
    return list(strides) == list(accumulate(shape[:-1], mul, initial=1))


def _declared_layout(view: Fact) -> str | None:
    """The layout that the `make_tensor_view` behind a view names, or that its strides show."""
    while partition := view.made_by("pto.partition_view"):
        view = partition["source"]
    made = view.made_by("pto.make_tensor_view")
    if made is None:
        return None
    if made.has("layout"):
        return str(made.attr("layout"))
    shape = [extent for extent in shape_of(view.type) if extent is not None]
    strides = [number for value in made.all("strides") if (number := value.constant) is not None]
    if None in shape_of(view.type) or len(strides) != len(shape):
        return None
    if len(shape) >= 5:
        box_rows, box_cols, last = shape[2:5]
        box_row_bytes = box_cols * element_of(view.type).bytes
        if (box_rows, box_row_bytes) == (FRACTAL_ROWS, BLOCK_BYTES) and strides[3:5] == [last, 1]:
            return "nz"
    by_columns = _is_dense(shape, strides) and not _is_dense(shape[::-1], strides[::-1])
    return "dn" if by_columns else "nd"


def nd_view(name: str) -> Rule:
    def rule(op: Site) -> Faults:
        if op.has(name) and (layout := _declared_layout(op[name])) not in (None, "nd"):
            message = f"{describe(name, op[name])} has layout {layout}, but `{op.name}` needs nd"
            yield Fault("view-shape", message, name)

    return rule


def _window_type(op: OpLike) -> PartitionViewType:
    return PartitionViewType(tuple(op.constants("sizes")), item_type_of(op["source"].type))


def _result_has_the_sizes(op: Site) -> Faults:
    result, sizes = op.type_of("result", ShapedType), op.all("sizes")
    if result.rank != len(sizes):
        return  # a window may drop or add dimensions
    shape = tuple(
        extent if extent is None or size.constant is None else size.constant
        for size, extent in zip(sizes, result.shape, strict=True)
    )
    if shape != result.shape:
        wanted = PartitionViewType(shape, result.element).text
        message = f"the result is {result}, but the sizes make it {wanted}"
        yield Fault("view-shape", message, "result", instead=wanted)


def _window_inside_type(op: Site) -> Faults:
    return _window_inside(op, op.shape("source"))


def _window_inside_constants(op: Site) -> Faults:
    """The source's type may say `?` where the op that made it was given a constant."""
    made = op["source"].made_by("pto.make_tensor_view", "pto.partition_view")
    extents = (*made.all("shape"), *made.all("sizes")) if made else ()
    if len(extents) == len(op.shape("source")):
        yield from _window_inside(op, tuple(extent.constant for extent in extents))


def _window_inside(op: Site, shape: Shape) -> Faults:
    source = op["source"]
    window = zip(op.all("offsets"), op.all("sizes"), shape, strict=True)
    for axis, (offset, size, extent) in enumerate(window):
        if extent is None or size.constant is None:
            continue
        if (end := (offset.constant or 0) + size.constant) > extent:
            message = f"the window ends at {end} in dimension {axis}, but {source} ends at {extent}"
            yield Fault(
                "view-shape", message, "sizes" if size.constant > extent else "offsets", axis
            )
            return


def _nz_has_five_dimensions(op: Site) -> Faults:
    if op.attr("layout") == "nz" and (rank := len(op.shape("result"))) != NZ_RANK:
        message = f"a view with layout nz has {NZ_RANK} dimensions, but this one has {rank}"
        yield Fault("view-shape", message, "layout")


VIEWS = TILE_LEVEL.family("Views", traits=Trait.PURE)
VIEWS.op(
    "make_tensor_view",
    "Describes global memory as a tensor, by its shape and its strides in elements.",
    operands={"ptr": POINTER, "shape": INDEX.variadic, "strides": INDEX.variadic},
    results={"result": TENSOR_VIEW},
    attributes={"layout": enum(enums.LAYOUT).optional},
    syntax="$ptr, shape = [$shape], strides = [$strides] {attrs} : !result",
    rules=[
        in_space("ptr", Space.GM),
        same_element("ptr result"),
        one_per_dimension("shape strides", "result"),
        changed_in("0.61", new=[_nz_has_five_dimensions]),
    ],
    view=Shapes("ptr", "shape", "strides"),
)
VIEWS.op(
    "partition_view",
    "Cuts a window out of a view, by an offset and a size in each dimension.",
    operands={
        "source": TENSOR_VIEW.or_during(added_in("0.70"), PARTITION_VIEW),
        "offsets": INDEX.variadic,
        "sizes": INDEX.variadic,
    },
    results={"result": PARTITION_VIEW},
    syntax="$source, offsets = [$offsets], sizes = [$sizes] {attrs} "
    ": !source [? -> ~unless_implied(result) ?]",
    rules=[
        same_element("source result"),
        one_per_dimension("offsets sizes", "source"),
        constant_in("offsets", NON_NEGATIVE),
        constant_in("sizes", POSITIVE),
        _result_has_the_sizes,
        _window_inside_type,
        changed_in("0.61", new=[_window_inside_constants]),
    ],
    view=Slices("source", "offsets", "sizes"),
    facts=[ImpliedResult(_window_type)],
)

VIEW_QUERY = VIEWS.family(
    operands={"tensor_view": VIEW, "dim_index": INDEX},
    results={"result": INDEX},
    syntax="$tensor_view, $dim_index : !tensor_view -> !result {attrs}",
)
VIEW_QUERY.op(
    "get_tensor_view_dim",
    "Gives a view's extent in one dimension.",
    view=Measures("tensor_view", "dim_index"),
)
VIEW_QUERY.op("get_tensor_view_stride", "Gives a view's stride in one dimension, in elements.")

TILE_LEVEL.family("Views").op(
    "declare_global",
    "Declares a view with no address yet; `pto.talloc` or `pto.tpop` points it at a queue slot.",
    results={"entry": TENSOR_VIEW},
    syntax="{attrs} -> !entry",
)
