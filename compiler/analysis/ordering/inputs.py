"""The integers that a kernel is given or loads, and the search for values that take a path."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

from compiler.analysis.integers import is_integer, result_of
from compiler.analysis.ranges import ir_ranges
from compiler.dialect.ir import Op, Value, owner, producer

Values = MutableMapping[Value, Any]  # None where it is not known
Choice = Mapping[Hashable, int]  # the inputs that do not have their usual value
_TRIED = (0, 1, 2, 3, 4, 1024, 65536)
_LARGEST_SLICE = 200  # of the values that are computed again for each number tried
_MOST_INPUTS = 32  # behind one value


def is_computed(op: Op) -> bool:
    """Whether it makes one integer from integers."""
    return (
        op.name.startswith("arith.")
        and len(op.results) == 1
        and all(is_integer(value.type) for value in (op.result, *op.operands))
    )


def is_input(value: Value) -> bool:
    if not is_integer(value.type):
        return False
    if op := producer(value):
        is_given = op.name.startswith(("pto.get_block", "pto.get_subblock_idx"))
        return is_given or op.name in ("arith.cmpf", "arith.fptosi") or any(op.effects())
    return owner(value).name == "func.func"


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
        self._behind: dict[Value, frozenset[Value] | None] = {}
        self._steady: dict[Hashable, frozenset[Value] | None] = {}

    def value(self, input: Value, choice: Choice) -> int:
        op = producer(input)
        return choice.get(_identity(input), 0 if op and op.name.endswith("_idx") else 1)

    def behind(self, value: Value) -> frozenset[Value] | None:
        """The inputs that a value is made from; None if they are too many to keep track of."""
        known, waiting = self._behind, [value]  # no recursion: chains can be very long
        while value not in known:
            if (current := waiting.pop()) in known:
                continue
            if is_input(current):
                known[current] = frozenset([current])
                continue
            sources = _sources(current)
            if missing := [source for source in sources if source not in known]:
                waiting += [current, *missing]
            else:
                known[current] = _united(known[source] for source in sources)
        return known[value]

    def steady_behind(self, values: tuple[Value | None, ...]) -> frozenset[Value] | None:
        """The inputs behind all these; None also if one of them may differ on each trip."""
        if values not in self._steady:
            inputs = _united(self.behind(value) for value in values if value)
            moves = any(owner(input).enclosing("scf.for", "scf.while") for input in inputs or ())
            self._steady[values] = None if moves else inputs
        return self._steady[values]

    def variations(
        self, wanted: list[Value], values: Values, choice: Choice, spend: Callable[[int], None]
    ) -> Iterator[tuple[Choice, list[Any]]]:
        """Choices that differ in one input, each with what the wanted values then become."""
        ops, inputs = _slice(wanted)
        sizes = {abs(values[op.result]) for op in ops if op.name == "arith.constant"}
        near = {n for size in sizes for n in (size - 1, size, size + 1, 2 * size, 3 * size)}
        for input in inputs:
            steps = _depending_on(input, ops)
            used = (operand for _, operands, _ in steps for operand in operands)
            trial = {value: values.get(value) for value in (*wanted, *used)}
            low, high = self._ranges.of(input)
            for number in sorted(n for n in near.union(_TRIED) if max(low, 0) <= n <= high):
                spend(len(steps))
                trial[input] = number
                for op, operands, result in steps:
                    trial[result] = result_of(op, [trial[operand] for operand in operands])
                yield {**choice, _identity(input): number}, [trial[value] for value in wanted]


def _depending_on(input: Value, ops: list[Op]) -> list[tuple[Op, tuple[Value, ...], Value]]:
    """Each with its operands and its result."""
    changed, found = {input}, []
    for op in ops:
        if not changed.isdisjoint(operands := tuple(op.operands)):
            changed.add(op.result)
            found.append((op, operands, op.result))
    return found


def _united(sets: Iterable[frozenset[Value] | None]) -> frozenset[Value] | None:
    united: frozenset[Value] = frozenset()
    for inputs in sets:
        if inputs is None or len(united := united | inputs) > _MOST_INPUTS:
            return None
    return united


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
