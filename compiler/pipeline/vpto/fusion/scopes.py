"""Puts neighbouring loops in one vector scope, since starting a scope costs more than a barrier."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from xdsl.ir import Block

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, ops_in
from compiler.dialect.vpto.barriers import HAZARDS, AccessClass, ClassPair, access_class
from compiler.pipeline.vpto.fusion.memory import Blocks, Memory, Traffic
from compiler.pipeline.vpto.memory_barriers import fence

_MOST_PARTS = 12  # of one scope, whose constants may all be kept in registers


def neighbours(block: Block, scopes: Mapping[Op, Traffic], memory: Memory) -> Iterator[list[Op]]:
    """Runs of these scopes, with nothing but scalar arithmetic between them."""
    run: list[Op] = []
    for op in ops_in(block):
        if op.spec.is_pure and not op.regions:
            continue
        joins = op in scopes and bool(op.body.first_op)
        joins = joins and all(_is_plain(inner, memory) for inner in op.nested())
        if run and (not joins or len(run) == _MOST_PARTS):
            yield run
            run = []
        run += [op] * joins
    if run:
        yield run


def _is_plain(op: Op, memory: Memory) -> bool:
    """Whether the op touches UB only as a vector load or store, which a barrier can order."""
    own = access_class(op)
    return own.unit == "V" if own else bool(op.regions) or memory.of(op) == Traffic()


def merge(run: Sequence[Op], scopes: Mapping[Op, Traffic]) -> None:
    """Moves all into the last of the scopes, with a barrier where two may meet in UB."""
    *earlier, last = run
    starts = [ops_in(scope.body)[0] for scope in run]
    builder = Builder.at_start(last.body, last.origin)
    for scope in earlier:
        for op in ops_in(scope.body):
            builder.move(op)
    pending: dict[ClassPair, Blocks] = defaultdict(int)  # touched since such a barrier
    for scope, start in zip(run, starts, strict=True):
        reads, writes, _ = scopes[scope]
        touched = {AccessClass.VECTOR_LOAD: reads, AccessClass.VECTOR_STORE: writes}
        lacking = [pair for pair in HAZARDS if pending[pair] & touched.get(pair[1], 0)]
        pending.update(dict.fromkeys(fence(start, lacking), 0))
        for pair in HAZARDS:
            pending[pair] |= touched.get(pair[0], 0)
    last.origin = run[0].origin
    for scope in earlier:
        scope.remove()
