"""Updates a function's tree in place when statements with no regions are changed, come or go.

The result is what a new walk would give. Whatever could change the tree's regions, or which of two
definitions a name means, is left to the walk.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.frontend.scopes import Scope
from compiler.frontend.tree import Block, Definition, Node, Unit
from compiler.frontend.verification import unknown_fact
from compiler.frontend.walker import check_op, has_regions, resolve
from compiler.syntax.chunks import Chunk, Role
from compiler.syntax.parser import read_statement
from compiler.syntax.statement import Statement
from compiler.syntax.terms import Vocabulary

_MOST_REDONE = 16  # each looks at all that is visible to it, so for more a walk is quicker


class _Change(NamedTuple):
    """Neighbouring chunks of the unit, and those that take their place."""

    old: range
    new: Sequence[Chunk]


def patch(unit: Unit, chunks: Sequence[Chunk], vocabulary: Vocabulary) -> bool:
    """If this fails, the unit must be thrown away."""
    changes = list(_changes(unit.chunks, chunks))
    if sum(max(len(old), len(new)) for old, new in changes) > _MOST_REDONE:
        return False
    splicer = _Splicer(unit, vocabulary)
    if not all(map(splicer.apply, changes)):
        return False
    # What was reported has positions that the edit may have moved, so it is found again.
    redone = splicer.stale_nodes()
    if redone is None or len(redone) > _MOST_REDONE:
        return False
    if not all(chunks[node.parts[0]].is_plain_op and _is_leaf(node.statement) for node in redone):
        return False
    for node in splicer.respaced:
        _read_again(node, chunks, vocabulary)
    unit.restart(chunks)
    scope = Scope()
    changed: set[Definition | None] = set()
    for node in unit.nodes:
        if node in redone:
            if not _resolve_again(node, scope):
                return False
        elif changed.isdisjoint(node.operands) and node not in splicer.respaced:
            continue
        for result, fact in zip(node.results, check_op(node), strict=True):
            if result.fact is not fact:
                result.fact = fact
                changed.add(result)
    scope.finish()
    return True


def _changes(old: Sequence[Chunk], new: Sequence[Chunk]) -> Iterator[_Change]:
    """Each chunk that differs; or, if their number does, all from the first to the last of them."""
    if len(old) == len(new):
        differing = (index for index, chunk in enumerate(new) if chunk is not old[index])
        yield from (_Change(range(index, index + 1), [new[index]]) for index in differing)
        return
    common = min(len(old), len(new))
    start = next((n for n in range(common) if old[n] is not new[n]), common)
    end = next((n for n in range(common - start) if old[~n] is not new[~n]), common - start)
    yield _Change(range(start, len(old) - end), new[start : len(new) - end])


def _is_leaf(statement: Statement) -> bool:
    return not (has_regions(statement) or statement.successors)


def _is_respaced(old: Chunk, new: Chunk) -> bool:
    """Whether they are the same part of an op with regions, but for what stands before it."""
    is_part = old.role is Role.CLOSE or old.opens
    is_alike = (old.role, old.opens, old.flaw) == (new.role, new.opens, new.flaw)
    return is_part and is_alike and old.text[old.lead :] == new.text[new.lead :]


def _read_again(node: Node, chunks: Sequence[Chunk], vocabulary: Vocabulary) -> None:
    """Give a node the same statement with other spans."""
    old, new = node.statement, read_statement(vocabulary, *(chunks[part] for part in node.parts))
    defined = (
        [*each.results, *(argument for region in each.regions for argument in region.arguments)]
        for each in (old, new)
    )
    moved = dict(zip(*defined, strict=True))
    node.statement = new
    for value in node.defined():
        value.mention = moved[value.mention]


class _Splicer:
    """Exchanges nodes. A new node takes over the values of an old one that have the same names."""

    def __init__(self, unit: Unit, vocabulary: Vocabulary) -> None:
        self._unit, self._vocabulary = unit, vocabulary
        self._stale = set(unit.troubled)
        self._gained: list[Definition] = []
        self._lost: list[Definition] = []
        self.respaced: set[Node] = set()  # ops with regions, in which only white space changed

    def apply(self, change: _Change) -> bool:
        """A change in the number of chunks must be the only one."""
        unit, start = self._unit, change.old.start
        # White space belongs to the chunk after it, so a new line changes a `}` that follows.
        if change.old and change.new and _is_respaced(unit.chunks[change.old[-1]], change.new[-1]):
            owner = unit.by_chunk.get(change.old[-1])
            if owner is None or owner in unit.troubled or owner.statement.is_broken:
                return False
            self.respaced.add(owner)
            change = _Change(change.old[:-1], change.new[:-1])
            if not (change.old or change.new):
                return True
        block = self._block_of(change)
        if block is None or not all(chunk.is_plain_op for chunk in change.new):
            return False
        old = [unit.by_chunk[index] for index in change.old]
        statements = [read_statement(self._vocabulary, chunk) for chunk in change.new]
        values = [value for node in old for value in node.results if value.name]
        heirs = {value.name: value for value in values}
        involved = [*statements, *(node.statement for node in old)]
        if len(heirs) < len(values) or not all(map(_is_leaf, involved)):
            return False
        new = [self._node(each, start + n, block, heirs) for n, each in enumerate(statements)]
        self._lost += heirs.values()
        self._stale = self._stale.difference(old).union(new)
        places = [
            (nodes, bisect_left(nodes, start, key=lambda node: node.parts[0]))
            for nodes in (unit.nodes, block.ops)
        ]
        if growth := len(new) - len(old):
            unit.shift_chunks(change.old, growth)
        else:
            unit.by_chunk.update(zip(change.old, new, strict=True))
        for nodes, position in places:
            nodes[position : position + len(old)] = new
        for node in old:
            node.results = ()  # no cycle is left for the collector
        return bool(block.ops)

    def stale_nodes(self) -> set[Node] | None:
        """The nodes to resolve again; None if a name that came or went is defined elsewhere too."""
        if not (self._gained or self._lost):
            return self._stale
        nodes, lost = self._unit.nodes, set[Definition | None](self._lost)
        counts = Counter(value.name for node in nodes for value in node.defined())
        self._unit.value_names = frozenset(counts) - {""}
        counts.update(value.name for value in self._lost)
        if any(counts[value.name] > 1 for value in (*self._gained, *self._lost)):
            return None
        return self._stale.union(node for node in nodes if not lost.isdisjoint(node.operands))

    def _block_of(self, change: _Change) -> Block | None:
        """The block in which a change lies, if it is all of its region and has no branch."""
        chunks, start = self._unit.chunks, change.old.start
        if not 0 < start < len(chunks) or not all(chunks[i].is_plain_op for i in change.old):
            return None
        neighbour = start - 1 if chunks[start - 1].is_plain_op else start
        if not change.old and chunks[neighbour].role is not Role.OP:
            return None
        # The region of a stray `} else {` has no nodes.
        nodes = [self._unit.by_chunk.get(index) for index in change.old or [neighbour]]
        block, *others = {node and node.block for node in nodes}
        if others or not block or not block.owner or _has_jumps(block.owner):
            return None
        return None if any(node.statement.successors for node in block.ops) else block

    def _node(
        self, statement: Statement, chunk: int, block: Block, heirs: dict[str, Definition]
    ) -> Node:
        node, results = Node(statement, self._unit, (chunk,), block), []
        for mention in statement.results:
            if value := heirs.pop(mention.name, None):
                value.node, value.mention = node, mention
            else:
                value = Definition(unknown_fact(mention.name), mention, node, block)
                self._gained += [value] if mention.name else []
            results.append(value)
        node.results = results
        return node


def _has_jumps(owner: Node) -> bool:
    return any(len(blocks) > 1 for blocks in owner.regions)


def _resolve_again(node: Node, scope: Scope) -> bool:
    """Give the node its operands, unless that takes more than a look upwards."""
    visible = _visible_at(node)
    if visible is None:
        return False
    own_names = [result.name for result in node.results if result.name]
    is_redefinition = len(set(own_names).difference(visible)) < len(own_names)
    missing = set(node.statement.operand_names).difference(visible)
    if is_redefinition or any(name in node.unit.value_names for name in missing):
        return False
    scope.visible = visible
    resolve(node, scope)
    return True


def _visible_at(node: Node) -> dict[str, Definition] | None:
    """The values that a node sees, in the order of definition; None if jumps decide that."""
    values: list[Definition] = []
    for inner in (node, *node.ancestors()):
        block, owner = inner.block, inner.parent
        assert owner, "a function is isolated, so the loop ends there at the latest"
        if _has_jumps(owner):
            return None
        earlier = block.ops[: block.ops.index(inner)]
        values[:0] = [*block.arguments, *(value for op in earlier for value in op.results)]
        if owner is node.unit.nodes[0] or owner.is_isolated:
            break
    return {value.mention.name: value for value in values if value.mention.name}
