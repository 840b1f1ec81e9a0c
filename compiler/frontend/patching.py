"""Updates a function's tree in place after the usual edit: one inside a statement with no regions.

The result is what a new walk would give. Whatever could change the shape of the tree, or which
definition another statement's name means, is left to the walk.
"""

from collections.abc import Sequence

from compiler.frontend.scopes import Scope
from compiler.frontend.tree import Definition, Node, Unit
from compiler.frontend.walker import check_op, has_regions, resolve
from compiler.syntax.chunks import Chunk
from compiler.syntax.parser import read_statement
from compiler.syntax.statement import Statement
from compiler.syntax.terms import Vocabulary

_MOST_REDONE = 16  # each looks at all that is visible to it, so for more a walk is quicker


def patch(unit: Unit, chunks: Sequence[Chunk], vocabulary: Vocabulary) -> bool:
    """`chunks` are as many as the unit's own. If this fails, the unit must be thrown away."""
    # What was reported has positions that the edit may have moved, so it is found again.
    redone = {node: node.statement for node in unit.troubled}
    for index, (old, new) in enumerate(zip(unit.chunks, chunks, strict=True)):
        if old is not new:
            node = unit.by_chunk.get(index)  # none in the region of a stray `} else {`
            if not (node and old.is_plain_op and new.is_plain_op):
                return False
            redone[node] = read_statement(vocabulary, new)
    if len(redone) > _MOST_REDONE or not all(map(_keeps_its_shape, redone, redone.values())):
        return False
    unit.restart(chunks)
    scope = Scope()
    changed: set[Definition | None] = set()
    for node in unit.nodes:
        if node in redone:
            if not _replace(node, redone[node], scope):
                return False
        elif changed.isdisjoint(node.operands):
            continue
        for result, fact in zip(node.results, check_op(node), strict=True):
            if result.fact is not fact:
                result.fact = fact
                changed.add(result)
    scope.finish()
    return True


def _keeps_its_shape(node: Node, statement: Statement) -> bool:
    """Whether the node, with this statement, is a leaf that defines the same names as before."""
    return (
        node.unit.chunks[node.parts[0]].is_plain_op
        and not any(has_regions(s) or s.successors for s in (node.statement, statement))
        and [value.name for value in node.results] == [name.name for name in statement.results]
    )


def _replace(node: Node, statement: Statement, scope: Scope) -> bool:
    """Give the node its statement and operands, unless that takes more than a look upwards."""
    visible = _visible_at(node)
    if visible is None:
        return False
    own_names = [result.name for result in node.results if result.name]
    is_redefinition = len(set(own_names).difference(visible)) < len(own_names)
    missing = set(statement.operand_names).difference(visible)
    if is_redefinition or any(name in node.unit.value_names for name in missing):
        return False
    node.statement, scope.visible = statement, visible
    for result, mention in zip(node.results, statement.results, strict=True):
        result.mention = mention
    resolve(node, scope)
    return True


def _visible_at(node: Node) -> dict[str, Definition] | None:
    """The values that a node sees, in the order of definition; None if jumps decide that."""
    values: list[Definition] = []
    for inner in (node, *node.ancestors()):
        block, owner = inner.block, inner.parent
        assert owner, "a function is isolated, so the loop ends there at the latest"
        if any(len(blocks) > 1 for blocks in owner.regions):
            return None
        earlier = block.ops[: block.ops.index(inner)]
        values[:0] = [*block.arguments, *(value for op in earlier for value in op.results)]
        if owner is node.unit.nodes[0] or owner.is_isolated:
            break
    return {value.mention.name: value for value in values if value.mention.name}
