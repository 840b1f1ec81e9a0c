"""Which definition a name refers to, and what is wrong where there is none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.analysis.dominance import Dominance
from compiler.diagnostics import Diagnostic, Edit, Fix, Related
from compiler.frontend.reporting import at, pointer_to, type_disagreement
from compiler.frontend.tree import Block, Definition, Node, Unit
from compiler.frontend.verdicts import UNKNOWN_TYPE, unknown_fact
from compiler.syntax.statement import Mention
from compiler.wording import closest, did_you_mean

_MOST_GUESSES = 20  # each looks at every name in scope


class _Unresolved(NamedTuple):
    node: Node
    position: int
    guess: str | None


class Scope:
    """The values that are visible while a unit is walked. Diagnostics go to the unit."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.visible: dict[str, Definition] = {}
        self.defined: list[str] = []  # in order, so that a region can take its own back
        self.hidden: dict[str, Definition] = {}  # in a region that has ended, or outside this one
        self.unresolved: list[_Unresolved] = []
        self._guesses = 0

    def define(self, definition: Definition) -> None:
        name = definition.mention.name
        earlier = self.visible.setdefault(name, definition)
        if earlier is definition:
            self.defined.append(name)
        elif "#" not in name:
            node, note = definition.node, pointer_to(earlier, "is first defined here")
            message = f"`{name}` is already defined"
            self.unit.diagnostics.append(
                at(node, "redefined-value", message, definition.mention.span, note)
            )
            self.unit.is_broken = True
            # Later uses may mean either, so they are not judged.
            unknown = Definition(unknown_fact(name), earlier.mention, earlier.node, earlier.block)
            self.visible[name] = earlier if earlier.fact.type == definition.fact.type else unknown

    def miss(self, node: Node) -> None:
        """Note the operands of `node` that are not visible. A later block may yet define them."""
        for position, definition in enumerate(node.operands):
            if definition is None:
                self._guesses += 1
                name = node.statement.operand_names[position]
                guess = closest(name, self.visible) if self._guesses <= _MOST_GUESSES else None
                self.unresolved.append(_Unresolved(node, position, guess))

    def close_region(self, blocks: Sequence[Block], defined: int, unresolved: int) -> None:
        """Leave a region; the counts are those of `defined` and `unresolved` when it began."""
        waiting, self.unresolved[unresolved:] = self.unresolved[unresolved:], []
        for use in waiting:
            definition = self.visible.get(use.node.statement.operand_names[use.position])
            if definition is None:
                self.unresolved.append(use)
            else:
                use.node.operands[use.position] = definition
                self.unit.diagnostics += _early_use(use, definition, blocks)
        if len(blocks) > 1:
            self.unit.diagnostics += _undominated(blocks)
        for name in self.defined[defined:]:
            self.hidden[name] = self.visible.pop(name)
        del self.defined[defined:]

    def finish(self) -> None:
        for node, position, guess in self.unresolved:
            if not node.statement.is_broken:
                self.unit.diagnostics.append(self._undefined(node, position, guess))
                later = self.hidden.get(node.statement.operand_names[position])
                if later and later.node.parts[0] >= node.parts[0]:
                    self.unit.diagnostics += _clash(node, node.statement.operands[position], later)
        self.unresolved = []

    def _undefined(self, node: Node, position: int, guess: str | None) -> Diagnostic:
        use = node.statement.operands[position]
        if elsewhere := self.hidden.get(use.name):
            message = f"`{use.name}` is not visible here: it belongs to another region"
            return at(node, "undefined-value", message, use.span, pointer_to(elsewhere))
        span = node.in_unit(use.span)
        fixes = (Fix(f"Change to `{guess}`", (Edit(span, guess),)),) if guess else ()
        message = f"`{use.name}` is not defined{did_you_mean(guess)}"
        return Diagnostic("undefined-value", message, span, fixes=fixes)


def _block_among(blocks: Sequence[Block], node: Node) -> Block:
    return next((n.block for n in (node, *node.ancestors()) if n.block in blocks), blocks[0])


def _early_use(
    use: _Unresolved, later: Definition, blocks: Sequence[Block]
) -> Iterator[Diagnostic]:
    node, mention = use.node, use.node.statement.operands[use.position]
    if node.statement.is_broken:
        return
    if _block_among(blocks, node) is later.block:
        message = f"`{mention.name}` is used before it is defined"
        yield at(node, "use-before-definition", message, mention.span, pointer_to(later))
    yield from _clash(node, mention, later)


def _clash(node: Node, mention: Mention, later: Definition) -> Iterator[Diagnostic]:
    """A use that comes first fixes the type, so the definition can be at odds with it."""
    assert node.statement.spec
    wanted = mention.type or node.statement.spec.operands[mention.role].only
    if wanted and later.fact.type not in (wanted, UNKNOWN_TYPE):
        note = Related(node.in_unit(mention.type_span or mention.span), "the earlier use")
        message = type_disagreement(mention.name, later.fact.type, wanted)
        yield at(later.node, "type-mismatch", f"{message} further up", later.mention.span, note)


def _undominated(blocks: Sequence[Block]) -> Iterator[Diagnostic]:
    dominance = Dominance(blocks[0], lambda block: block.ops[-1].successors if block.ops else ())
    own = set(blocks)
    for block in blocks:
        for node in (inner for op in block.ops for inner in (op, *op.walk())):
            for value, mention in zip(node.operands, node.statement.operands, strict=True):
                if value and value.block in own and not dominance.dominates(value.block, block):
                    message = f"`{value.name}` is not defined on every path that leads here"
                    yield at(
                        node, "use-before-definition", message, mention.span, pointer_to(value)
                    )
