"""Refuses tiles that share bytes in the ops that cannot work in place."""

from itertools import combinations

from compiler.analysis.regions import Regions
from compiler.chip import Space
from compiler.dialect.ir import Op, functions
from compiler.dialect.types import space_of
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for function in functions(module):
        if ops := list(filter(_needs_separate_tiles, function.nested("pto.tquant.mx", "pto.tmov"))):
            regions = Regions(function, compilation.arch)
            for op in ops:
                if shared := _sharing_bytes(op, regions):
                    message = f"{shared} share bytes, but `{op.name}` needs separate tiles"
                    compilation.report(op.finding("operand-value", message))


def _needs_separate_tiles(op: Op) -> bool:
    """Of the moves, only the one that regroups MX scales: its `fp` is scratch, not scales."""
    return op.name != "pto.tmov" or (op.has("fp") and space_of(op["fp"].type) is not Space.SCALING)


def _sharing_bytes(op: Op, regions: Regions) -> str | None:
    places = [(role, regions.of(value)) for role, value, _ in op.effects()]
    known = [(role, found[0]) for role, found in places if len(found) == 1 and found[0].is_exact]
    for (first_role, first), (second_role, second) in combinations(known, 2):
        if first.overlaps(second):
            return f"`{first_role}` and `{second_role}`"
    return None
