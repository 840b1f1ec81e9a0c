"""Builds the tree of one unit from its chunks, resolving names and checking each op.

An edit that `patching` cannot follow has its whole function walked again, so a statement that has
not changed must cost little more than two cache lookups.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from compiler.diagnostics import Span
from compiler.dialect.site import Context, Fact
from compiler.frontend.blocks import link_branches
from compiler.frontend.nesting import Nesting
from compiler.frontend.reporting import at, placed, report, report_warning
from compiler.frontend.scopes import Scope
from compiler.frontend.tree import Block, Definition, Node, Unit
from compiler.frontend.verification import argument_fact, context_inside, site_of, unknown_fact
from compiler.syntax.chunks import Chunk, Role
from compiler.syntax.parser import read_statement
from compiler.syntax.statement import Mention, Statement, WrittenRegion
from compiler.syntax.terms import Vocabulary

# Gives the node of the function that starts at a chunk, which is a unit of its own.
FunctionReader = Callable[[int, Block, Vocabulary], Node]
_MISPLACED = {
    Role.CLOSE: "this `}` closes nothing",
    Role.LABEL: "a block label belongs inside a region",
    Role.ALIAS: "an alias is defined outside any module or function",
    Role.RESOURCES: "a `{-#` section stands outside any module or function, and ends with `#-}`",
}


def resolve(node: Node, scope: Scope) -> None:
    """Find the node's operands, and report what could not be read or found."""
    statement = node.statement
    if statement.diagnostics or statement.is_broken:
        node.report_break(*(placed(found, node) for found in statement.diagnostics))
    node.operands = [*map(scope.visible.get, statement.operand_names)]
    if None in node.operands:
        scope.miss(node)


def check_op(node: Node) -> Sequence[Fact]:
    """Give the node its site, and report its faults. Gives what is known of its results."""
    statement = node.statement
    if statement.is_broken:
        node.site = None
        return [unknown_fact(mention.name) for mention in statement.results]
    facts = [value.fact for value in node.operands if value]
    if len(facts) < len(node.operands):
        uses = zip(node.operands, statement.operand_names, strict=True)
        facts = [value.fact if value else unknown_fact(name) for value, name in uses]
    site = node.site = site_of(statement, node.block.context, *facts)
    if site.faults:
        node.report(*(report(fault, node) for fault in site.faults))
    if site.warnings:
        node.report(*(report_warning(fault, node) for fault in site.warnings))
    return site.results


def has_regions(statement: Statement) -> bool:
    """Whether any is written as `{}`, or is declared."""
    spec = None if statement.is_broken else statement.spec
    return bool(statement.regions or (spec and spec.regions))


