"""Works out how each view lies in global memory, and notes it on the view, its loads and stores."""

from collections.abc import Iterator, Sequence

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space
from compiler.diagnostics import Severity
from compiler.dialect import enums
from compiler.dialect.attributes import EnumAttr, int_attr
from compiler.dialect.interfaces.views import Slices
from compiler.dialect.ir import Op, Value, constant_of, users
from compiler.dialect.routines import Transfers
from compiler.dialect.tile.storage.views import NZ_RANK
from compiler.dialect.types import I1, ROW_MAJOR, TileType, element_of, rank_of, shape_of
from compiler.pipeline.manager import Compilation
from compiler.versions import added_in

INFERRED = "pto.inferred_layout"
_LAYOUTS_BELIEVED = added_in("0.61")
_MOST_DIMENSIONS = 5
_BOX_BYTES = FRACTAL_ROWS * BLOCK_BYTES


def run(module: Op, compilation: Compilation) -> None:
    for view in module.nested("pto.make_tensor_view"):
        transfers = list(_transfers(view.result))
        possible = _possible_layouts(view, transfers)
        if not view.has("layout"):
            view.set_attr("layout", EnumAttr(enums.LAYOUT, possible[0] if possible else "nd"))
            view.set_attr(INFERRED, int_attr(True, I1))
        elif possible and view.attr("layout") not in possible:
            message = (
                f"the view states layout {view.attr('layout')}, but its shape, strides and use "
                f"make it {possible[0]}"
            )
            if not _is_believed(view, compilation):
                compilation.report(view.finding("view-layout", message))
            elif transfers and _has_gaps_in_lines(view):
                compilation.report(view.finding("view-layout", message, severity=Severity.WARNING))
        for transfer in transfers:
            if not transfer.has("layout"):
                transfer.set_attr("layout", view.attributes["layout"])
                if view.has(INFERRED):
                    transfer.set_attr(INFERRED, view.attributes[INFERRED])


def _is_believed(view: Op, compilation: Compilation) -> bool:
    """Whether the release takes the written layout, whatever the strides suggest."""
    is_well_formed = view.attr("layout") != "nz" or rank_of(view.result.type) == NZ_RANK
    return is_well_formed and _LAYOUTS_BELIEVED.includes(compilation.options.version)


def _has_gaps_in_lines(view: Op) -> bool:
    """The library never looks at the stride that the layout promises to be 1."""
    axis = {"nd": -1, "dn": -2}.get(view.attr("layout"))
    if axis is None or rank_of(view.result.type) < -axis:
        return False
    return 1 not in (constant_of(view.all(name)[axis]) for name in ("shape", "strides"))


def _transfers(view: Value) -> Iterator[Op]:
    views = [view]
    while views:
        for user in users(views.pop()):
            if isinstance(user.spec.view, Slices):
                views.append(user.result)
            elif user.spec.fact(Transfers):
                yield user


def _possible_layouts(view: Op, transfers: Sequence[Op]) -> Sequence[str]:
    """The layouts that fit a view, the best first; none if its shape or strides are not known."""
    extents = zip(shape_of(view.result.type), view.all("shape"), strict=True)
    shape = _all_known([constant_of(value) if dim is None else dim for dim, value in extents])
    strides = _all_known([constant_of(value) for value in view.all("strides")])
    if not shape or not strides or len(shape) > _MOST_DIMENSIONS:
        return ()
    wishes = {wish for transfer in transfers if (wish := _wish_of(transfer))}
    wish = wishes.pop() if len(wishes) == 1 else None
    if wish and wish.startswith("mx_"):
        return (wish,)
    planes, rows, cols = (1, 1, *shape)[-3:]
    row_stride, col_stride = (cols * strides[-1], *strides)[-2:]
    is_dense = col_stride == 1 and row_stride == cols
    size = element_of(view.result.type).bytes
    if is_dense and planes == FRACTAL_ROWS and planes * rows * size == _BOX_BYTES:
        return ("nz",)
    is_fractal_wide = cols == FRACTAL_ROWS or cols * size == BLOCK_BYTES
    if is_dense and len(shape) == _MOST_DIMENSIONS and rows == FRACTAL_ROWS and is_fractal_wide:
        return ("nd", "nz")  # pto-isa's fractals, which ptoas does not recognise
    if not _runs_along(rows, cols, row_stride, col_stride):
        return ("nd",)
    if not _runs_along(cols, rows, col_stride, row_stride):
        return ("dn",)
    # One row or column is both, so a column follows the tiles that it is moved to and from.
    prefers_dn = cols == 1 and (wish == "dn" if wish else rows != 1)
    return ("dn", "nd") if prefers_dn else ("nd", "dn")


def _all_known(numbers: Sequence[int | None]) -> list[int]:
    known = [number for number in numbers if number is not None]
    return known if len(known) == len(numbers) else []


def _runs_along(length: int, lines: int, step: int, line_step: int) -> bool:
    """Whether `lines` lines of `length` elements follow each other with no gap."""
    return (length == 1 or step == 1) and (lines == 1 or line_step == length)


def _wish_of(transfer: Op) -> str | None:
    """The layout that suits the tile of a load or store."""
    role = transfer.spec.required_fact(Transfers).tile
    tile = transfer[role].type
    if not isinstance(tile, TileType):
        return None
    if tile.space is Space.VEC:
        return "nd" if tile.blayout == ROW_MAJOR else "dn"
    if role == "dst" and tile.element.text == "!pto.f8E8M0":
        return {"ZZ": "mx_a_zz" if tile.rows > 1 else None, "NN": "mx_b_nn"}.get(tile.layout)
    return None
