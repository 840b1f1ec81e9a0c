"""Inlines helpers for the C++ back end, before memory and flags are planned.

These are the functions marked as tile helpers, and those that are given what the types of their
parameters cannot state: a subview with the strides of a larger tile, or tiles that share memory.
"""

from itertools import combinations, product

from compiler.analysis.calls import CallGraph
from compiler.analysis.propagation import remembering
from compiler.analysis.regions import Regions
from compiler.analysis.strides import has_gaps
from compiler.chip import Arch
from compiler.dialect.ir import Op
from compiler.dialect.types import TileType
from compiler.pipeline.cleanup.inlining import inline_calls
from compiler.pipeline.manager import Compilation


def is_tile_helper(function: Op) -> bool:
    return function.has("pto.tileop.helper")


def run(module: Op, compilation: Compilation) -> None:
    inline_calls(module, is_tile_helper)
    wanted: set[Op] = set()
    # An inlined helper may pass its tiles on to another.
    while found := _given_more_than_types_say(module, compilation.arch) - wanted:
        wanted |= found
        inline_calls(module, wanted.__contains__)


@remembering()
def _given_more_than_types_say(module: Op, arch: Arch) -> set[Op]:
    graph, found = CallGraph(module), set()
    for caller, calls in graph.calls.items():
        if not (known := [call for call in calls if call in graph.callee]):
            continue
        regions = Regions(caller, arch)
        for call in known:
            tiles = [value for value in call.operands if isinstance(value.type, TileType)]
            is_shared = any(
                first.overlaps(second)
                for pair in combinations(map(regions.of, tiles), 2)
                for first, second in product(*pair)
            )
            if is_shared or any(map(has_gaps, tiles)):
                found.add(graph.callee[call])
    return found
