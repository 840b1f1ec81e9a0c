"""A function's memory map: in each space, which bytes hold which tile, and when."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from compiler.analysis.calls import CallGraph
from compiler.analysis.footprints import Footprints, footprints_by_function
from compiler.analysis.liveness import Lifetime, Liveness
from compiler.chip import Arch, Space
from compiler.diagnostics import CompileError, Diagnostic, errors
from compiler.dialect.ir import Op, functions
from compiler.dialect.tile.queues.links import RESERVE
from compiler.frontend.document import Document, Program
from compiler.frontend.tree import Node
from compiler.pipeline.driver import compile_program
from compiler.pipeline.manager import Compilation, Observer
from compiler.pipeline.shared.placement import largest_first
from compiler.pipeline.shared.plan_memory import buffer_of
from pto_ls.analysis.checks.pipeline_stage import sound_groups
from pto_ls.analysis.checks.reading import Reading
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.text.places import node_at
from pto_ls.analysis.views.compiled import why_not
from pto_ls.analysis.views.needed_bytes import NeededBytes
from pto_ls.analysis.views.occupancy import PLANNED, Extent, Occupancy, by_space, capacity, occupied

_ENDLESS = range(1 << 62)


class MapEntry(NamedTuple):
    name: str
    addresses: range
    lifetime: Lifetime
    is_exact: bool
    aliases: tuple[str, ...] = ()


class SpaceMap(NamedTuple):
    space: Space
    capacity: int
    blocks: list[MapEntry]
    unplaced: list[str]  # the tiles whose addresses are chosen at run time

    def peak(self) -> tuple[int, int]:
        """The first position at which the most bytes are live, and how many."""
        starting: dict[int, list[MapEntry]] = defaultdict(list)
        for block in self.blocks:
            starting[block.lifetime.first].append(block)
        live: list[MapEntry] = []
        sizes = {0: 0}
        for position in sorted(starting):
            live = [block for block in live if block.lifetime.last >= position] + starting[position]
            sizes[position] = occupied(block.addresses for block in live)
        return max(sizes.items(), key=lambda item: item[1])


class MemoryMap(NamedTuple):
    function: str
    arch: Arch
    spaces: list[SpaceMap]
    lines: list[int]  # the source line, from 1, of each position in a lifetime
    is_refused: bool  # the planner found no room, so the addresses only show how much is missing


class _Last(Occupancy):
    """Holds on to the module, and ends the compilation once its memory is planned."""

    module: Op | None = None

    def before(self, name: str, module: Op, compilation: Compilation) -> None:
        super().before(name, module, compilation)
        self.module, self.arch = module, compilation.arch
        if name == PLANNED:
            raise CompileError([])


def functions_of(document: Document) -> Iterator[Node]:
    firsts = (unit.nodes[0] for program in document.programs for unit in program.units[1:])
    return (node for node in firsts if any(node.regions))


def function_near(document: Document, line: int, name: str | None = None) -> Node | None:
    """The function that holds the line; or, with a name, the nearest one that has it."""
    lines = Lines(document.text)

    def distance(function: Node) -> int:
        first, last = (lines.position(end)[0] for end in function.span)
        return max(first - line, line - last, 0)

    if name is None:
        return next((node for node in functions_of(document) if not distance(node)), None)
    named = (node for node in functions_of(document) if node.symbol == name)
    return min(named, key=distance, default=None)


def why_no_function(line: int, name: str | None) -> str:
    """What to say where `function_near` finds none."""
    return f"line {line + 1} is in no function" if name is None else f"the file has no `@{name}`"


def memory_map(reading: Reading, function: Node, *observers: Observer) -> MemoryMap | str:
    """The map, or why there is none."""
    document, last = reading.document, _Last()
    program = document.program_at(function.span.start)
    assert program
    group = next((group for group in sound_groups(program) if function in group), None)
    if group is None:
        return why_not(document, CompileError(_faults(program, function)))
    options = replace(reading.options[document.programs.index(program)], output="pto-ir")
    found = errors(compile_program(program, options, [*observers, last], set(group)).diagnostics)
    if last.module is None or any(each.code != "memory-overflow" for each in found):
        return why_not(document, CompileError(found))
    own = [op for op in functions(last.module) if op.origin.span == function.head_span]
    if not own:
        return f"`@{function.symbol}` is inlined, so its tiles are in the maps of its callers"
    footprints = dict(footprints_by_function(CallGraph(last.module), last.arch)).get(own[0])
    buffers = last.extents_in(own[0], last.arch)
    return _map_of(own[0], buffers, footprints, last.arch, document, is_refused=bool(found))


def _faults(program: Program, function: Node) -> list[Diagnostic]:
    own = [found for found in program.diagnostics if function.span.touches(found.span.start)]
    return errors(own) or list(program.diagnostics)


def _map_of(
    function: Op,
    buffers: list[Extent],
    footprints: Footprints | None,
    arch: Arch,
    document: Document,
    is_refused: bool,
) -> MemoryMap:
    liveness, spaces, is_sketch = Liveness(function, arch), [], False
    accesses = {op: footprints.within(op) for op in liveness.ops if footprints and not op.regions}
    for space, extents in by_space(buffers).items():
        if is_refused and not all(extent.addresses for extent in extents):
            extents, is_sketch = _packed(extents, space, arch, liveness), True
        blocks = list(_blocks(extents, liveness, document))
        placed = _without_aliases([block for block in blocks if block.addresses])
        needed = NeededBytes(liveness, accesses, space, (block.addresses for block in placed))
        placed = _without_aliases(_stretched(placed, needed))
        unplaced = [block.name for block in blocks if not block.addresses]
        spaces.append(SpaceMap(space, capacity(space, arch), placed, unplaced))
    lines = _source_lines(liveness.ops, Lines(document.text))
    return MemoryMap(function.string("sym_name"), arch, spaces, lines, is_sketch)


def _blocks(extents: list[Extent], liveness: Liveness, document: Document) -> Iterator[MapEntry]:
    for op, run in groupby(extents, key=lambda extent: extent.op):
        name, slots = _name_of(op, document), list(run)
        lifetime = liveness.always if op.name == RESERVE else liveness.of(op)
        for number, slot in enumerate(slots):
            label = f"{name}[{number}]" if len(slots) > 1 else name
            yield MapEntry(label, slot.addresses, lifetime, slot.is_exact)


def _stretched(blocks: list[MapEntry], needed: NeededBytes) -> list[MapEntry]:
    """Lets the smallest tile that can do so live on while its data waits for another name."""
    undrawn = list(needed.at)

    def draw(block: MapEntry, positions: Iterable[int]) -> None:
        others = ~needed.set_of(block.addresses)
        for position in positions:
            undrawn[position] &= others

    for block in blocks:
        draw(block, range(block.lifetime.first, block.lifetime.last + 1))
    stretched = []
    for block in sorted(blocks, key=lambda block: (len(block.addresses), block.lifetime)):
        own, (first, last) = needed.set_of(block.addresses), block.lifetime
        while last + 1 < len(undrawn) and undrawn[last + 1] & own:
            last += 1
        while first and undrawn[first - 1] & own:
            first -= 1
        draw(block, range(first, last + 1))
        stretched.append(block._replace(lifetime=Lifetime(first, last)))
    return stretched


def _without_aliases(blocks: list[MapEntry]) -> list[MapEntry]:
    """A tile that has another's very bytes, and only while that one lives, is just its alias."""
    hosts: dict[range, list[tuple[MapEntry, list[str]]]] = defaultdict(list)
    for block in sorted(blocks, key=lambda block: (block.lifetime.first, -block.lifetime.last)):
        same = hosts[block.addresses]
        if same and block.is_exact and block.lifetime.last <= same[-1][0].lifetime.last:
            same[-1][1].extend((block.name, *block.aliases))
        else:
            same.append((block, [*block.aliases]))
    kept = (
        host for _, same in sorted(hosts.items(), key=lambda item: item[0].start) for host in same
    )
    return [host._replace(aliases=tuple(names)) for host, names in kept]


def _packed(extents: list[Extent], space: Space, arch: Arch, liveness: Liveness) -> list[Extent]:
    """Places the extents as if the memory had no end."""
    buffers = {op: buffer_of(op, arch.memories[space], liveness) for op, *_ in extents}
    starts = largest_first(list(buffers.values()), _ENDLESS) or {}
    return [
        Extent(op, space, range(starts[buffer], starts[buffer] + buffer.size), True)
        for op, buffer in buffers.items()
    ]


def _name_of(op: Op, document: Document) -> str:
    node = node_at(document, op.origin.span.start)
    if node is None or node.name != op.name:
        return f"scratch of {node.name if node else 'an op'}"
    return node.results[0].name or op.name


def _source_lines(ops: list[Op], lines: Lines) -> list[int]:
    found: list[int] = []
    for op in ops:
        is_unwritten = op.spec.is_terminator and op.origin is next(op.ancestors()).origin
        found.append(found[-1] if is_unwritten else lines.position(op.origin.span.start)[0] + 1)
    return found
