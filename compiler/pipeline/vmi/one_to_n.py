"""Replaces each value of some types by several values, all through a module.

The caller says what a type becomes and rewrites the ops that compute with it. Ops that only forward
values (functions, calls, loops, conditionals, branches) get the parts in place of the whole.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, cast

from xdsl.ir import Block

from compiler.dialect.attributes import ArrayAttr
from compiler.dialect.builder import Builder
from compiler.dialect.fields import types_of
from compiler.dialect.interfaces.flow import Jump
from compiler.dialect.ir import NOWHERE, Op, Value, insert_argument, named, new_block
from compiler.dialect.types import FunctionType, Type

Parts = Sequence[Value]


class Expansion:
    """`split` gives the types of a type's parts, or None for a type that stays."""

    def __init__(self, split: Callable[[Type], Sequence[Type] | None]) -> None:
        self._split = split
        self._parts: dict[Value, Parts] = {}

    def run(self, module: Op, rewrite: Callable[[Op], Sequence[Parts] | None]) -> None:
        """`rewrite` builds an op's replacement and gives each result's parts, or declines."""
        ops, replaced = module.nested(), []
        blocks = [block for op in ops for region in op.regions for block in region.blocks]
        arguments = [(block, whole) for block in blocks for whole in self._add_arguments(block)]
        for op in ops:
            if op.spec.is_function:
                self._expand_signature(op)
                continue
            results = rewrite(op)
            if results is None:
                results = self._forward(op)
            if results is not None:
                for result, parts in zip(op.results, results, strict=True):
                    self._define(result, parts)
                replaced.append(op)
        for op in replaced:
            op.operands = []  # across blocks, they may use each other in any order
        for op in replaced:
            op.remove()
        for block, whole in arguments:
            block.erase_arg(whole)

    def parts(self, value: Value) -> Parts:
        types = self._split(value.type)
        if types is None:
            return [value]
        if value not in self._parts:  # it is defined in a block that is written further down
            self._parts[value] = new_block(types).args
        return self._parts[value]

    def _define(self, value: Value, parts: Parts) -> None:
        if self._split(value.type) is None:
            value.replace_all_uses_with(parts[0])
            return
        for stand_in, part in zip(self._parts.get(value, ()), parts, strict=False):
            stand_in.replace_all_uses_with(part)
        self._parts[value] = parts
        for part in parts:
            named(part, part.name_hint or value.name_hint)

    def _types(self, types: Iterable[Type]) -> tuple[Type, ...]:
        return tuple(part for type in types for part in self._split(type) or [type])

    def _count(self, values: Iterable[Value]) -> int:
        return len(self._types(types_of(values)))

    def _add_arguments(self, block: Block) -> list[Any]:
        """Adds arguments for the parts of a block's arguments, and gives those that were split."""
        wholes = [whole for whole in cast(Any, block.args) if self._split(whole.type)]
        for whole in wholes:
            types, origin = self._types([whole.type]), cast(Any, NOWHERE)
            self._define(
                whole, [insert_argument(block, whole.index, type, origin) for type in types]
            )
        return wholes

    def _expand_signature(self, function: Op) -> None:
        signature: FunctionType = function.attr("function_type")
        inputs, outputs = signature.inputs, signature.outputs
        function.set_attr("function_type", FunctionType(self._types(inputs), self._types(outputs)))
        for name, types in (("arg_attrs", inputs), ("res_attrs", outputs)):
            if function.has(name):
                pairs = zip(function.attribute(name, ArrayAttr).items, types, strict=True)
                repeated = (item for item, type in pairs for _ in self._types([type]))
                function.set_attr(name, ArrayAttr(tuple(repeated)))

    def _forward(self, op: Op) -> Sequence[Parts] | None:
        """Rebuilds an op with parts in place of wholes, and gives the parts of each result."""
        if not any(self._split(value.type) for value in (*op.operands, *op.results)):
            return None
        wider = Op(
            op.spec,
            op.origin,
            [part for operand in op.operands for part in self.parts(operand)],
            tuple(self._count(op.all(role)) for role in op.spec.operands),
            self._types(types_of(op.results)),
            op.attributes,
            [op.detach_region(region) for region in op.regions],
            op.successors,
        )
        if isinstance(op.spec.flow, Jump) and op.spec.flow.cases:
            given, segments = iter(op.all("case_operands")), "case_operand_segments"
            wider.set_attr(segments, [self._count(islice(given, n)) for n in op.attr(segments)])
        results = iter(Builder.before(op).insert(wider).results)
        return [list(islice(results, self._count([result]))) for result in op.results]
