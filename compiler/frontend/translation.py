"""Builds the IR of a program that has no errors."""

from collections.abc import Sequence

from xdsl.ir import Block as IrBlock
from xdsl.ir import Region

from compiler.diagnostics import Span
from compiler.dialect.builder import create
from compiler.dialect.fields import types_of
from compiler.dialect.ir import Op, Origin, Value, arguments_of, named, new_block, values_defined_by
from compiler.dialect.types import Type
from compiler.frontend.document import Program
from compiler.frontend.tree import Block, Definition, Node


def build_module(program: Program, only: set[Node] | None = None) -> Op:
    """The program's one module, or a new one around its ops. `only` leaves out other functions."""
    ops = _Translation(program, only).ops(program.top)
    if len(ops) == 1 and ops[0].spec.is_module:
        return ops[0]
    return create("builtin.module", Origin(program.span), regions=[Region(IrBlock(ops))])


def written_names(program: Program) -> dict[tuple[Span, int, Type], str]:
    """By statement, position and type: a pass may give an op of its own the same origin."""
    names = {}
    for node in program.top.walk():
        arguments = (value for region in node.regions for b in region for value in b.arguments)
        for position, definition in enumerate((*node.results, *arguments)):
            names[node.head_span, position, definition.fact.type] = definition.name
    return names


def name_numbered_values(module: Op, program: Program) -> None:
    """Lets `%12` be called so. Only for a module that is run: a printer numbers values anew."""
    written = written_names(program)
    for op in reversed(module.nested()):  # of the ops for one statement, the last has its result
        for position, value in enumerate(values_defined_by(op)):
            name = written.pop((op.origin.span, position, value.type), "%")[1:]
            # To a launch, a parameter's number is its position.
            if name and not value.name_hint and (not op.spec.is_function or name == str(position)):
                value._name = name.replace("#", "_")


class _Translation:
    def __init__(self, program: Program, only: set[Node] | None) -> None:
        self.program = program
        self.only = only
        self.values: dict[Definition | None, Value] = {}
        self.early: dict[Definition | None, Value] = {}  # stand-ins for what a later block defines
        self.blocks: dict[Block, IrBlock] = {}

    def ops(self, block: Block) -> list[Op]:
        return [self._op(node) for node in block.ops if self._is_wanted(node)]

    def _is_wanted(self, node: Node) -> bool:
        is_definition = any(node.regions) and node.is_function
        return not is_definition or self.only is None or node in self.only

    def _op(self, node: Node) -> Op:
        site, statement = node.op, node.statement
        location = self.program.location(node) if statement.location else None
        origin = Origin(node.head_span, location)
        op = Op(
            site.spec,
            origin,
            [self.values.get(value) or self._stand_in(value) for value in node.operands],
            tuple([end - start for is_result, start, end in site.layout.values() if not is_result]),
            types_of(site.results),
            site.attributes,
            [self._region(blocks, node, origin) for blocks in node.regions] if node.regions else (),
            list(map(self.blocks.__getitem__, node.successors)),
        )
        self._define(node.results, op.results)
        return op

    def _stand_in(self, definition: Definition | None) -> Value:
        assert definition
        return self.early.setdefault(definition, new_block([definition.fact.type]).args[0])

    def _define(self, definitions: Sequence[Definition], values: Sequence[Value]) -> None:
        for definition, value in zip(definitions, values, strict=True):
            self.values[definition] = named(value, definition.name[1:].replace("#", "_"))
            if definition in self.early:
                self.early.pop(definition).replace_all_uses_with(value)

    def _region(self, blocks: Sequence[Block], owner: Node, origin: Origin) -> Region:
        for block in blocks:
            self.blocks[block] = new_block(block.argument_types)
            self._define(block.arguments, arguments_of(self.blocks[block]))
        implicit = owner.op.spec.implicit_terminator
        for block in blocks:
            ops = self.ops(block)
            if implicit and not (ops and ops[-1].spec.is_terminator):
                ops.append(create(implicit, origin))
            self.blocks[block].add_ops(ops)
        return Region([self.blocks[block] for block in blocks])
