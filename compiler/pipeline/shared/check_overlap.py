"""Refuses tiles that share bytes with each other, or with a routine's own scratch, where that can
never work."""

from collections.abc import Iterator
from itertools import combinations

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.liveness import Liveness
from compiler.analysis.regions import Regions
from compiler.chip import Arch, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, functions
from compiler.dialect.routines import PLAIN
from compiler.dialect.tile.queues.links import RESERVE
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    arch = compilation.arch
    for function in functions(module):
        ops = [op for op in function.nested() if op.spec.pipe or op.spec.routine is not PLAIN]
        apart = [op for op in ops if op.in_place(arch).is_refused]
        hiding = [op for op in ops if op.routine(arch).hidden]
        if apart or hiding:
            regions = Regions(function, arch)
            compilation.report(*(found for op in apart for found in _shared_operands(op, regions)))
            compilation.report(*_tiles_in_hidden_scratch(function, hiding, regions, arch))


def _shared_operands(op: Op, regions: Regions) -> Iterator[Diagnostic]:
    places = [(role, regions.of(value)) for role, value, _ in op.effects()]
    known = [(role, found[0]) for role, found in places if len(found) == 1 and found[0].is_exact]
    for (first_role, first), (second_role, second) in combinations(known, 2):
        if first.overlaps(second):
            message = f"`{first_role}` and `{second_role}` share bytes, but `{op.name}` needs"
            yield op.finding("operand-value", f"{message} separate tiles")
            return


def _tiles_in_hidden_scratch(
    function: Op, ops: list[Op], regions: Regions, arch: Arch
) -> Iterator[Diagnostic]:
    hidden = {op: op.routine(arch).hidden for op in ops}
    lowest = min((part.start for parts in hidden.values() for part in parts), default=None)
    if lowest is None:
        return
    high = [
        (buffer, place)
        for buffer in function.nested()
        if buffer.spec.allocates_tile or buffer.name == RESERVE
        for place in _places(buffer, regions)
        if place.is_exact and place.space is Space.VEC and place.root is None and place.end > lowest
    ]
    if not high:
        return
    liveness = Liveness(function, arch)
    lives = {
        buffer: liveness.always if buffer.name == RESERVE else liveness.of(buffer)
        for buffer, _ in high
    }
    for buffer, place in high:
        first_use = liveness.ops[lives[buffer].first]
        if any(
            effect.reads and regions.may_overlap(v, buffer.result)
            for _, v, effect in first_use.effects(arch)
        ):
            # It holds what was written under another name.
            filled = min(lives[other].first for other, shared in high if shared.overlaps(place))
            lives[buffer] = lives[buffer]._replace(first=filled)
    for op, parts in hidden.items():
        for part in parts:
            scratch = ByteRegion.strided(Space.VEC, None, part.start, len(part))
            victims = (
                b
                for b, place in high
                if place.overlaps(scratch) and lives[b].overlaps(liveness.extent[op])
            )
            if victim := next(victims, None):
                remedy = "give it a `tmp`, or move" if "tmp" in op.spec.operands else "move"
                message = (
                    f"the library's `{op.name}` overwrites bytes {part.start} to {part.stop - 1} "
                    f"of UB, where data is still needed; {remedy} that buffer"
                )
                yield op.finding("scratch-operand", message, (victim, "this buffer lies there"))


def _places(buffer: Op, regions: Regions) -> tuple[ByteRegion, ...]:
    if buffer.name != RESERVE:
        return regions.of(buffer.result)
    start, space = buffer.attr("base") or 0, Space(buffer.attr("location"))
    return (ByteRegion.strided(space, None, start, buffer.attr("size")),)
