"""Loads, stores and moves between layouts that the pto-isa library has no code for."""

from collections.abc import Callable, Iterator
from math import prod

from compiler.chip import Arch, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.types import TileType, ViewType, element_of, spell_shape
from compiler.emit.cpp.variables import layout_of
from compiler.wording import one_of
from pto_ls.analysis.lints.reporting import name_of, warning
from pto_ls.analysis.lints.subject import Subject

VEC, MAT = Space.VEC, Space.MAT
_Layouts = dict[str, tuple[str, ...]]
# For each layout of a tile, the layouts of the views that it can be loaded from or stored to.
_UNCHANGED: _Layouts = {"ND": ("ND",), "DN": ("DN",), "NZ": ("NZ",)}
_LOADS: dict[tuple[Arch, Space], _Layouts] = {
    (Arch.A3, VEC): _UNCHANGED,
    (Arch.A5, VEC): _UNCHANGED,
    (Arch.A3, MAT): _UNCHANGED | {"NZ": ("ND", "NZ"), "ZN": ("DN",)},
    (Arch.A5, MAT): _UNCHANGED | {"NZ": ("ND", "DN", "NZ"), "ZN": ("DN",)},
}
_FROM_ACCUMULATOR = ("ND", "NZ")
# The layouts that each side of a move may have, by its route.
_FEEDS_CUBE = ("ND", "NZ", "ZN", "ZZ")
_MOVES: dict[tuple[Arch, Space, Space], _Layouts] = {
    (Arch.A5, MAT, Space.LEFT): {"src": _FEEDS_CUBE, "dst": ("NZ",)},
    (Arch.A5, MAT, Space.RIGHT): {"src": _FEEDS_CUBE, "dst": ("ZN",)},
    (Arch.A5, VEC, MAT): {"src": _FEEDS_CUBE},
}
# A move to these takes one row, of a multiple of so many bytes.
_TABLE_UNITS = {Space.BIAS: 64, Space.SCALING: 128}


def check(subject: Subject) -> Iterator[Diagnostic]:
    for op in subject.ops if subject.backend == "emitc" else ():
        rule = _RULES.get(op.name)
        if rule and (lack := rule(op, subject.arch)):
            message = f"the C++ will not compile: on {subject.arch.label} the library {lack}"
            ends = [(_origin(op[role]), f"{role} gets its layout here") for role in ("src", "dst")]
            yield warning(op, "library-layout", message, *ends)


def _origin(value: Value) -> Op:
    while window := producer(value, "pto.partition_view"):
        value = window["source"]
    return owner(value)


def _view_layout(view: Value) -> str | None:
    """None for microscaling exponents, which go their own way, and where the caller decides."""
    layout = layout_of(view).upper()
    is_stated = _origin(view).name == "pto.make_tensor_view"
    return layout if is_stated and layout in _UNCHANGED else None


def _is_scale(tile: TileType) -> bool:
    return tile.fractal == 32 or element_of(tile).spelling == "!pto.f8E8M0"


def _load(op: Op, arch: Arch) -> str | None:
    tile, view, layout = op.tile("dst"), op["src"].type, _view_layout(op["src"])
    pairs = _LOADS.get((arch, tile.space))
    if not pairs or not layout or _is_scale(tile):
        return None
    if layout not in pairs.get(tile.layout, ()):
        tiles = [name for name, views in pairs.items() if layout in views]
        return (
            f"loads a view in layout {layout} only into a {tile.space} tile in {one_of(tiles)}, "
            f"but {name_of(op['dst'])} is {tile.layout}"
        )
    regroups = layout != tile.layout and (arch is Arch.A3 or tile.layout == "NZ")
    if regroups and any(extent != 1 for extent in view.shape[:-2]):
        return (
            f"turns {layout} into {tile.layout} only for one matrix, but the window is "
            f"{spell_shape(view.shape)}; all but its last two sizes must be 1"
        )
    if arch is Arch.A5 and tile.space is VEC and layout == "ND" and _misfits(view, tile):
        return (
            f"loads only a window of the tile's valid shape, {spell_shape(tile.valid)}, but this "
            f"one is {spell_shape(view.shape)}"
        )
    return None


def _misfits(view: ViewType, tile: TileType) -> bool:
    *leading, cols = view.shape
    rows = prod(extent or 0 for extent in leading)
    return any(a and b and a != b for a, b in zip((rows, cols), tile.valid, strict=True))


def _store(op: Op, _: Arch) -> str | None:
    tile, layout = op.tile("src"), _view_layout(op["dst"])
    is_accumulator = tile.space is Space.ACC
    views = _FROM_ACCUMULATOR if is_accumulator else _UNCHANGED.get(tile.layout, ())
    if not layout or layout in views or (1 in tile.shape and not is_accumulator):
        return None
    where = f"only to a view in {one_of(views)}" if views else "to no view"
    return (
        f"stores a {tile.space} tile in layout {tile.layout} {where}, but "
        f"{name_of(op['dst'], 'the view')} is {layout}"
    )


def _move(op: Op, arch: Arch) -> str | None:
    src, dst = op.tile("src"), op.tile("dst")
    if _is_scale(dst):
        return None
    for role, layouts in _MOVES.get((arch, src.space, dst.space), {}).items():
        if op.tile(role).layout not in layouts:
            return (
                f"moves from {src.space} to {dst.space} only with {role} in layout "
                f"{one_of(layouts)}, but {name_of(op[role])} is {op.tile(role).layout}"
            )
    unit, row = _TABLE_UNITS.get(dst.space), (src if arch is Arch.A3 else dst)
    if unit and (row.rows != 1 or row.bytes % unit):
        return (
            f"moves to {dst.space} only one row of a multiple of {unit} bytes, but this is "
            f"{spell_shape(row.shape)}, {row.bytes} bytes"
        )
    return None


_RULES: dict[str, Callable[[Op, Arch], str | None]] = {
    "pto.tload": _load,
    "pto.tstore": _store,
    "pto.tmov": _move,
}
