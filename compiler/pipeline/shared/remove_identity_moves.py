"""Deletes each `pto.tmov` that copies a tile onto itself."""

from compiler.analysis.allocations import Allocations
from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import element_of
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    allocations = Allocations(module)
    for move in module.nested("pto.tmov"):
        src, dst = move["src"], move["dst"]
        is_idle = src is dst or (dst.has_one_use() and _coincide(allocations, src, dst))
        if is_idle and _is_plain_copy(move):
            move.replace_with(*[dst] * len(move.results))


def _is_plain_copy(move: Op) -> bool:
    return (
        len(move.operands) == 2
        and len({value.type for value in (*move.operands, *move.results)}) == 1
        and not element_of(move["src"].type).is_low_precision
        and not move.has("accToVecMode")
        and move.attr("reluPreMode") in (None, "no_relu")
    )


def _coincide(allocations: Allocations, *tiles: Value) -> bool:
    first, second = (constant_of(allocations.address(tile)) for tile in tiles)
    return first is not None and first == second
