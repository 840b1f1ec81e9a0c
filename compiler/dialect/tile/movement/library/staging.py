"""Limits on the transfers between devices, which load and store through staging tiles."""

from compiler.dialect.routines import Limit, compiles_only, works_only
from compiler.dialect.rules import (
    describe,
    each,
    element_types,
    full_precision,
    on_a2a3,
    on_a5,
    when,
    where,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.tile.movement.library.fixpipe import INT32
from compiler.dialect.tile.movement.library.transfers import (
    ATOMIC_TYPES,
    IGNORES_GAPS,
    axis_by_view,
)
from compiler.dialect.tile.movement.library.views import (
    UNCHANGED,
    has_no_gaps,
    has_valid_shape_of,
    paired,
)
from compiler.dialect.types import shape_of, spell_shape

_VIEWS = "src dst group"

REDUCTION = compiles_only(
    on_a2a3(element_types("acc", f"f16 f32 i16 si16 {INT32}")), full_precision("acc")
)


def _in_whole_chunks(views: str, tile_name: str) -> Rule:
    """A static valid extent cannot shrink for the last chunk of a view that is larger."""

    def rule(op: Site) -> Faults:
        valid = op.tile(tile_name).valid
        for name, index, view in each(op, views):
            extents = zip((1, *shape_of(view.type))[-2:], valid, strict=True)
            if any(whole and part and whole > part and whole % part for whole, part in extents):
                found = spell_shape(shape_of(view.type))
                message = (
                    f"{describe(name, view)} is {found}, but `{op.name}` "
                    f"needs a multiple of {spell_shape(valid)}, the valid shape of "
                    f"{describe(tile_name, op[tile_name])}, or a `?` there"
                )
                yield Fault("view-shape", message, name, index)

    return rule


def limits(tile: str, *, part: str, loads_part: bool = True) -> tuple[Limit, ...]:
    """`part` names the views that hold one device's data.

    Loading such a view whole is compiled even where only the loop over chunks can run.
    """
    loaded = part if loads_part else ""
    return (
        compiles_only(
            on_a2a3(full_precision(tile)),
            where("atomicType", "atomic_add", element_types("dst", ATOMIC_TYPES)),
            paired(_VIEWS, tile, UNCHANGED),
            on_a5(when(lambda op: op.tile(tile).layout == "ND", has_valid_shape_of(loaded, tile))),
        ),
        works_only(_in_whole_chunks(part, tile), otherwise="runs past its end"),
        works_only(has_no_gaps(_VIEWS, axis_by_view), otherwise=IGNORES_GAPS),
    )