class Walker:
    def __init__(
        self,
        unit: Unit,
        base: int,
        nesting: Nesting,
        vocabulary: Vocabulary,
        read_function: FunctionReader | None = None,
    ) -> None:
        """`base` is the index of the unit's first chunk."""
        self.unit = unit
        self.base = base
        self.nesting = nesting
        self.chunks: Sequence[Chunk] = nesting.chunks
        self.vocabulary = vocabulary
        self.read_function = read_function
        self.scope = Scope()

    def statements(self, start: int, end: int, blocks: list[Block]) -> None:
        """Add the statements among these chunks to the last block, or to new ones."""
        index = start
        while index < end:
            chunk, block = self.chunks[index], blocks[-1]
            if chunk.is_plain_op:
                self._op(read_statement(self.vocabulary, chunk), (index - self.base,), block)
                index += 1
                continue
            if chunk.role is Role.LABEL and block.owner:
                self._label(index, blocks)
            elif chunk.role is Role.RESOURCES and not block.owner and chunk.text.endswith("#-}"):
                pass  # its blobs are in the vocabulary
            elif chunk.role is not Role.OP:
                self._misplaced(index, block)
            elif self.read_function and chunk.head == "func.func":
                block.ops.append(self.read_function(index, block, self.vocabulary))
            else:
                self.op_with_regions(index, block)
            index = self.nesting.after(index)

    def node(self, statement: Statement, parts: Sequence[int], block: Block) -> Node:
        """`parts` count from the start of the unit."""
        node = Node(statement, self.unit, parts, block)
        self.unit.nodes.append(node)
        resolve(node, self.scope)
        return node

    def op_with_regions(self, index: int, block: Block) -> Node:
        nesting, parts = self.nesting, [index]
        while parts[-1] in nesting.ends and parts[-1] not in nesting.unclosed:
            parts.append(nesting.ends[parts[-1]])
        statement = read_statement(self.vocabulary, *(self.chunks[part] for part in parts))
        openers = [part for part in parts if self.chunks[part].opens]
        node = self._op(statement, [part - self.base for part in parts], block, openers)
        if parts[-1] in nesting.unclosed and not statement.diagnostics:
            brace = Span(len(statement.text) - 1, len(statement.text))
            node.report_break(at(node, "syntax", "this `{` is never closed", brace))
        return node

    def _op(
        self, statement: Statement, parts: Sequence[int], block: Block, openers: Sequence[int] = ()
    ) -> Node:
        node = self.node(statement, parts, block)
        block.ops.append(node)
        facts = check_op(node)
        if openers or has_regions(statement):
            self._regions(node, openers)
        if facts:
            pairs = zip(facts, statement.results, strict=True)
            node.results = [Definition(fact, mention, node, block) for fact, mention in pairs]
            for result in node.results:
                if result.mention.name:
                    self.scope.define(result)
        return node

    def _regions(self, node: Node, openers: Sequence[int]) -> None:
        statement, waiting = node.statement, iter(openers)
        context = context_inside(statement, node.block.context)
        written = []
        with self.scope.isolated() if node.is_isolated else nullcontext():
            for region in statement.regions:
                opener = next(waiting, None) if region.is_cut else None
                written.append((region.role, self._region(node, region, opener, context)))
            for opener in waiting:  # a broken statement may have more than were understood
                written.append(("", self._region(node, WrittenRegion(""), opener, context)))
        if node.site is None or statement.is_generic:
            node.regions = [blocks for _, blocks in written]
        else:
            node.regions = _in_declared_order(node.site.spec.regions, written)

    def _region(
        self, owner: Node, region: WrittenRegion, opener: int | None, context: Context
    ) -> list[Block]:
        mark = self.scope.open_region()
        entry = Block(owner, context)
        blocks = [entry]
        self._arguments(owner, region.arguments, entry)
        if opener is not None:
            end = self.nesting.ends[opener]
            entry.chunks = range(opener + 1 - self.base, end - self.base)
            self.statements(opener + 1, end, blocks)
        if len(blocks) > 1 or (entry.ops and entry.ops[-1].statement.successors):
            link_branches(blocks)
        self.scope.close_region(blocks, mark)
        is_empty = not (entry.ops or entry.label or blocks[1:])
        return [] if is_empty and owner.statement.is_generic else blocks

    def _arguments(self, node: Node, mentions: Sequence[Mention], block: Block) -> None:
        for index, mention in enumerate(mentions):
            fact = argument_fact(mention.name, mention.type, index, block.context)
            block.arguments.append(Definition(fact, mention, node, block))
            self.scope.define(block.arguments[-1])

    def _label(self, index: int, blocks: list[Block]) -> None:
        block, own = blocks[-1], index - self.base
        if block.ops or block.label or block.arguments:
            end = block.chunks.stop
            block.chunks = range(block.chunks.start, own)
            blocks.append(block := Block(block.owner, block.context))
            block.chunks = range(own, end)
        statement = read_statement(self.vocabulary, self.chunks[index])
        block.label = self.node(statement, (own,), block)
        self._arguments(block.label, statement.results, block)

    def _misplaced(self, index: int, block: Block) -> None:
        chunk = self.chunks[index]
        span = Span(chunk.lead, chunk.lead + 1)
        statement = Statement(chunk.text, span, name_span=span, is_broken=True)
        node = self.node(statement, (index - self.base,), block)
        node.report(at(node, "syntax", _MISPLACED[chunk.role]))


def _in_declared_order(
    roles: Sequence[str], written: Sequence[tuple[str, list[Block]]]
) -> list[list[Block]]:
    """A region that is left out has no blocks; a role that ends in `*` has any number of them."""
    regions = []
    for role in roles:
        found = [blocks for name, blocks in written if name == role]
        regions += found if found or role.endswith("*") else [[]]
    return regions
