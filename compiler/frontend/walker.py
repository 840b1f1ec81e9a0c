"""Builds the tree of one unit from its pieces, resolving names and checking each op.

This runs over a whole function at each keystroke, so a statement that has not changed must cost
little more than two cache lookups.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from compiler.diagnostics import Span
from compiler.dialect.site import Context, Fact
from compiler.frontend.blocks import link_branches
from compiler.frontend.nesting import Nesting
from compiler.frontend.reporting import at, placed, report
from compiler.frontend.scopes import Scope
from compiler.frontend.tree import Block, Definition, Node, Unit
from compiler.frontend.verdicts import argument_fact, context_inside, site_of, unknown_fact
from compiler.syntax.parser import read_statement
from compiler.syntax.pieces import Piece, Role
from compiler.syntax.statement import Mention, Statement, WrittenRegion
from compiler.syntax.terms import Vocabulary

# Gives the node of the function that starts at a piece, which is a unit of its own.
FunctionReader = Callable[[int, Block, Context, Vocabulary], Node]
_FACT = attrgetter("fact")


class Walker:
    def __init__(
        self,
        unit: Unit,
        base: int,
        pieces: Sequence[Piece],
        nesting: Nesting,
        vocabulary: Vocabulary,
        read_function: FunctionReader | None = None,
    ) -> None:
        """`base` is the index of the unit's first piece."""
        self.unit = unit
        self.base = base
        self.pieces = pieces
        self.nesting = nesting
        self.vocabulary = vocabulary
        self.read_function = read_function
        self.scope = Scope(unit)

    def statements(self, start: int, end: int, blocks: list[Block], context: Context) -> None:
        """Add the statements among these pieces to the last block, or to new ones."""
        pieces, index = self.pieces, start
        while (index := self._ordinary_run(index, end, blocks[-1], context)) < end:
            piece = pieces[index]
            if piece.role is Role.LABEL and blocks[-1].owner:
                self._label(index, blocks, context)
            elif piece.role is not Role.OP:
                self._misplaced(index, blocks[-1])
            elif self.read_function and piece.head == "func.func":
                node = self.read_function(index, blocks[-1], context, self.vocabulary)
                blocks[-1].ops.append(node)
            else:
                self.op(index, blocks[-1], context)
            index = self.nesting.after(index)

    def _ordinary_run(self, start: int, end: int, block: Block, context: Context) -> int:
        """`op` for what nearly all statements are, with nothing that they do not need.

        Gives the index of the first piece that is anything else.
        """
        pieces, vocabulary, unit, base = self.pieces, self.vocabulary, self.unit, self.base
        visible, define, nodes, ops = self.scope.visible, self.scope.define, unit.nodes, block.ops
        for index in range(start, end):
            piece = pieces[index]
            if (
                not piece.is_plain_op
                or not (statement := read_statement(vocabulary, piece)).is_ordinary
            ):
                return index
            try:
                operands: list[Any] = [*map(visible.__getitem__, statement.operand_names)]
            except KeyError:
                return index
            site = site_of(statement, context, *map(_FACT, operands))
            if site.faults:
                return index
            node = Node(statement, unit, (index - base,), block, operands)
            node.site = site
            nodes.append(node)
            ops.append(node)
            if site.spec.place_rules:
                unit.placed.append(node)
            if statement.results:
                node.results = (Definition(site.results[0], statement.results[0], node, block),)
                define(node.results[0])
        return end

    def node(self, statement: Statement, parts: Sequence[int], block: Block) -> Node:
        base, unit, visible = self.base, self.unit, self.scope.visible
        own = (parts[0] - base,) if len(parts) == 1 else [part - base for part in parts]
        node = Node(statement, unit, own, block, list(map(visible.get, statement.operand_names)))
        unit.nodes.append(node)
        if statement.diagnostics or statement.is_broken:
            unit.diagnostics += [placed(found, node) for found in statement.diagnostics]
            unit.is_broken = True
        return node

    def _op(
        self, statement: Statement, parts: Sequence[int], block: Block, context: Context
    ) -> Node:
        node = self.node(statement, parts, block)
        block.ops.append(node)
        facts = [value.fact for value in node.operands if value]
        if len(facts) != len(node.operands):
            self.scope.miss(node)
            uses = zip(node.operands, statement.operand_names, strict=True)
            facts = [value.fact if value else unknown_fact(name) for value, name in uses]
        if statement.is_broken:
            results: Sequence[Fact] = [unknown_fact(mention.name) for mention in statement.results]
        else:
            site = node.site = site_of(statement, context, *facts)
            results = site.results
            if site.faults:
                self.unit.diagnostics += [report(fault, node) for fault in site.faults]
            if site.spec.place_rules or site.spec.regions:
                self.unit.placed.append(node)
        if (
            statement.regions
            or self.pieces[parts[0]].opens
            or (node.site and node.site.spec.regions)
        ):
            self._regions(node, parts, context)
        if results:
            pairs = zip(results, statement.results, strict=True)
            node.results = [Definition(fact, mention, node, block) for fact, mention in pairs]
            for result in node.results:
                if result.name:
                    self.scope.define(result)
        return node

    def op(self, index: int, block: Block, context: Context) -> Node:
        nesting, parts = self.nesting, [index]
        while parts[-1] in nesting.ends and parts[-1] not in nesting.unclosed:
            parts.append(nesting.ends[parts[-1]])
        statement = read_statement(self.vocabulary, *(self.pieces[part] for part in parts))
        node = self._op(statement, parts, block, context)
        if parts[-1] in nesting.unclosed:
            self.unit.is_broken = True
            if not statement.diagnostics:
                brace = Span(len(statement.text) - 1, len(statement.text))
                self.unit.diagnostics.append(at(node, "syntax", "this `{` is never closed", brace))
        return node

    def _regions(self, node: Node, parts: Sequence[int], context: Context) -> None:
        statement, scope = node.statement, self.scope
        openers = iter([part for part in parts if self.pieces[part].opens])
        inner = context_inside(statement, context)
        outer_values = scope.visible
        if statement.spec and statement.spec.is_isolated:
            scope.hidden.update(outer_values)
            scope.visible = {}
        written = [
            (
                region.role,
                self._region(node, region, next(openers, None) if region.is_cut else None, inner),
            )
            for region in statement.regions
        ]
        # A broken statement may have more regions than were understood.
        written += [
            ("", self._region(node, WrittenRegion(""), opener, inner)) for opener in openers
        ]
        if scope.visible is not outer_values:
            scope.finish()
            scope.visible = outer_values
        if node.site is None or statement.is_generic:
            node.regions = [blocks for _, blocks in written]
            return
        node.regions = [
            blocks
            for role in node.site.spec.regions
            for blocks in [b for name, b in written if name == role] or [[]] * (role[-1] != "*")
        ]

    def _region(
        self, owner: Node, region: WrittenRegion, opener: int | None, context: Context
    ) -> list[Block]:
        marks = len(self.scope.defined), len(self.scope.unresolved)
        blocks = [Block(owner)]
        self._arguments(owner, region.arguments, blocks[0], context)
        if opener is not None:
            end = self.nesting.ends[opener]
            blocks[0].pieces = range(opener + 1 - self.base, end - self.base)
            self.statements(opener + 1, end, blocks, context)
        branches = len(blocks) > 1 or (blocks[0].ops and blocks[0].ops[-1].statement.successors)
        if branches and (problems := list(link_branches(blocks))):
            self.unit.diagnostics += problems
            self.unit.is_broken = True
        self.scope.close_region(blocks, *marks)
        is_empty = not (blocks[0].ops or blocks[0].label or blocks[1:])
        return [] if is_empty and owner.statement.is_generic else blocks

    def _arguments(
        self, node: Node, mentions: Sequence[Mention], block: Block, context: Context
    ) -> None:
        for index, mention in enumerate(mentions):
            fact = argument_fact(mention.name, mention.type, index, context)
            block.arguments.append(Definition(fact, mention, node, block))
            self.scope.define(block.arguments[-1])

    def _label(self, index: int, blocks: list[Block], context: Context) -> None:
        block = blocks[-1]
        if block.ops or block.label or block.arguments:
            own, end = index - self.base, block.pieces.stop
            block.pieces = range(block.pieces.start, own)
            blocks.append(block := Block(block.owner))
            block.pieces = range(own, end)
        statement = read_statement(self.vocabulary, self.pieces[index])
        block.label = self.node(statement, (index,), block)
        self._arguments(block.label, statement.results, block, context)

    def _misplaced(self, index: int, block: Block) -> None:
        piece = self.pieces[index]
        span = Span(piece.lead, piece.lead + 1)
        node = self.node(
            Statement(piece.text, span, name_span=span, is_broken=True), (index,), block
        )
        self.unit.diagnostics.append(at(node, "syntax", _MISPLACED[piece.role]))


_MISPLACED = {
    Role.CLOSE: "this `}` closes nothing",
    Role.LABEL: "a block label belongs inside a region",
    Role.ALIAS: "an alias is defined outside any module or function",
}
