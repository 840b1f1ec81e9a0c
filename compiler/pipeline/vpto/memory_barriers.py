"""Puts a `pto.mem_bar` between the accesses of a vector scope that may meet in UB.

Each block is ordered by itself, with a loop or branch in it standing for all its accesses. So a
barrier stands as far out as it can, and one between trips stands at the end of its loop's body.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from xdsl.ir import Block

from compiler.analysis.dependences import Dependences, UbAccess
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, functions, ops_in, terminator
from compiler.dialect.vpto.barriers import (
    HAZARDS,
    ClassPair,
    access_class,
    family_of,
    kind_for,
    ordered_by,
)
from compiler.pipeline.manager import Compilation

_MOST_COMPARED = 128  # more unordered accesses than this count as meeting, to keep the cost linear
# By the unit of an access: the barriers that order it after every earlier one.
_FULL_FENCES = {"V": ("SV_ALL", "VV_ALL"), "S": ("VS_ALL",)}
_Accesses = dict[ClassPair, list[UbAccess]]


def run(module: Op, compilation: Compilation) -> None:
    for function in functions(module):
        dependences = Dependences(function, compilation.arch)
        for scope in [op for op in function.nested() if op.spec.is_vector_scope]:
            if compilation.options.fence_all:
                _fence_each_access(scope)
            else:
                _order(scope.body, dependences, repeats=False)


def _fence_each_access(scope: Op) -> None:
    for op in scope.nested():
        if own := access_class(op):
            for kind in _FULL_FENCES[own.unit]:
                Builder.before(op).op("pto.mem_bar", kind=kind)


def _order(block: Block, dependences: Dependences, *, repeats: bool) -> list[UbAccess]:
    """Gives all the accesses in the block."""
    found: list[UbAccess] = []
    unordered: _Accesses = defaultdict(list)  # those that no barrier follows yet
    exposed: _Accesses = defaultdict(list)  # those that none precedes
    fenced: set[ClassPair] = set()

    def lacking(later: _Accesses, *, across_trips: bool) -> list[ClassPair]:
        return [
            pair
            for pair, accesses in later.items()
            if (accesses and len(unordered[pair]) > _MOST_COMPARED)
            or any(
                dependences.may_clash(first, second, block, across_trips=across_trips)
                for first in unordered[pair]
                for second in accesses
            )
        ]

    for op in ops_in(block):
        accesses = _accesses_of(op, dependences)
        later = {pair: [a for a in accesses if a.of_class is pair[1]] for pair in HAZARDS}
        for pair in ordered_by(op) or fence(op, lacking(later, across_trips=False)):
            unordered[pair].clear()
            fenced.add(pair)
        for pair in HAZARDS if accesses else ():
            unordered[pair] += (access for access in accesses if access.of_class is pair[0])
            exposed[pair] += () if pair in fenced else later[pair]
        found += accesses
    if repeats:
        fence(terminator(block), lacking(exposed, across_trips=True))
    return found


def _accesses_of(op: Op, dependences: Dependences) -> list[UbAccess]:
    """Orders those in its regions on the way."""
    if not op.regions:
        return list(filter(None, [dependences.access_of(op)]))
    blocks = [block for region in op.regions for block in region.blocks]
    is_simple = op.spec.flow and all(len(region.blocks) <= 1 for region in op.regions)
    if not is_simple or (op.spec.repeats and len(blocks) > 1):
        _fence_each_access(op)  # control may go from any of its blocks to any other
        return list(filter(None, map(dependences.access_of, op.nested())))
    return [a for block in blocks for a in _order(block, dependences, repeats=op.spec.repeats)]


def fence(anchor: Op, pairs: Iterable[ClassPair]) -> Sequence[ClassPair]:
    """Inserts one barrier for each pair of units, and gives all that these order."""
    by_family: dict[str, list[ClassPair]] = defaultdict(list)
    for pair in pairs:
        by_family[family_of(pair)].append(pair)
    kinds = (family if len(own) > 1 else kind_for(own[0]) for family, own in by_family.items())
    barriers = [Builder.before(anchor).op("pto.mem_bar", kind=kind) for kind in kinds]
    return [pair for barrier in barriers for pair in ordered_by(barrier)]
