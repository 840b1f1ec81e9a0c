"""Rules for the ops that move entries through a queue, whether they name it by id or by handle.

`split` shares an entry between a block's two vector cores: 0 not at all, 1 by rows, 2 by columns,
and 3 and 4 likewise where the extent is odd.
"""

from compiler.chip import Space
from compiler.dialect.kinds import TENSOR, TENSOR_VIEW, TILE
from compiler.dialect.rules import (
    attribute_in,
    compatible,
    forbids,
    function_has,
    given,
    unless,
    where,
)
from compiler.dialect.site import Fact, Fault, Faults, Site
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.tile.rules import valid_of
from compiler.dialect.types import (
    ShapedType,
    TensorType,
    TensorViewType,
    TileType,
    Type,
    element_of,
    item_type_of,
    narrowed,
    shape_of,
)

ENTRY = TILE | TENSOR_VIEW | TENSOR
EVEN_SPLITS, ODD_SPLITS = (1, 2), (3, 4)  # by rows, by columns


def entry_name(op: Site) -> str:
    return "entry" if "entry" in op.layout else "tile"


def view_entry(op: Site) -> Fact | None:
    """The op's entry, if that is a slot in global memory rather than a tile."""
    entry = op.get(entry_name(op))
    return entry if entry and isinstance(entry.type, TensorViewType) else None


def has_odd_split(op: Site) -> bool:
    return op.attr("split") in ODD_SPLITS


def core_of(op: Site) -> str | None:
    """`cube` or `vector`, as the enclosing section or else the function says."""
    for core in ("cube", "vector"):
        if op.context.inside(f"pto.section.{core}"):
            return core
    function = op.context.inside("func.func")
    return function.attr(KERNEL_KIND) if function else None


def in_tile_helper(op: Site) -> bool:
    """Such a function runs on whichever core calls it."""
    return function_has(op, "pto.tileop.helper")


def static_bytes(view: Type) -> int:
    """The size of a view, or zero if an extent is dynamic."""
    return (narrowed(view, ShapedType).count or 0) * element_of(view).bytes


def entry_matches_slot(op: Site, slot: Fact) -> Faults:
    entry = view_entry(op)
    if entry and not (
        item_type_of(entry.type) == item_type_of(slot.type)
        and compatible(shape_of(entry.type), shape_of(slot.type))
    ):
        message = f"the entry is {entry.type}, but the queue's slot {slot} is {slot.type}"
        instead = slot.type.text if op.results else None
        yield Fault("invalid-queue", message, entry_name(op), instead=instead)


def halves_evenly(op: Site) -> Faults:
    """The producer's `split` says rightly whether the extent that it cuts is odd."""
    split, entry = op.attr("split"), op["tile"]
    shape = valid_of(entry.type)
    if not split or isinstance(entry.type, TensorType) or len(shape) != 2:
        return
    axis = (split - 1) % 2
    if (extent := shape[axis]) is None:
        return
    if (fitting := (ODD_SPLITS if extent % 2 else EVEN_SPLITS)[axis]) != split:
        message = (
            f"split = {split} halves an {'odd' if split in ODD_SPLITS else 'even'} number of "
            f"{('rows', 'columns')[axis]}, but {entry} has {extent}; use split = {fitting}"
        )
        yield Fault("invalid-queue", message, "split", instead=str(fitting))


def _odd_split_takes_tiles(op: Site) -> Faults:
    if has_odd_split(op) and view_entry(op):
        message = f"split = {op.attr('split')} works on tiles, but the entry is a view"
        yield Fault("invalid-queue", message, "split")


def _is_vector_tile(op: Site) -> bool:
    entry = op["tile"].type
    return isinstance(entry, TileType) and entry.space is Space.VEC


SPLIT_RULES = (
    attribute_in("split", range(max(ODD_SPLITS) + 1)),
    _odd_split_takes_tiles,
    given(
        "aiv_subblockid",
        where("split", 0, forbids("aiv_subblockid", "with split = 0")),
        unless(
            _is_vector_tile,
            forbids("aiv_subblockid", "unless the entry is a tile in vec"),
        ),
    ),
)
