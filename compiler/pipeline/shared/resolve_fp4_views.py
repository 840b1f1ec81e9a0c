"""Marks the FP4 transfers whose views count pairs, which pto-isa must be given in values."""

from compiler.analysis import fp4_units
from compiler.analysis.value_flow import window_of
from compiler.dialect.attributes import UNIT
from compiler.dialect.ir import Op, constant_of
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    transfers = list(filter(fp4_units.moves_fp4, module.nested(*fp4_units.TRANSFERS)))
    if not transfers:
        return
    version = compilation.options.version
    if version >= fp4_units.VIEWS_COUNT_PAIRS if version else _count_pairs(transfers):
        for transfer in transfers:
            transfer.set_attr(fp4_units.VIEW_COUNTS_PAIRS, UNIT)
    elif not version:
        for transfer in transfers:
            _require_no_offset(transfer)


def _count_pairs(transfers: list[Op]) -> bool:
    shown = set(map(fp4_units.view_unit, transfers)) - {None}
    if len(shown) != 1:
        change = f"count values before ptoas {fp4_units.VIEWS_COUNT_PAIRS}, and pairs since"
        raise fp4_units.undecided(transfers[0], "views", change)
    return shown == {"pairs"}


def _require_no_offset(transfer: Op) -> None:
    """The offsets would be added to the pointer as bytes, and so reach twice as far as meant."""
    view = fp4_units.transferred(transfer)[0]
    while window := window_of(view):
        if any(constant_of(offset) != 0 for offset in window.all("offsets")):
            raise window.unsupported("at an offset in a view that counts FP4 values; count pairs")
        view = window["source"]
