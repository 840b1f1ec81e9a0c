"""Which definition a name refers to, and what is wrong where there is none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from compiler.analysis.dominance import Dominance
from compiler.diagnostics import Diagnostic, Edit, Fix, Related
from compiler.dialect.verifier import UNKNOWN_TYPE
from compiler.frontend.reporting import at, pointer_to, type_disagreement
from compiler.frontend.tree import Block, Definition, Node
from compiler.frontend.verification import unknown_fact
from compiler.syntax.statement import Mention
from compiler.wording import closest, did_you_mean

_MOST_GUESSES = 20  # each looks at every name in scope


class _Unresolved(NamedTuple):
    node: Node
    position: int
    guess: str | None


class Scope:
    """The values that are visible while a unit is walked."""

    def __init__(self) -> None:
        self.visible: dict[str, Definition] = {}
        self.defined: list[str] = []  # in order, so that a region can take its own back
        self.hidden: dict[str, Definition] = {}  # in a region that has ended
        self.unresolved: list[_Unresolved] = []
        self._outside: dict[str, Definition] = {}  # visible around the nearest isolated op
        self._guesses = 0

    def define(self, definition: Definition) -> None:
        name = definition.mention.name
        earlier = self.visible.setdefault(name, definition)
        if earlier is definition:
            self.defined.append(name)
        elif "#" not in name:
            node, note = definition.node, pointer_to(earlier, "is first defined here")
            message = f"`{name}` is already defined"
            node.report_break(at(node, "redefined-value", message, definition.mention.span, note))
            # Later uses may mean either, so they are not judged.
            unknown = Definition(unknown_fact(name), earlier.mention, earlier.node, earlier.block)
            self.visible[name] = earlier if earlier.fact.type == definition.fact.type else unknown

    def miss(self, node: Node) -> None:
        """Note the operands of `node` that are not visible. A later block may yet define them."""
        node.unit.troubled.add(node)
        for position, definition in enumerate(node.operands):
            if definition is None:
                self._guesses += 1
                name, nearest = node.statement.operand_names[position], reversed(self.visible)
                guess = closest(name, nearest) if self._guesses <= _MOST_GUESSES else None
                self.unresolved.append(_Unresolved(node, position, guess))

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Hides all values for a while, for the regions of an op that sees none from outside."""
        outer = self.visible, self.unresolved, self._outside
        self.visible, self.unresolved, self._outside = {}, [], self.visible
        yield
        self.finish()
        self.visible, self.unresolved, self._outside = outer

    def open_region(self) -> tuple[int, int]:
        """Gives the mark for `close_region`."""
        return len(self.defined), len(self.unresolved)

    def close_region(self, blocks: Sequence[Block], mark: tuple[int, int]) -> None:
        defined, unresolved = mark
        waiting, self.unresolved[unresolved:] = self.unresolved[unresolved:], []
        for use in waiting:
            definition = self.visible.get(use.node.statement.operand_names[use.position])
            if definition is None:
                self.unresolved.append(use)
            else:
                use.node.operands[use.position] = definition
                use.node.report(*_early_use(use, definition, blocks))
        if len(blocks) > 1:
            _check_dominance(blocks)
        for name in self.defined[defined:]:
            self.hidden[name] = self.visible.pop(name)
        del self.defined[defined:]

    def finish(self) -> None:
        """Report the names that nothing came to define."""
        for node, position, guess in self.unresolved:
            if not node.statement.is_broken:
                node.report(self._undefined(node, position, guess))
                later = self.hidden.get(node.statement.operand_names[position])
                if later and later.node.parts[0] >= node.parts[0]:
                    node.report(*_clash(node, node.statement.operands[position], later))
        self.unresolved = []

    def _undefined(self, node: Node, position: int, guess: str | None) -> Diagnostic:
        use = node.statement.operands[position]
        if elsewhere := self.hidden.get(use.name) or self._outside.get(use.name):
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


def _check_dominance(blocks: Sequence[Block]) -> None:
    dominance = Dominance(blocks[0], lambda block: block.ops[-1].successors if block.ops else ())
    own = set(blocks)
    for block in blocks:
        for node in (inner for op in block.ops for inner in (op, *op.walk())):
            for value, mention in zip(node.operands, node.statement.operands, strict=True):
                if value and value.block in own and not dominance.dominates(value.block, block):
                    message = f"`{value.name}` is not defined on every path that leads here"
                    note = pointer_to(value)
                    node.report(at(node, "use-before-definition", message, mention.span, note))
