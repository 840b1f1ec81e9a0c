"""The shape of regions: labels and branches, terminators, and symbols."""

from collections.abc import Iterator, Sequence

from compiler.diagnostics import Diagnostic, Related
from compiler.dialect.spec import Trait
from compiler.frontend.reporting import at
from compiler.frontend.tree import Block, Node
from compiler.wording import closest, did_you_mean


def link_branches(blocks: Sequence[Block]) -> None:
    """Give each branch its target blocks."""
    labelled: dict[str, Block] = {}
    for block in blocks:
        if (label := block.label) and labelled.setdefault(label.statement.name, block) is not block:
            message = f"`{label.statement.name}` is already defined"
            label.report_break(at(label, "redefined-value", message))
    for branch in (node for block in blocks for node in block.ops if node.statement.successors):
        targets = []
        for mention in branch.statement.successors:
            target = labelled.get(mention.name)
            if target is None:
                guess = did_you_mean(closest(mention.name, labelled))
                message = f"there is no block `{mention.name}` in this region{guess}"
                branch.report_break(at(branch, "undefined-value", message, mention.span))
            elif target is blocks[0]:
                message = "no branch may go to a first block"
                branch.report_break(at(branch, "invalid-region", message, mention.span))
            else:
                targets.append(target)
        branch.successors = targets


def check_terminators(owner: Node) -> Iterator[Diagnostic]:
    spec = owner.op.spec
    is_implied = Trait.NO_TERMINATOR in spec.traits or (
        spec.implicit_terminator and not owner.statement.is_generic
    )
    for blocks in owner.regions:
        if len(blocks) > 1 and Trait.SINGLE_BLOCK in spec.traits:
            message = f"a region of `{spec.name}` holds only one block"
            yield at(blocks[1].label or owner, "invalid-region", message)
            continue
        for block in blocks:
            *others, last = block.ops or [owner]
            ends = [node for node in others if (own := node.statement.spec) and own.is_terminator]
            if ends:
                message = f"`{ends[0].statement.name}` ends a block, but more ops follow it"
                yield at(ends[0], "misplaced-op", message)
            elif not is_implied and (last is owner or not _may_terminate(last)):
                wanted = "`return`" if spec.is_function else "a terminator"
                note = Related(
                    owner.in_unit(owner.statement.name_span), "the region belongs to this"
                )
                message = f"the block ends here, but without {wanted}"
                yield at(last, "missing-terminator", message, None, note)


def _may_terminate(node: Node) -> bool:
    spec = node.statement.spec
    return spec is None or spec.is_terminator or not spec.level


def enter_symbols(block: Block) -> Iterator[Diagnostic]:
    """Fill the block's symbol table. Spans count from the start of the text."""
    for node in block.ops:
        if (name := node.symbol) is not None and block.symbols.setdefault(name, node) is not node:
            note = Related(block.symbols[name].name_span, f"`@{name}` is first defined here")
            written = node.statement.written("sym_name")
            span = node.locate(written.span) if written else node.name_span
            yield Diagnostic(
                "redefined-value", f"`@{name}` is already defined", span, related=(note,)
            )
