"""Protects a source that the library overwrites, where the kernel reads it again.

The op gets a copy to work on. At level3 there is no memory to put one in, so it is refused.
"""

from collections.abc import Iterable, Iterator
from itertools import product

from compiler.analysis.regions import Regions
from compiler.analysis.value_flow import has_jumps, viewed_by
from compiler.chip import Arch, Pipe, Space
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, calls_in, functions, ops_in, owner
from compiler.dialect.kinds import Effect
from compiler.dialect.types import INDEX, TileType
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    arch = compilation.arch
    for function in functions(module):
        spoiled = [(op, role) for op in function.nested() for role in _spoiled_by(op, arch)]
        if not spoiled:
            continue
        regions = Regions(function, arch)
        name = function.string("sym_name")
        calls = [call for call in calls_in(module) if call.attr("callee") == name]
        for op, role in spoiled:
            reader = _Search(op, role, regions, arch).reader()
            if not reader and calls and owner(_names_of(op[role])[-1]) is function:
                reader = calls[0]
            if reader and compilation.options.level == "level3":
                message = (
                    f"on {arch.label} the library's `{op.name}` overwrites its `{role}`, which is "
                    "still needed; give it a copy, made with `pto.tmov`"
                )
                compilation.report(op.finding("operand-value", message, (reader, "needed here")))
            elif reader:
                _give_copy(op, role, is_ordered_later=compilation.options.sync != "manual")


def _spoiled_by(op: Op, arch: Arch) -> Iterator[str]:
    """The vec tiles that the op is meant only to read, and that its routine writes."""
    if op.spec.pipe and (actual := op.routine(arch).effects):
        for role, value, meant in op.effects():
            is_written = meant is Effect.READ and actual.get(role, meant).writes
            if is_written and isinstance(value.type, TileType) and value.type.space is Space.VEC:
                yield role


def _names_of(tile: Value) -> list[Value]:
    """The tile, and each that it is a view of, up to its allocation."""
    names = [tile]
    while source := viewed_by(names[-1]):
        names.append(source)
    return names


class _Search:
    """Follows every way on from an op, for one that reads what an operand held before it."""

    def __init__(self, op: Op, role: str, regions: Regions, arch: Arch) -> None:
        self._op, self._role, self._regions, self._arch = op, role, regions, arch
        self._root = _names_of(op[role])[-1]
        self._reused: set[Value] = set()  # other allocations, which have their own data by now

    def reader(self) -> Op | None:
        op = self._op
        for role, value, effect in op.effects():
            if role != self._role and effect is Effect.READ and self._is_spoiled(value, set()):
                return op
        rewritten: set[Value] = set()
        for around in op.ancestors():
            if found := self._first_in(_after(op), rewritten):
                return found
            repeats = around.spec.repeats or has_jumps(around)
            if repeats and (found := self._inside(around, rewritten)):
                return found
            if around.spec.is_isolated:
                break
            op = around
        return None

    def _inside(self, op: Op, rewritten: set[Value]) -> Op | None:
        """A block may not run, so what it rewrites counts only within it."""
        blocks = (block for region in op.regions for block in region.blocks)
        readers = (self._first_in(ops_in(block), set(rewritten)) for block in blocks)
        return next(filter(None, readers), None)

    def _first_in(self, ops: Iterable[Op], rewritten: set[Value]) -> Op | None:
        for op in ops:
            if self._root in rewritten:
                break
            if any(self._is_spoiled(value, rewritten) for value in _read_by(op)):
                return op
            if found := self._inside(op, rewritten):
                return found
            self._note_results(op, rewritten)
        return None

    def _note_results(self, op: Op, rewritten: set[Value]) -> None:
        if self._root in op.results and op.spec.allocates_tile and not op.has("addr"):
            rewritten.add(self._root)  # each iteration of a loop gets a new tile
        for _, value, effect in op.effects():
            if not effect.writes:
                continue
            if (root := _names_of(value)[-1]) is not self._root:
                self._reused.add(root)
            elif op.fills_result(self._arch):
                rewritten.add(value)

    def _is_spoiled(self, value: Value, rewritten: set[Value]) -> bool:
        if not isinstance(value.type, TileType):
            return False
        names = _names_of(value)
        is_fresh = names[-1] in self._reused or not rewritten.isdisjoint(names)
        places = product(self._regions.of(value), self._regions.of(self._op[self._role]))
        return not is_fresh and any(mine.overlaps(theirs) for mine, theirs in places)


def _after(op: Op) -> Iterator[Op]:
    following = op.next_op
    while isinstance(following, Op):
        yield following
        following = following.next_op


def _read_by(op: Op) -> Iterable[Value]:
    if op.spec.is_call or op.spec.is_return:
        return list(op.operands)
    effects = op.effects()
    return (v for _, v, effect in effects if effect.reads and not effect.is_scratch)


def _give_copy(op: Op, role: str, *, is_ordered_later: bool) -> None:
    source, tile, builder = op[role], op.tile(role), Builder.before(op)
    getters = {"valid_row": "pto.tile_valid_rows", "valid_col": "pto.tile_valid_cols"}
    extents = {
        name: builder.value(getter, source, result=INDEX)
        for (name, getter), stated in zip(getters.items(), tile.valid, strict=True)
        if stated is None
    }
    copy = builder.value("pto.alloc_tile", result=tile, **extents)
    builder.op("pto.tmov", src=source, dst=copy)
    if not is_ordered_later:
        builder.op("pto.barrier", pipe=Pipe.V)
    op.set_operands(role, copy)
