"""Deletes each `pto.tmov` that copies a tile onto itself."""

from compiler.analysis.ranges import constant_of
from compiler.dialect.ir import Op, Value, producer
from compiler.dialect.types import element_of
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for move in module.nested("pto.tmov"):
        src, dst = move["src"], move["dst"]
        if _is_plain_copy(move) and (src is dst or (dst.has_one_use() and _coincide(src, dst))):
            move.replace_with(*[dst] * len(move.results))


def _is_plain_copy(move: Op) -> bool:
    return (
        len(move.operands) == 2
        and len({value.type for value in (*move.operands, *move.results)}) == 1
        and not element_of(move["src"].type).is_low_precision
        and not move.has("accToVecMode")
        and move.attr("reluPreMode") in (None, "no_relu")
    )


def _coincide(*tiles: Value) -> bool:
    allocations = [producer(tile, "pto.alloc_tile") for tile in tiles]
    first, second = (constant_of(op.get("addr")) if op else None for op in allocations)
    return first is not None and first == second
