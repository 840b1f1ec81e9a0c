"""Merges pure ops that compute the same thing."""

from collections.abc import Hashable

from xdsl.ir import Block

from compiler.dialect.ir import Op, ops_in
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.manager import Compilation

Known = dict[Hashable, Op]  # the ops that dominate the place at hand, by what they compute
_Added = list[tuple[Known, Hashable]]


def run(module: Op, compilation: Compilation) -> None:
    _merge_inside(module, {}, {})
    remove_dead_code(module)


def _merge_inside(parent: Op, scalars: Known, registers: Known) -> None:
    # Registers do not live across a vector scope or a SIMT section; scalars do.
    if parent.spec.is_isolated or parent.spec.is_sealed:
        registers = {}
    if parent.spec.is_isolated:
        scalars = {}
    for region in parent.regions:
        if region.first_block:
            # The first block dominates the others; they know nothing of each other.
            entry, *others = region.blocks
            from_entry = _merge_block(entry, scalars, registers)
            for block in others:
                _forget(_merge_block(block, scalars, registers))
            _forget(from_entry)


def _merge_block(block: Block, scalars: Known, registers: Known) -> _Added:
    added: _Added = []
    for op in ops_in(block):
        if op.regions:
            _merge_inside(op, scalars, registers)
        elif op.is_mergeable:
            known = registers if op.spec.level == "vpto" else scalars
            attributes = sorted(op.attributes.items())
            key = (op.spec, op.operand_sizes, *op.operands, *op.result_types, *attributes)
            if (earlier := known.setdefault(key, op)) is op:
                added.append((known, key))
            else:
                op.replace_with(*earlier.results)
    return added


def _forget(added: _Added) -> None:
    for known, key in added:
        del known[key]
