"""Merges pure ops that compute the same thing."""

from collections import ChainMap
from collections.abc import Hashable

from compiler.dialect.ir import Op, ops_in
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.cleanup.scopes import is_movable, seals
from compiler.pipeline.manager import Compilation

Known = ChainMap[Hashable, Op]


def run(module: Op, compilation: Compilation) -> None:
    _merge(module, ChainMap(), ChainMap())
    remove_dead_code(module)


def _merge(parent: Op, scalars: Known, registers: Known) -> None:
    # Registers do not live across a vector scope or a SIMT section; scalars do.
    sealed = Known() if parent.spec.is_isolated or seals(parent) else registers
    scalars = ChainMap() if parent.spec.is_isolated else scalars
    for region in parent.regions:
        entry = scalars.new_child(), sealed.new_child()
        for block in region.blocks:
            # The first block dominates the others; they know nothing of each other.
            known = (
                entry
                if block is region.first_block
                else (entry[0].new_child(), entry[1].new_child())
            )
            for op in ops_in(block):
                if op.regions:
                    _merge(op, *known)
                elif is_movable(op):
                    attributes = sorted(op.attributes.items())
                    key = (op.spec, op.operand_sizes, *op.operands, *op.result_types, *attributes)
                    if (earlier := known[op.spec.level == "vpto"].setdefault(key, op)) is not op:
                        op.replace_with(*earlier.results)
