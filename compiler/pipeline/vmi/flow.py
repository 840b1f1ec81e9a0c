"""Logical values in a module: which must share a type, and how to put a conversion between."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from compiler.dialect.builder import Builder
from compiler.dialect.fields import types_of
from compiler.dialect.ir import Op, Value, named, producer, retype, terminator
from compiler.dialect.types import FunctionType, Type, VmiMaskType, VmiVectorType
from compiler.dialect.vmi.layouts import VmiType

_LOGICAL = (VmiVectorType, VmiMaskType)
_GENERATORS = frozenset(
    f"pto.vmi.{name}"
    for name in "vbrc vci constant create_mask create_group_mask constant_mask".split()
)


def logical(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if isinstance(value.type, _LOGICAL)]


def logical_types(signature: FunctionType) -> list[VmiType]:
    return [type for type in (*signature.inputs, *signature.outputs) if isinstance(type, _LOGICAL)]


def holds_logical_values(module: Op) -> bool:
    ops = module.nested()
    signatures = (op.attr("function_type") for op in ops if op.name == "func.func")
    return any(op.spec.level == "vmi" for op in ops) or any(map(logical_types, signatures))


def logical_values(module: Op) -> Iterator[Value]:
    for op in module.nested():
        yield from logical(op.results)
        for region in op.regions:
            for block in region.blocks:
                yield from logical(block.args)


def is_generator(op: Op | None) -> bool:
    """Whether it makes a value from scalars alone, and so as cheaply in one layout as another."""
    return op is not None and op.name in _GENERATORS and not logical(op.operands)


class Partition:
    """Values in classes that can be joined."""

    def __init__(self, values: Iterable[Value]) -> None:
        self._parents = {value: value for value in values}

    def leader(self, value: Value) -> Value:
        parents = self._parents
        while (parent := parents[value]) is not value:
            parents[value] = parents[parent]
            value = parent
        return value

    def join(self, values: Sequence[Value]) -> None:
        for value in values[1:]:
            self._parents[self.leader(value)] = self.leader(values[0])

    def classes(self) -> dict[Value, list[Value]]:
        found = defaultdict(list)
        for value in self._parents:
            found[self.leader(value)].append(value)
        return found


def by_control_flow(module: Op) -> Partition:
    """Joins each value with those that it becomes through a loop, a branch or a call."""
    partition = Partition(logical_values(module))
    results: dict[tuple[Op | None, str], list[Sequence[Value]]] = defaultdict(list)
    arguments: dict[tuple[Op | None, str], list[Sequence[Value]]] = defaultdict(list)
    same: list[Sequence[Sequence[Value]]] = []
    for op in module.nested():
        if op.name == "func.call":
            callee = op.enclosing("builtin.module"), op.attr("callee")
            arguments[callee].append(op.operands)
            results[callee].append(op.results)
        elif op.name == "func.func" and op.regions[0].first_block:
            function = op.enclosing("builtin.module"), op.attr("sym_name")
            arguments[function].append(op.body.args)
            results[function] += _handed_back(op, "func.return")
        elif op.regions or op.successors:
            same += _handed_on(op)
    for lists in (*same, *arguments.values(), *results.values()):
        for values in zip(*lists, strict=True):
            partition.join(logical(values))
    return partition


def _handed_back(op: Op, name: str) -> list[Sequence[Value]]:
    ends = (terminator(block) for region in op.regions for block in region.blocks)
    return [end.operands for end in ends if end and end.name == name]


def _handed_on(op: Op) -> list[Sequence[Sequence[Value]]]:
    """Lists of values that agree, item by item."""
    if op.successors:
        arguments = [argument for block in op.successors for argument in block.args]
        return [[logical(op.operands), logical(arguments)]]
    yields = _handed_back(op, "scf.yield")
    match op.name:
        case "scf.for":
            return [[op.all("inits"), op.body.args[1:], op.results, *yields]]
        case "scf.while":
            after, condition = op.regions[1].block, terminator(op.body)
            return [
                [op.operands, op.body.args, *yields],
                [condition.all("operands"), after.args, op.results],
            ]
        case "pto.strict_vecscope":
            return [[op.operands, op.body.args]]
    return [[op.results, *yields]]


def update_signatures(module: Op) -> None:
    """Give each function's type the types that its arguments and results now have."""
    for function in module.nested("func.func"):
        if function.regions[0].first_block:
            returned = _handed_back(function, "func.return")
            outputs = types_of(returned[0]) if returned else function.attr("function_type").outputs
            function.set_attr("function_type", FunctionType(types_of(function.body.args), outputs))


def convert(op: Op, value: Value, conversion: str, wanted: Type) -> Op | None:
    """Make an operand or result of `op` have the wanted type there, and there only.

    Gives the conversion, if it takes a new one.
    """
    maker = producer(value)
    if maker is op:
        uses, seen_as = list(value.uses), value.type
        retype(value, wanted)
        change = Builder.after(op).op(conversion, value, result=seen_as)
        for use in uses:
            use.operation.operands[use.index] = change.result
    elif is_generator(maker) and value.has_one_use():
        retype(value, wanted)
        return None
    else:
        change = Builder.before(op).op(conversion, value, result=wanted)
        op.operands = [change.result if operand is value else operand for operand in op.operands]
    named(change.result, value.name_hint)
    return change
