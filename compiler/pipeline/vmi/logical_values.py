"""Logical values in a module: which must share a type, and how to put a conversion between."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from compiler.dialect.builder import Builder
from compiler.dialect.fields import types_of
from compiler.dialect.interfaces.flow import Edge
from compiler.dialect.ir import (
    Op,
    Value,
    arguments_of,
    declared_functions,
    functions,
    module_around,
    named,
    producer,
    returns_in,
    retype,
)
from compiler.dialect.types import FunctionType, Type, VmiMaskType, VmiVectorType
from compiler.dialect.vmi.layouts import Generator, VmiType

_LOGICAL = (VmiVectorType, VmiMaskType)


def logical(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if isinstance(value.type, _LOGICAL)]


def logical_types(signature: FunctionType) -> list[VmiType]:
    return [type for type in (*signature.inputs, *signature.outputs) if isinstance(type, _LOGICAL)]


def holds_logical_values(module: Op) -> bool:
    signatures = (function.attr("function_type") for function in declared_functions(module))
    has_ops = any(op.spec.level == "vmi" for op in module.nested())
    return has_ops or any(map(logical_types, signatures))


def logical_values(module: Op) -> Iterator[Value]:
    for op in module.nested():
        yield from logical(op.results)
        for region in op.regions:
            for block in region.blocks:
                yield from logical(block.args)


def is_generator(op: Op | None) -> bool:
    """Whether an op makes a value from scalars alone, and so can make it in any layout."""
    return op is not None and op.spec.fact(Generator) is not None and not logical(op.operands)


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
    # By module and name of a function: the lists of values that are its arguments, or its results.
    arguments: dict[tuple[Op | None, str], list[Sequence[Value]]] = defaultdict(list)
    results: dict[tuple[Op | None, str], list[Sequence[Value]]] = defaultdict(list)
    edges: list[Edge] = []
    for op in module.nested():
        if op.spec.is_call:
            callee = module_around(op), op.attr("callee")
            arguments[callee].append(op.operands)
            results[callee].append(op.results)
        elif op.spec.is_function and op.regions[0].first_block:
            function = module_around(op), op.attr("sym_name")
            arguments[function].append(op.body.args)
            results[function] += [end.operands for end in returns_in(op)]
        elif op.spec.flow and (op.regions or op.successors):
            edges += op.spec.flow.edges(op)
    for lists in (*edges, *arguments.values(), *results.values()):
        for values in zip(*lists, strict=True):
            partition.join(logical(values))
    return partition


def update_signatures(module: Op) -> None:
    """Gives each function's type the types that its arguments and results now have."""
    for function in functions(module):
        ends = returns_in(function)
        outputs = types_of(ends[0].operands) if ends else function.attr("function_type").outputs
        function.set_attr(
            "function_type", FunctionType(types_of(arguments_of(function.body)), outputs)
        )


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
