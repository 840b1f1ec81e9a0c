"""The integers that a kernel is given or loads, and the search for values that take a path."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

from compiler.analysis import integers
from compiler.analysis.ranges import ir_ranges
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.types import Scalar

Values = MutableMapping[Value, Any]  # None where it is not known
Choice = Mapping[Hashable, int]  # the inputs that do not have their usual value
_TRIED = (0, 1, 2, 3, 4, 1024, 65536)
_LARGEST_SLICE = 200


def is_integer(value: Value) -> bool:
    return isinstance(value.type, Scalar) and not value.type.is_float


def is_computed(op: Op) -> bool:
    """Whether `compute` gives its result."""
    return (
        op.name.startswith("arith.")
        and len(op.results) == 1
        and all(map(is_integer, (op.result, *op.operands)))
    )


def compute(op: Op, operands: list[Any]) -> int | None:
    if op.name == "arith.constant":
        return int(op.attr("value"))
    if None in operands:
        return None
    if op.name == "arith.select":
        return int(operands[1 if operands[0] else 2])
    type = op.operands[0].type
    if op.name == "arith.cmpi":
        return int(integers.compare(op.attr("predicate"), operands[0], operands[1], type))
    return integers.evaluate(op.name, operands, type, op.result.type)


def is_input(value: Value) -> bool:
    if op := producer(value):
        is_given = op.name.startswith(("pto.get_block", "pto.get_subblock_idx"))
        is_loaded = any(op.effects()) or op.name in ("arith.cmpf", "arith.fptosi")
        return is_integer(value) and (is_given or is_loaded)
    return is_integer(value) and owner(value).name == "func.func"


def _identity(value: Value) -> Hashable:
    """Two loads of one place give one number."""
    op = producer(value)
    return (op.name, *op.operands, *op.attributes.values()) if op else value


class _Slice(NamedTuple):
    ops: list[Op]  # each after those that it uses
    inputs: list[Value]


class Inputs:
    def __init__(self) -> None:
        self._ranges = ir_ranges()
        self._behind: dict[Value, frozenset[Value]] = {}

    def value(self, input: Value, choice: Choice) -> int:
        op = producer(input)
        return choice.get(_identity(input), 0 if op and op.name.endswith("_idx") else 1)

    def behind(self, value: Value) -> frozenset[Value]:
        """The inputs that a value is made from."""
        known, waiting = self._behind, [value]
        while waiting:
            current = waiting[-1]
            if current not in known:
                sources = () if is_input(current) else _sources(current)
                if missing := [source for source in sources if source not in known]:
                    waiting += missing
                    continue
                own = frozenset([current] if is_input(current) else ())
                known[current] = own.union(*(known[source] for source in sources))
            waiting.pop()
        return known[value]

    def variations(
        self, wanted: list[Value], values: Values, choice: Choice, spend: Callable[[int], None]
    ) -> Iterator[tuple[Choice, list[Any]]]:
        """Choices that differ in one input, each with what the wanted values then become."""
        ops, inputs = _slice(wanted)
        sizes = {abs(values[op.result]) for op in ops if op.name == "arith.constant"}
        near = {n for size in sizes for n in (size - 1, size, size + 1, 2 * size, 3 * size)}
        ops = [op for op in ops if op.operands]
        for input in inputs:
            low, high = self._ranges.of(input)
            for number in sorted(n for n in near.union(_TRIED) if max(low, 0) <= n <= high):
                spend(len(ops))
                changed: dict[Value, Any] = {input: number}
                trial = ChainMap(changed, values)
                for op in ops:
                    changed[op.result] = compute(op, [trial.get(v) for v in op.operands])
                yield {**choice, _identity(input): number}, [trial.get(v) for v in wanted]


def _sources(value: Value) -> list[Value]:
    op = owner(value)
    if producer(value):
        ends = (block.last_op for region in op.regions for block in region.blocks)
        return [*op.operands, *(operand for end in ends if end for operand in end.operands)]
    if op.name == "scf.for":
        index = getattr(value, "index", 0)
        return [op.operands[index + 2]] if index else [op.operands[0], op.operands[2]]
    return list(op.operands)


def _slice(wanted: list[Value]) -> _Slice:
    found, seen = _Slice([], []), set[Value]()

    def visit(value: Value) -> None:
        if value in seen or len(seen) > _LARGEST_SLICE:
            return
        seen.add(value)
        if is_input(value):
            found.inputs.append(value)
        elif (op := producer(value)) and is_computed(op):
            for operand in op.operands:
                visit(operand)
            found.ops.append(op)

    for value in wanted:
        visit(value)
    return found
